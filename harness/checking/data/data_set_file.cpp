#include "harness/checking/data/data_set_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "harness/checking/expectation.h"
#include "harness/checking/guards/region.h"
#include "harness/checking/guards/tensor_buffer.h"
#include "problems/ops/fields.h"
#include "reference/integer_sums.h"

namespace assay::checking {
namespace {

// One s32 in a dump. Any other value, like none, promises nothing about the data.
const TensorSpec& origin_spec() {
  static const TensorSpec spec{"assay_fill", DataType::s32, dense_view({1}), {1}};
  return spec;
}
constexpr std::uint32_t kExactFill = 1, kOtherFill = 2;

class FileData final : public TensorData {
 public:
  FileData(const TensorSpec& spec, const StoredTensor& stored)
      : type_(spec.type),
        region_(spec.name, {.bytes = spec.bytes(), .sparse = resident_bytes(spec) < spec.bytes()}),
        elements_(spec.type, region_.data()) {
    scatter(stored, spec, region_.data());
  }

  std::uint32_t code(Index offset) const override { return elements_.code(offset); }
  void read(std::span<const Index> offsets, double* values) const override {
    elements_.read(offsets, values);
  }
  void write(Index offset, Index count, void* target) const override {
    if (bits_of(type_) >= 8) {
      std::memcpy(target, region_.data() + bytes_of(type_, offset), bytes_of(type_, count));
      return;
    }
    for (Index i = 0; i < count; ++i) static_cast<std::uint8_t*>(target)[i] = code(offset + i);
  }

