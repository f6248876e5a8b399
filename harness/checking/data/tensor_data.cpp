#include "harness/checking/data/tensor_data.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "harness/checking/data/counter_random.h"

namespace assay::checking {
namespace {

class GeneratedData final : public TensorData {
 public:
  GeneratedData(const ValueSet& value_set, std::uint64_t key, std::vector<PlantedCode> planted)
      : value_set_(value_set), key_(key), planted_(std::move(planted)), value_of_(value_set.type) {
    for (const PlantedCode& each : planted_) planted_residues_ |= 1ULL << (each.offset & 63);
  }

  std::uint32_t code(Index offset) const override {
    if ((planted_residues_ >> (offset & 63) & 1) != 0) {
      for (auto each = planted_.rbegin(); each != planted_.rend(); ++each) {
        if (each->offset == offset) return each->code;
      }
    }
    return drawn(offset);
  }

  void read(std::span<const Index> offsets, double* values) const override {
    const reference::Decoder value_of = value_of_;
    for (const Index offset : offsets) *values++ = value_of(code(offset));
  }

  void write(Index offset, Index count, void* target) const override {
    reference::with_code_type(value_set_.type, [&]<class Code>(Code) {
      Code* const codes = static_cast<Code*>(target);
      write_drawn(offset, count, codes);
      for (const PlantedCode& each : planted_) {
        const Index at = each.offset - offset;
        if (0 <= at && at < count) codes[at] = static_cast<Code>(each.code);
      }
    });
  }

 private:
  // Each hash serves two neighbours.
  std::uint64_t pair_bits(Index offset) const {
    return random_bits(key_, static_cast<std::uint64_t>(offset) / 2);
  }

  std::uint32_t drawn(Index offset) const {
    return value_set_.draw(static_cast<std::uint32_t>(pair_bits(offset) >> (offset & 1) * 32));
  }

  template <class Code>
  void write_drawn(Index offset, Index count, Code* __restrict codes) const {
    Index i = 0;
    if (offset % 2 != 0 && count > 0) codes[i++] = static_cast<Code>(drawn(offset));
    for (; i + 1 < count; i += 2) {
      const std::uint64_t bits = pair_bits(offset + i);
      codes[i] = static_cast<Code>(value_set_.draw(static_cast<std::uint32_t>(bits)));
      codes[i + 1] = static_cast<Code>(value_set_.draw(static_cast<std::uint32_t>(bits >> 32)));
    }
    if (i < count) codes[i] = static_cast<Code>(drawn(offset + i));
  }

  ValueSet value_set_;
  std::uint64_t key_;
  std::vector<PlantedCode> planted_;
  std::uint64_t planted_residues_ = 0;  // Spares most reads the search of planted_.
  reference::Decoder value_of_;
};

class ThinnedData final : public TensorData {
 public:
  ThinnedData(std::shared_ptr<const TensorData> data, DataType type, const Zeros& zeros,
              std::uint64_t key)
      : data_(std::move(data)),
        type_(type),
        zeros_(zeros),
        key_(key),
        share_(static_cast<std::uint8_t>(zeros.share * 256)),
        run_share_(static_cast<std::uint8_t>(zeros.run_share * 256)) {}

  std::uint32_t code(Index offset) const override {
    return is_zero(offset) ? zeros_.code : data_->code(offset);
  }

  void read(std::span<const Index> offsets, double* values) const override {
    data_->read(offsets, values);
    const double zero = reference::Decoder(type_)(zeros_.code);
    for (std::size_t i = 0; i < offsets.size(); ++i)
      values[i] = is_zero(offsets[i]) ? zero : values[i];
  }

  void write(Index offset, Index count, void* target) const override {
    data_->write(offset, count, target);
    reference::with_code_type(type_, [&]<class Code>(Code) {
      Code* const codes = static_cast<Code*>(target);
      const auto zero = static_cast<Code>(zeros_.code);
      for (Index i = 0; i < count;) {
        std::uint64_t dice = dice_of(offset + i);
        for (const Index end = std::min(count, i + kGroup - (offset + i) % kGroup); i < end;
             ++i, dice >>= 8) {
          codes[i] = static_cast<std::uint8_t>(dice) < share_ ? zero : codes[i];
        }
      }
    });
  }

