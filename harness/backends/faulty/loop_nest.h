// Every operator and direction as one loop nest:
//
//   result[row, group, column, p] = sum over (i, j) in pairs_at(p), and over d < depth, of
//                                   a[row, group, d, i] * b[column, group, d, j]
//
// where p, i and j are positions along three spatial axes. The faults of geometry are planted here.
#pragma once

#include <array>
#include <vector>

#include "harness/backends/faulty/catalogue.h"
#include "problems/ops/problem.h"

namespace assay::faulty {

inline constexpr std::size_t kAxes = 3;
using Position = std::array<Index, kAxes>;

// Strides in elements. The result's `outer` is its row and its `inner` is its column.
struct Operand {
  Index outer = 0, group = 0, inner = 0;
  Position strides = {0, 0, 0}, extents = {1, 1, 1};

  Index positions() const { return extents[0] * extents[1] * extents[2]; }
  Index offset(Index outer_index, Index group_index, Index inner_index, Index position) const {
    return outer_index * outer + group_index * group + inner_index * inner +
           position / (extents[1] * extents[2]) * strides[0] +
           position / extents[2] % extents[1] * strides[1] + position % extents[2] * strides[2];
  }
};

inline constexpr Index kInPadding = -1;

struct FactorPair {
  Index a = 0, b = 0;
};

struct LoopNest {
  Index rows = 0, groups = 1, columns = 0, depth = 0;
  Operand a, b, result;
  Operand dense_result;  // The result's order in memory, without its gaps.

  // For each axis, and each of the result's coordinates along it.
  std::array<std::vector<std::vector<FactorPair>>, kAxes> along;
};

LoopNest make_loop_nest(const Problem& problem, Fault fault);

// Of one of the result's positions, as positions in `a` and `b`.
std::vector<FactorPair> pairs_at(const LoopNest& nest, Index position);

}  // namespace assay::faulty
