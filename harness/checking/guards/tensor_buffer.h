// One tensor as a kernel sees it: guarded at its ends, with canaries in its gaps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "harness/checking/data/runs.h"
#include "harness/checking/data/tensor_data.h"
#include "harness/checking/guards/region.h"
#include "problems/contract.h"
#include "problems/ops/signature.h"

namespace assay::checking {

class TensorBuffer {
 public:
  TensorBuffer(const TensorSpec& spec, const Contract& contract,
               bool roomy);  // The spec must outlive it.

  // The elements are undefined afterwards.
  void place(Placement placement, std::byte canary);
  void load(const TensorData& contents);
  void poison(std::byte value);

  const TensorSpec& spec() const { return spec_; }
  const Runs& runs() const { return runs_; }
  std::byte* data() const { return region_.data(); }
  std::uint32_t code_at(Index position) const;

  // The code that `poison` last wrote to every element, unless `load` has been called since.
  std::optional<std::uint32_t> poison_code() const { return poison_code_; }

  // In bytes from data(): before the tensor, in a gap, or past its end.
  std::optional<Index> damaged_canary() const;

  // The lowest offset of an element that differs from `contents`, which were loaded last.
  std::optional<Index> first_change(const TensorData& contents) const;

  std::uint64_t hash() const;

  const Region& region() const { return region_; }

  // The bytes that hold elements or canaries, as pairs of offsets from data(), in order.
  std::vector<std::pair<Index, Index>> ranges_in_use() const;

 private:
  template <class Visit>
  void for_each_canary_range(Visit visit) const;
  std::uint64_t hash_of_piece(Index offset, Index count) const;

  const TensorSpec& spec_;
  Index element_size_;
  Runs runs_;
  Region region_;
  std::byte canary_{};
  std::optional<std::uint32_t> poison_code_;
  std::uint64_t loaded_hash_ = 0;  // Of an input.
};

// The bytes of memory that a buffer for the tensor makes resident.
Index resident_bytes(const TensorSpec& spec);

}  // namespace assay::checking
