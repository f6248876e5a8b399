// The epilogue on its own: for sums that were split, transformed, or that lie across the output's
// contiguous direction, and for operands that must be gathered.
#pragma once

#include <utility>
#include <vector>

#include "optimized/cpu/packing/copier.h"
#include "optimized/cpu/tiling/nest.h"
#include "optimized/planning/workspace.h"

namespace assay::optimized {

// Bytes from one row of a block's sums to the next.
inline Index sums_pitch(Index column_block) {
  return spread_pitch(round_up(column_block, kFewestLanes) * 4);
}

// Kernels read whole vectors of sums, even at the very end.
inline Index sums_bytes(Index rows, Index column_block) {
  return round_up(rows * sums_pitch(column_block), kCacheLine) + kCacheLine;
}

class SeparateEpilogue {
 public:
  SeparateEpilogue(const Nest& nest, const Epilogue& epilogue, const Grid& rows, Index column_block,
                   KernelLibrary& library, BufferLayout& workspace);

  // The sums are dense over the block's box of rows, sums_pitch bytes apart.
  void finish(const OutputBlock& block, const std::byte* sums, void* const* tensors,
              std::byte* workspace) const;

 private:
  struct Line;
  void finish_lanes(const Line& line, Index lanes, Index lines, void* const* tensors,
                    std::byte* workspace) const;

  const Nest& nest_;
  Index pitch_;
  std::size_t outer_rank_;  // The row axes after these form one run.
  Offsets lane_stride_, line_stride_;
  Index line_pitch_;  // Of the sums.
  std::vector<Operand> gathered_;
  Slice<std::byte> gathered_lines_;
  std::vector<std::pair<Index, TileKernel>> kernels_;  // By their lanes, the widest first.
  Copier transposer_;
  Slice<std::byte> transposed_;
};

}  // namespace assay::optimized