 private:
  DataType type_;
  Region region_;
  reference::MemoryElements elements_;
};

std::string stored_name(const TensorSpec& spec) {
  return spec.access == Access::read_write ? spec.name + "_in" : spec.name;
}

StoredTensor to_stored(const TensorSpec& spec, const TensorData& data) {
  StoredTensor stored{stored_name(spec), spec.type, spec.file_shape,
                      std::vector<std::byte>(bytes_of(spec.type, element_count(spec.view)))};
  for_each_element(spec.view, [&](Index position, Index offset) {
    store_code(spec.type, stored.bytes.data(), position, data.code(offset));
  });
  return stored;
}

template <class Holds>
std::optional<double> first_violation(const StoredTensor& stored, Holds holds) {
  const reference::Decoder value_of(stored.type);
  const Index count = product(stored.shape);
  for (Index i = 0; i < count; ++i) {
    const double value = value_of(load_code(stored.type, stored.bytes.data(), i));
    if (!holds(value)) return value;
  }
  return std::nullopt;
}

void check_quantity(const Problem& problem, const TensorSpec& spec, const StoredTensor& stored,
                    const std::string& file) {
  if (spec.kind == TensorKind::scale) {
    // Real formats have blocks whose scale is negative or zero.
    if (spec.beside->parent != kResult && reference::dequantises_terms(problem)) return;
    const auto bad = first_violation(stored, [](double x) { return x > 0 && std::isfinite(x); });
    if (!bad) return;
    throw InputError(
        {file}, fmt::format("'{}' holds {}; a scale must be finite and above 0", spec.name, *bad));
  }
  const ByRole<DataType>& types = problem.types;
  const DataType type = spec.name.starts_with("src")   ? types.src
                        : spec.name.starts_with("wei") ? types.wei
                                                       : types.dst;
  if (is_float(type) || may_leave_range(spec) || spec.type != DataType::s32) return;
  if (spec.beside->parent != kResult && reference::dequantises_terms(problem)) return;
  const auto bad =
      first_violation(stored, [&](double x) { return lowest(type) <= x && x <= highest(type); });
  if (!bad) return;
  throw InputError({file}, fmt::format("'{}' holds {:.0f}; for {} it must be from {:.0f} to {:.0f}",
                                       spec.name, *bad, name(type), lowest(type), highest(type)));
}

// The problem's own split, unless the file has another, as the dump of a failure may.
Dims read_row_offsets(const Problem& problem, const TensorSpec& spec, const std::string& file) {
  Dims offsets = row_offsets_of(problem);
  if (!has_tensor(file, spec.name)) return offsets;
  const Index rows = offsets.back();
  const StoredTensor stored = read_tensor(file, spec.name, spec);
  for (Index i = 0; i < std::ssize(offsets); ++i) {
    offsets[i] = static_cast<Index>(load(spec.type, stored.bytes.data(), i));
  }
  if (offsets.front() == 0 && offsets.back() == rows && std::ranges::is_sorted(offsets))
    return offsets;
  throw InputError({file}, fmt::format("'{}' must rise from 0 to m, which is {}; correct it, or "
                                       "leave it out to use row_groups",
                                       spec.name, rows));
}

bool is_quantity(const TensorSpec& spec) {
  return spec.kind == TensorKind::scale || spec.kind == TensorKind::zero_point;
}

std::shared_ptr<const TensorData> lay_out(const TensorSpec& spec, const StoredTensor& stored,
                                          const std::string& file) {
  auto data = std::make_shared<FileData>(spec, stored);
  if (!may_overlap(spec.view) || to_stored(spec, *data).bytes == stored.bytes) return data;
  throw InputError({file}, fmt::format("elements of '{}' overlap in memory but hold different "
                                       "values there; raise the strides",
                                       spec.name));
}

}  // namespace

DataSet read_data_set(const Problem& problem, const Signature& specs, const std::string& file) {
  check_data_file(file, problem);
  std::uint32_t origin = 0;
  if (const TensorSpec& spec = origin_spec(); has_tensor(file, spec.name)) {
    origin = load_code(spec.type, read_tensor(file, spec.name, spec).bytes.data(), 0);
  }
  DataSet data{.assumptions = {.random_signs = origin == kExactFill || origin == kOtherFill,
                               .whole_numbers = origin == kExactFill,
                               .finite = true}};
  data.assumptions.surveyed = !data.assumptions.random_signs;
  for (const TensorSpec& spec : specs) {
    if (spec.access == Access::write) {
      data.tensors.emplace_back();
      continue;
    }
    if (spec.kind == TensorKind::row_offsets) {
      data.tensors.push_back(listed_data(read_row_offsets(problem, spec, file)));
      continue;
    }
    if (spec.number) {
      data.tensors.push_back(generated_data(value_set_of(spec.type, {*spec.number}), 0));
      continue;
    }
    const StoredTensor stored = read_tensor(file, stored_name(spec), spec);
    if (is_quantity(spec)) check_quantity(problem, spec, stored, file);
    if (spec.kind == TensorKind::factor) {
      reference::Assumptions& known = data.assumptions;
      known.finite &= !first_violation(stored, [](double x) { return std::isfinite(x); });
      known.whole_numbers &= !first_violation(stored, [](double x) { return x == std::floor(x); });
    }
    data.tensors.push_back(lay_out(spec, stored, file));
  }
  return data;
}

void write_data_set(const Problem& problem, const Signature& specs, const DataSet& data,
                    std::vector<StoredTensor> outputs, const std::string& file) {
  std::vector<StoredTensor> tensors = std::move(outputs);
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (data.tensors[i] && !specs[i].number)
      tensors.push_back(to_stored(specs[i], *data.tensors[i]));
  }
  if (data.assumptions.random_signs) {
    const std::uint32_t origin = data.assumptions.whole_numbers ? kExactFill : kOtherFill;
    tensors.push_back(gather(origin_spec().name, origin_spec(), &origin));
  }
  write_data_file(file, tensors, to_string(problem));
}

}  // namespace assay::checking

void assay::validate_data_file(const Problem& problem, const std::string& file) {
  check_data_file(file, problem);
  for (const TensorSpec& spec : signature(problem)) {
    if (checking::is_quantity(spec) && !spec.number) {
      checking::check_quantity(problem, spec, read_tensor(file, spec.name, spec), file);
    } else if (spec.kind == TensorKind::row_offsets) {
      checking::read_row_offsets(problem, spec, file);
    } else if (may_overlap(spec.view)) {
      checking::lay_out(spec, read_tensor(file, spec.name, spec), file);
    }
  }
}
