// Memory of an exact size between two inaccessible pages. Small mappings are kept for the next
// check, since mapping and touching fresh pages would cost more than a small check itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "problems/tensor/index.h"

namespace assay::checking {

enum class Placement {
  guard_end,    // An inaccessible page follows the last byte, as closely as the alignment allows.
  guard_start,  // One precedes the first byte.
  misaligned,   // Aligned as promised and no better, with canaries on both sides.
  roomy         // Aligned to a page, with room on both sides for a stray access to go unseen.
};

std::string_view name(Placement placement);

struct RegionShape {
  Index bytes = 0;
  Index alignment = 1;
  bool sparse = false;       // Mostly never touched, so huge pages would waste memory.
  bool roomy = false;        // Will be placed so.
  Index readable_after = 0;  // Bytes of canary that always follow the data.
};

class Region {
 public:
  // Throws std::runtime_error where there is no such memory.
  Region(std::string label, const RegionShape& shape);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  // Moves the data, whose contents are then undefined, and lays canaries on both sides of it.
  void place(Placement placement, std::byte canary);
  void fill(std::byte value);

  std::byte* data() const { return data_; }
  Index bytes() const { return shape_.bytes; }
  Index readable_after() const { return shape_.readable_after; }
  const std::string& label() const { return label_; }

  // The offset from data() of a damaged canary: negative, or at least bytes().
  std::optional<Index> damaged_canary() const;

  // The offsets from data() at which the canaries before it begin, and those after it end.
  Index canaries_begin() const;
  Index canaries_end() const;

  // Whether the address is in one of the two inaccessible ranges.
  bool guards(const std::byte* address) const;

 private:
  std::string label_;
  RegionShape shape_;
  Index capacity_ = 0;
  std::byte* begin_ = nullptr;  // Of the accessible pages.
  std::byte* data_ = nullptr;
  std::byte canary_{};
};

// A change to any of the bytes almost surely changes the result. Threaded where they are many.
std::uint64_t hash_bytes(const std::byte* data, Index bytes);

}  // namespace assay::checking
