// A view as runs of adjacent elements, in memory order. Filling and scanning go by runs, which
// makes them fast and keeps them out of the gaps of a sparse tensor.
#pragma once

#include <functional>

#include "problems/tensor/view.h"

namespace assay::checking {

inline constexpr Index kPieceLength = 4096;

struct Runs {
  View starts;  // Each of its offsets begins a run.
  Index length = 0;

  Index count() const { return length == 0 ? 0 : element_count(starts); }
};

Runs runs_of(const View& view);

// Calls visit(offset, count) for pieces of at most kPieceLength elements, on several threads.
void for_each_piece(const Runs& runs, const std::function<void(Index, Index)>& visit);

// Calls visit(offset, count) for the space between each run and the next, on several threads.
void for_each_gap(const Runs& runs, const std::function<void(Index, Index)>& visit);

// The inverse of offset_of, for a view whose elements do not overlap.
Index position_of(const View& view, Index offset);

}  // namespace assay::checking