 private:
  static constexpr Index kGroup = 4;  // Elements that share a hash. No run is shorter.

  // A byte for this element and each later one of its group. All are 0 in a run of zeros.
  std::uint64_t dice_of(Index offset) const {
    const auto at = static_cast<std::uint64_t>(offset);
    const bool in_run = run_share_ > 0 && static_cast<std::uint8_t>(random_bits(
                                              ~key_, at >> zeros_.run_bits)) < run_share_;
    return in_run ? 0 : random_bits(key_, at / kGroup) >> at % kGroup * 8;
  }

  bool is_zero(Index offset) const { return static_cast<std::uint8_t>(dice_of(offset)) < share_; }

  std::shared_ptr<const TensorData> data_;
  DataType type_;
  Zeros zeros_;
  std::uint64_t key_;
  std::uint8_t share_, run_share_;  // Of 256.
};

class ListedData final : public TensorData {
 public:
  explicit ListedData(const Dims& values) : values_(values.begin(), values.end()) {}

  std::uint32_t code(Index offset) const override { return values_[offset]; }
  void read(std::span<const Index> offsets, double* values) const override {
    for (const Index offset : offsets) *values++ = values_[offset];
  }
  void write(Index offset, Index count, void* target) const override {
    std::copy_n(values_.begin() + offset, count, static_cast<std::int32_t*>(target));
  }

 private:
  std::vector<std::int32_t> values_;
};

class MemoisedData final : public TensorData {
 public:
  MemoisedData(std::shared_ptr<const TensorData> data, Index count)
      : data_(std::move(data)), count_(count) {}

  std::uint32_t code(Index offset) const override { return data_->code(offset); }
  void read(std::span<const Index> offsets, double* values) const override {
    std::call_once(decoded_, [this] {
      std::vector<Index> all(count_);
      std::iota(all.begin(), all.end(), 0);
      values_.resize(count_);
      data_->read(all, values_.data());
    });
    for (const Index offset : offsets) *values++ = values_[offset];
  }
  void write(Index offset, Index count, void* target) const override {
    data_->write(offset, count, target);
  }

 private:
  std::shared_ptr<const TensorData> data_;
  Index count_;
  mutable std::once_flag decoded_;
  mutable std::vector<double> values_;
};

class CopiedData final : public TensorData {
 public:
  CopiedData(std::shared_ptr<const TensorData> data, DataType type, const void* copy)
      : data_(std::move(data)), copy_(type, copy) {}

  std::uint32_t code(Index offset) const override { return copy_.code(offset); }
  void read(std::span<const Index> offsets, double* values) const override {
    copy_.read(offsets, values);
  }
  void write(Index offset, Index count, void* target) const override {
    data_->write(offset, count, target);
  }

 private:
  std::shared_ptr<const TensorData> data_;
  reference::MemoryElements copy_;
};

}  // namespace

std::shared_ptr<const TensorData> generated_data(const ValueSet& value_set, std::uint64_t key,
                                                 std::vector<PlantedCode> planted) {
  return std::make_shared<GeneratedData>(value_set, key, std::move(planted));
}

std::shared_ptr<const TensorData> with_zeros(std::shared_ptr<const TensorData> data, DataType type,
                                             const Zeros& zeros, std::uint64_t key) {
  return zeros.share == 0 ? data : std::make_shared<ThinnedData>(data, type, zeros, key);
}

std::shared_ptr<const TensorData> listed_data(const Dims& values) {
  return std::make_shared<ListedData>(values);
}

std::shared_ptr<const TensorData> memoised(std::shared_ptr<const TensorData> data, Index count) {
  return std::make_shared<MemoisedData>(std::move(data), count);
}

std::shared_ptr<const TensorData> read_from_copy(std::shared_ptr<const TensorData> data,
                                                 DataType type, const void* copy) {
  return std::make_shared<CopiedData>(std::move(data), type, copy);
}

std::vector<const reference::Elements*> DataSet::elements() const {
  std::vector<const reference::Elements*> pointers;
  pointers.reserve(tensors.size());
  for (const auto& tensor : tensors) pointers.push_back(tensor.get());
  return pointers;
}

}  // namespace assay::checking
