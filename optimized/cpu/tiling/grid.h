// Blocks of a few axes are boxes. These are fixed-size values, so a run never allocates.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "optimized/lowering/contraction.h"

namespace assay::optimized {

struct Range {
  Index begin = 0, end = 0;

  Index size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

template <class T>
using PerAxis = std::array<T, kMaxAxes>;

using Box = PerAxis<Range>;

// Axes cut into blocks. The last block along each axis may be shorter.
struct Grid {
  std::size_t rank = 0;
  PerAxis<Index> extent{}, block{};

  // With blocks of one element.
  static Grid over(const std::vector<Axis>& axes) {
    Grid grid{axes.size()};
    for (std::size_t i = 0; i < axes.size(); ++i) {
      grid.extent[i] = axes[i].extent;
      grid.block[i] = 1;
    }
    return grid;
  }

  Index blocks_along(std::size_t axis) const {
    return std::max<Index>(ceil_div(extent[axis], block[axis]), 1);
  }

  Index last_block_along(std::size_t axis) const {
    return extent[axis] - (blocks_along(axis) - 1) * block[axis];
  }

  Index blocks() const {
    Index count = 1;
    for (std::size_t i = 0; i < rank; ++i) count *= blocks_along(i);
    return count;
  }

  Index block_size() const {
    Index size = 1;
    for (std::size_t i = 0; i < rank; ++i) size *= block[i];
    return size;
  }

  // Blocks are numbered with the last axis fastest.
  Box box(Index number) const {
    Box box{};
    for (std::size_t i = rank; i-- > 0; number /= blocks_along(i)) {
      const Index begin = number % blocks_along(i) * block[i];
      box[i] = {begin, std::min(begin + block[i], extent[i])};
    }
    return box;
  }
};

// The length of equal blocks that cover `extent`: a multiple of `unit`, and at most about `limit`.
constexpr Index even_block(Index extent, Index limit, Index unit = 1) {
  if (extent <= limit) return std::max<Index>(extent, 1);
  const Index blocks = ceil_div(extent, std::max(limit / unit, Index{1}) * unit);
  return std::min(round_up(ceil_div(extent, blocks), unit), extent);
}

// Calls visit(origin + sum of index * stride) for every index of the box's first `rank` axes.
template <class T, class Visit>
void for_each_in(const Range* box, const T* strides, std::size_t rank, T origin,
                 const Visit& visit) {
  if (rank == 0) return visit(origin);
  const T stride = *strides;
  origin = origin + stride * box->begin;
  for (Index left = box->size(); left > 0; --left, origin = origin + stride) {
    rank == 1 ? visit(origin) : for_each_in(box + 1, strides + 1, rank - 1, origin, visit);
  }
}

}  // namespace assay::optimized
