// From a block's number to its part, and from an index to its position. Nothing divides.
#pragma once

#include "optimized/gpu/kernels/job.h"
#include "optimized/gpu/kernels/source.h"

namespace assay::optimized::gpu {

// Leaves the quotient in `n`, and returns the remainder.
ASSAY_DEVICE Index take_digit(Index& n, const Divisor& divisor) {
  const auto wide = static_cast<std::uint64_t>(n);
#if defined(__CUDA_ARCH__)
  const std::uint64_t high = __umul64hi(wide, divisor.multiplier);
#else
  const auto high = static_cast<std::uint64_t>(__uint128_t{wide} * divisor.multiplier >> 64);
#endif
  const auto quotient = static_cast<Index>((high + wide) >> divisor.shift);
  const Index remainder = n - quotient * divisor.value;
  n = quotient;
  return remainder;
}

ASSAY_DEVICE void advance(Position& position, const Position& stride, Index steps) {
  position.a += stride.a * steps;
  position.b += stride.b * steps;
  position.out += stride.out * steps;
  position.full += stride.full * steps;
  position.channel += stride.channel * steps;
  ASSAY_UNROLLED
  for (int i = 0; i < kMaxWindows; ++i) position.at[i] += stride.at[i] * static_cast<Word>(steps);
}

// Moves `position` to the index, and returns how many real positions, up to a quad, start there
// along the innermost axis. Where that is none, `position` still ends at a real position.
ASSAY_DEVICE int locate(const MultiIndex& indices, Index index, Position& position) {
  if (index >= indices.count) return 0;
  const int outermost = indices.axis_count - 1;
  int real = 0;
  ASSAY_ROLLED
  for (int i = 0; i <= outermost; ++i) {
    const Index digit = i == outermost ? index : take_digit(index, indices.axes[i].extent);
    if (i == 0) {
      if (digit >= indices.inner_extent) return 0;
      real = static_cast<int>(least<Index>(indices.inner_extent - digit, kQuad));
    }
    advance(position, indices.axes[i].stride, digit);
  }
  return real;
}

template <class T>
ASSAY_DEVICE const T* table_at(const Job& job, Index offset) {
  return reinterpret_cast<const T*>(job.buffers[kTablesSlot] + offset);
}

ASSAY_DEVICE std::byte* address_of(const Job& job, const BufferOffset& place) {
  return job.buffers[place.slot] + place.offset;
}

template <class Gpu>
ASSAY_DEVICE const std::byte* buffer_in(Gpu& gpu, const Job& job, int slot) {
  const int listed = slot - kInlineSlots;
  if (listed < 0) return job.buffers[slot];
  return gpu.template read<std::byte*>(job.buffers[kWorkspaceSlot] + listed * sizeof(std::byte*));
}

// Whether that group of a grouped GEMM has any of `count` rows from `first` on.
template <class Gpu>
ASSAY_DEVICE bool group_has_rows(Gpu& gpu, const Job& job, Index group, Index first, int count) {
  if (job.row_offsets_slot == kNoSlot) return true;
  const std::byte* const offsets = buffer_in(gpu, job, job.row_offsets_slot) + group * 4;
  const Index begin = gpu.template read<std::int32_t>(offsets),
              end = gpu.template read<std::int32_t>(offsets + 4);
  return greatest(begin, first) < least(end, first + count);
}

// What one block computes. All phases and groups of a problem are parts of one launch.
struct Assignment {
  const Part* part;
  Index block;  // Within the split.
  Index split, depth_begin, depth_end;
};

ASSAY_DEVICE Assignment assignment_of(const Job& job, Index block_in_launch) {
  const Index block = job.first_block + block_in_launch;
  const Part* part = table_at<Part>(job, job.parts);
  ASSAY_ROLLED
  for (int count = job.part_count; count > 1; count -= count / 2) {
    if (part[count / 2].first_block <= block) part += count / 2;
  }
  Index split = block - part->first_block;
  const Index within = take_digit(split, part->blocks_in_split);
  const Index begin = least(split * part->depth_in_split, part->depth.count);
  return {part, within, split, begin, least(begin + part->depth_in_split, part->depth.count)};
}

}  // namespace assay::optimized::gpu
