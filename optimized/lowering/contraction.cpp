#include "optimized/lowering/contraction.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace assay::optimized {
namespace {

// A window matters where it clips, or where its two axes visit the same elements.
bool matters(const Contraction& contraction, int index) {
  const Window& window = contraction.windows[index];
  Index lowest = window.start, highest = window.start, moving_axes = 0;
  for (const Axis& axis : contraction.axes) {
    if (axis.window != index) continue;
    (axis.step < 0 ? lowest : highest) += axis.step * (axis.extent - 1);
    if (axis.extent > 1) ++moving_axes;
  }
  return lowest < 0 || highest >= window.size || moving_axes > 1;
}

void drop_idle_windows(Contraction& contraction, bool drop_all) {
  std::vector<Window> kept;
  std::vector<int> renumbered;
  for (int i = 0; i < static_cast<int>(contraction.windows.size()); ++i) {
    const bool keep = !drop_all && matters(contraction, i);
    renumbered.push_back(keep ? static_cast<int>(kept.size()) : kNoWindow);
    if (keep) kept.push_back(contraction.windows[i]);
  }
  for (Axis& axis : contraction.axes) {
    if (axis.windowed()) axis.window = renumbered[axis.window];
  }
  contraction.windows = std::move(kept);
}

bool merge_one_pair(std::vector<Axis>& axes) {
  for (auto outer = axes.begin(); outer != axes.end(); ++outer) {
    for (Axis& inner : axes) {
      if (&inner == &*outer || inner.role != outer->role) continue;
      if (inner.windowed() || outer->windowed()) continue;
      if (outer->stride != inner.stride * inner.extent) continue;
      inner.extent *= outer->extent;
      axes.erase(outer);
      return true;
    }
  }
  return false;
}

}  // namespace

std::vector<Axis> axes_of(const Contraction& contraction, Role role) {
  std::vector<Axis> axes;
  for (const Axis& axis : contraction.axes) {
    if (axis.role == role) axes.push_back(axis);
  }
  return axes;
}

Index extent_of(const Contraction& contraction, Role role) {
  Dims extents;
  for (const Axis& axis : axes_of(contraction, role)) extents.push_back(axis.extent);
  return product(extents);
}

std::pair<Index, Index> rows_of_group(const void* row_offsets, Index group, Index rows) {
  const auto* const offsets = static_cast<const std::int32_t*>(row_offsets) + group;
  const Index begin = std::clamp<Index>(offsets[0], 0, rows);
  return {begin, std::clamp<Index>(offsets[1], begin, rows)};
}

Contraction simplified(Contraction contraction) {
  const bool empty_sum = extent_of(contraction, Role::depth) == 0 ||
                         std::any_of(contraction.windows.begin(), contraction.windows.end(),
                                     [](const Window& window) { return window.size == 0; });
  drop_idle_windows(contraction, empty_sum);
  for (Axis& axis : contraction.axes) {
    const bool shares_b =
        axis.stride.b == 0 && axis.stride.b_sides == 0 && axis.stride.channel == 0;
    if (axis.role == Role::batch && shares_b && !contraction.row_offsets &&
        axes_of(contraction, Role::row).size() < kMaxAxes)
      axis.role = Role::row;
  }
  if (empty_sum) {
    std::erase_if(contraction.axes, [](const Axis& axis) { return axis.role == Role::depth; });
    for (Axis& axis : contraction.axes)
      axis.stride.a = axis.stride.b = axis.stride.a_sides = axis.stride.b_sides = 0;
    contraction.origin.a = contraction.origin.b = 0;
    contraction.axes.push_back({Role::depth, 0});
  }
  std::erase_if(contraction.axes,
                [](const Axis& axis) { return axis.extent == 1 && !axis.windowed(); });
  while (merge_one_pair(contraction.axes)) {
  }
  return contraction;
}

}  // namespace assay::optimized
