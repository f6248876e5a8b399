#include "harness/checking/guards/tensor_buffer.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <limits>

#include "harness/checking/data/counter_random.h"

namespace assay::checking {
namespace {

// A wide gap has canaries at its ends only, so that its other pages are never touched.
constexpr Index kGapCanaries = 512;

// The least of the values that several threads offer.
class Least {
 public:
  void offer(Index value) {
    for (Index seen = least_; value < seen && !least_.compare_exchange_weak(seen, value);) {
    }
  }
  std::optional<Index> get() const {
    return least_ == kNone ? std::nullopt : std::optional<Index>(least_);
  }

 private:
  static constexpr Index kNone = std::numeric_limits<Index>::max();
  std::atomic<Index> least_ = kNone;
};

// The byte that holds an element, or the first of them.
Index byte_at(DataType type, Index offset) { return offset * bits_of(type) / 8; }

// Writes the bytes that a piece touches, and returns their number. Where a 4-bit piece begins or
// ends within a byte, the other half is what the contents have there, in a gap too.
Index write_piece(const TensorData& contents, DataType type, Index offset, Index count,
                  std::byte* target) {
  const Index bytes = bytes_of(type, offset + count) - byte_at(type, offset);
  if (bits_of(type) >= 8) {
    contents.write(offset, count, target);
    return bytes;
  }
  std::array<std::uint8_t, kPieceLength + 2> codes;
  const Index before = offset % 2;
  contents.write(offset, count, &codes[before]);
  if (before != 0) codes[0] = contents.code(offset - 1);
  if ((offset + count) % 2 != 0) codes[before + count] = contents.code(offset + count);
  for (Index i = 0; i < bytes; ++i) target[i] = std::byte(codes[2 * i] | codes[2 * i + 1] << 4);
  return bytes;
}

}  // namespace

Index resident_bytes(const TensorSpec& spec) {
  const Runs runs = runs_of(spec.view);
  const Index page = sysconf(_SC_PAGESIZE);
  const auto each = static_cast<double>(bytes_of(spec.type, runs.length) + 2 * page);
  const double touched = static_cast<double>(runs.count()) * each;
  return touched < static_cast<double>(spec.bytes()) ? static_cast<Index>(touched) : spec.bytes();
}

TensorBuffer::TensorBuffer(const TensorSpec& spec, const Contract& contract, bool roomy)
    : spec_(spec),
      element_size_(size_of(spec.type)),
      runs_(runs_of(spec.view)),
      region_(spec.name,
              {.bytes = spec.bytes(),
               .alignment = std::max(element_size_, contract.alignment),
               .sparse = resident_bytes(spec) < spec.bytes(),
               .roomy = roomy,
               .readable_after = spec.access == Access::write ? 0 : contract.over_read}) {}

template <class Visit>
void TensorBuffer::for_each_canary_range(Visit visit) const {
  for_each_gap(runs_, [&](Index offset, Index count) {
    std::byte* const begin = data() + bytes_of(spec_.type, offset);
    std::byte* const end = data() + byte_at(spec_.type, offset + count);
    if (end - begin <= 2 * kGapCanaries) return visit(begin, end);
    visit(begin, begin + kGapCanaries);
    visit(end - kGapCanaries, end);
  });
}

void TensorBuffer::place(Placement placement, std::byte canary) {
  region_.place(placement, canary);
  canary_ = canary;
  for_each_canary_range([&](std::byte* begin, std::byte* end) { std::fill(begin, end, canary); });
}

void TensorBuffer::load(const TensorData& contents) {
  poison_code_.reset();
  std::atomic<std::uint64_t> total = 0;
  for_each_piece(runs_, [&](Index offset, Index count) {
    write_piece(contents, spec_.type, offset, count, data() + byte_at(spec_.type, offset));
    if (spec_.access == Access::read) total += hash_of_piece(offset, count);
  });
  loaded_hash_ = total;
}

void TensorBuffer::poison(std::byte value) {
  const std::array<std::byte, 4> element = {value, value, value, value};
  poison_code_ = load_code(spec_.type, element.data(), 0);
  for_each_piece(runs_, [&](Index offset, Index count) {
    std::memset(data() + offset * element_size_, static_cast<int>(value), count * element_size_);
  });
}

std::uint32_t TensorBuffer::code_at(Index position) const {
  return load_code(spec_.type, data(), offset_of(spec_.view, position));
}

std::optional<Index> TensorBuffer::damaged_canary() const {
  if (const std::optional<Index> outside = region_.damaged_canary()) return outside;
  // Where batches interleave, one batch's gap may hold another's elements.
  if (runs_.count() < 2 || may_overlap(spec_.view)) return std::nullopt;
  Least first;
  for_each_canary_range([&](std::byte* begin, std::byte* end) {
    if (begin == end || (*begin == canary_ && std::memcmp(begin, begin + 1, end - begin - 1) == 0))
      return;
    const std::byte* found = std::find_if(begin, end, [&](std::byte b) { return b != canary_; });
    if (found != end) first.offer(found - data());
  });
  return first.get();
}

std::optional<Index> TensorBuffer::first_change(const TensorData& contents) const {
  if (hash() == loaded_hash_) return std::nullopt;
  Least first;
  for_each_piece(runs_, [&](Index offset, Index count) {
    std::array<std::uint32_t, kPieceLength> scratch;
    auto* const wanted = reinterpret_cast<std::byte*>(scratch.data());
    const Index bytes = write_piece(contents, spec_.type, offset, count, wanted);
    if (std::memcmp(wanted, data() + byte_at(spec_.type, offset), bytes) == 0) return;
    for (Index at = offset; at < offset + count; ++at) {
      if (load_code(spec_.type, data(), at) != contents.code(at)) return first.offer(at);
    }
  });
  return first.get();
}

std::vector<std::pair<Index, Index>> TensorBuffer::ranges_in_use() const {
  const Index begin = region_.canaries_begin(), end = region_.canaries_end();
  if (resident_bytes(spec_) == spec_.bytes()) return {{begin, end}};
  std::vector<std::pair<Index, Index>> ranges;
  for_each_element(runs_.starts, [&](Index /*run*/, Index offset) {
    ranges.emplace_back(std::max(begin, byte_at(spec_.type, offset) - kGapCanaries),
                        std::min(end, bytes_of(spec_.type, offset + runs_.length) + kGapCanaries));
  });
  return ranges;
}

std::uint64_t TensorBuffer::hash_of_piece(Index offset, Index count) const {
  const Index first = byte_at(spec_.type, offset), end = bytes_of(spec_.type, offset + count);
  return random_bits(hash_bytes(data() + first, end - first), offset);
}

std::uint64_t TensorBuffer::hash() const {
  std::atomic<std::uint64_t> total = 0;
  for_each_piece(runs_, [&](Index offset, Index count) { total += hash_of_piece(offset, count); });
  return total;
}

}  // namespace assay::checking
