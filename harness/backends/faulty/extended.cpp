#include "harness/backends/faulty/extended.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "reference/naive.h"

namespace assay::faulty {
namespace {

using Bytes = std::vector<std::byte>;

Bytes copy_of(const TensorSpec& spec, const void* memory) {
  const auto* bytes = static_cast<const std::byte*>(memory);
  return {bytes, bytes + spec.bytes()};
}

Bytes with_swapped_nibbles(const TensorSpec& spec, const void* memory) {
  Bytes bytes = copy_of(spec, memory);
  for (std::byte& pair : bytes) pair = pair << 4 | pair >> 4;
  return bytes;
}

// Each group with rows takes the next weights, so those of an empty one go to its successor.
Bytes without_empty_groups(const TensorSpec& spec, const void* memory) {
  Bytes bytes = copy_of(spec, memory);
  auto* const begin = reinterpret_cast<std::int32_t*>(bytes.data());
  auto* const end = begin + element_count(spec.view);
  const std::int32_t rows = end[-1];
  std::fill(std::unique(begin, end), end, rows);
  return bytes;
}

// Gives the weights a scale for each step along the sum, from the block that the fault looks in.
Bytes with_misread_blocks(Problem& problem, std::size_t scale, const void* memory, Fault fault) {
  const Signature given = signature(problem);
  const BlockMap& map = *given[scale].beside;
  const Index depth = given[kSecondFactor].view.shape[1], block = map.blocks[1];
  problem.scales.wei.blocks[1] = 1;
  const TensorSpec spread = signature(problem)[scale];
  Bytes bytes(spread.bytes());
  for_each_element(spread.view, [&](Index position, Index offset) {
    Dims at = coordinates_of(spread.view.shape, position);
    at[1] = fault == Fault::scale_block_edge ? std::max<Index>(at[1] - 1, 0) / block
                                             : std::min(at[1] / block, depth / block - 1);
    Index source = 0;
    for (std::size_t axis = 0; axis < at.size(); ++axis) source += at[axis] * map.strides[axis];
    store_code(spread.type, bytes.data(), offset, load_code(spread.type, memory, source));
  });
  return bytes;
}

}  // namespace

ExtendedKernel::ExtendedKernel(const Problem& problem, Fault fault)
    : problem_(problem), specs_(signature(problem)), fault_(fault) {}

void ExtendedKernel::run(void* const* memory) const {
  Problem problem = problem_;
  std::vector<void*> tensors(memory, memory + specs_.size());
  Bytes misread;
  const auto replace = [&](std::size_t tensor, Bytes bytes) {
    misread = std::move(bytes);
    tensors[tensor] = misread.data();
  };

  const TensorSpec& weights = specs_[kSecondFactor];
  if (fault_ == Fault::swapped_nibbles && bits_of(weights.type) == 4 && weights.bytes() < 1 << 24) {
    replace(kSecondFactor, with_swapped_nibbles(weights, memory[kSecondFactor]));
  }
  if (const auto split = find_tensor(specs_, "row_offsets")) {
    std::call_once(first_call_, [&] { first_split_ = copy_of(specs_[*split], memory[*split]); });
    if (fault_ == Fault::stale_split) replace(*split, first_split_);
    if (fault_ == Fault::skipped_empty_group) {
      replace(*split, without_empty_groups(specs_[*split], memory[*split]));
    }
  }
  const auto scale = find_tensor(specs_, "wei_scale");
  if ((fault_ == Fault::scale_block_edge || fault_ == Fault::partial_last_block) && scale &&
      varies_within_sum(problem, specs_[*scale]) && specs_[*scale].beside->strides[1] != 0 &&
      weights.view.shape[1] > 0) {
    replace(*scale, with_misread_blocks(problem, *scale, memory[*scale], fault_));
  }
  reference::compute(problem, tensors.data());
}

}  // namespace assay::faulty
