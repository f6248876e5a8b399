#include "harness/checking/data/runs.h"

#include <algorithm>
#include <vector>

#include "reference/parallel.h"

namespace assay::checking {
namespace {

constexpr double kNanosecondsOfRun = 30;

// The axes with more than one element, widest stride first.
std::vector<std::size_t> memory_order(const View& view) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1) axes.push_back(axis);
  }
  std::sort(axes.begin(), axes.end(),
            [&](std::size_t a, std::size_t b) { return view.strides[a] > view.strides[b]; });
  return axes;
}

}  // namespace

Runs runs_of(const View& view) {
  if (element_count(view) == 0) return {};
  std::vector<std::size_t> axes = memory_order(view);
  Runs runs{.length = 1};
  for (; !axes.empty() && view.strides[axes.back()] <= runs.length; axes.pop_back()) {
    runs.length += (view.shape[axes.back()] - 1) * view.strides[axes.back()];
  }
  for (const std::size_t axis : axes) {
    runs.starts.shape.push_back(view.shape[axis]);
    runs.starts.strides.push_back(view.strides[axis]);
  }
  return runs;
}

void for_each_piece(const Runs& runs, const std::function<void(Index, Index)>& visit) {
  const Index pieces = ceil_div(runs.length, kPieceLength);
  const double cost = kNanosecondsOfRun + static_cast<double>(std::min(runs.length, kPieceLength));
  reference::parallel_for(runs.count() * pieces, cost, [&](Index begin, Index end) {
    for (Index piece = begin; piece < end; ++piece) {
      const Index skipped = piece % pieces * kPieceLength;
      visit(offset_of(runs.starts, piece / pieces) + skipped,
            std::min(kPieceLength, runs.length - skipped));
    }
  });
}

void for_each_gap(const Runs& runs, const std::function<void(Index, Index)>& visit) {
  reference::parallel_for(runs.count() - 1, kNanosecondsOfRun, [&](Index begin, Index end) {
    Index to = offset_of(runs.starts, begin);
    for (Index run = begin; run < end; ++run) {
      const Index from = to + runs.length;
      to = offset_of(runs.starts, run + 1);
      if (from < to) visit(from, to - from);
    }
  });
}

Index position_of(const View& view, Index offset) {
  const Dims steps = dense_view(view.shape).strides;
  Index position = 0;
  for (const std::size_t axis : memory_order(view)) {
    position += offset / view.strides[axis] * steps[axis];
    offset %= view.strides[axis];
  }
  return position;
}

}  // namespace assay::checking
