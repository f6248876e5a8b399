#include "optimized/cpu/tiling/nest.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

namespace assay::optimized {
namespace {

constexpr Index kShortestSlide = 2, kLongEnoughLoop = 6, kLongestInnerStep = 16;

void swap_factors(Contraction& contraction) {
  std::swap(contraction.origin.a, contraction.origin.b);
  for (Axis& axis : contraction.axes) {
    std::swap(axis.stride.a, axis.stride.b);
    std::swap(axis.stride.a_sides, axis.stride.b_sides);
    if (axis.role == Role::row || axis.role == Role::column) {
      axis.role = axis.role == Role::row ? Role::column : Role::row;
    }
  }
}

// Axes of extent 1 go first, whatever their stride.
std::vector<Axis> outermost_first(std::vector<Axis> axes, Index Offsets::*stride) {
  std::stable_sort(axes.begin(), axes.end(), [&](const Axis& x, const Axis& y) {
    return std::pair(x.extent == 1, std::abs(x.stride.*stride)) >
           std::pair(y.extent == 1, std::abs(y.stride.*stride));
  });
  return axes;
}

// Lays the lanes across the innermost batch axis too, for when one group cannot fill a vector.
bool fuse_groups(Nest& nest) {
  if (nest.batch.empty()) return false;
  const Axis group = nest.batch.back();
  nest.batch.pop_back();
  const Index width = nest.column.extent;
  const Offsets whole = nest.column.stride * width;
  const bool fuses = (width == 4 || width == 8 || width == 16) && whole.out == group.stride.out &&
                     whole.full == group.stride.full && whole.channel == group.stride.channel &&
                     whole.b_sides == group.stride.b_sides;
  if (!fuses) {
    if (width > nest.lanes()) return false;
    if (width > 1) nest.batch.push_back(nest.column);
    nest.column = {Role::column, 1, group.stride};
    nest.column.stride.a = nest.column.stride.a_sides = 0;
  }
  nest.group_width = nest.column.extent;
  nest.column.extent *= group.extent;
  nest.a_group = group.stride.a;
  nest.b_group = group.stride.b;
  nest.a_sides_group = group.stride.a_sides;
  return true;
}

// Pairs and vectors along depth cannot straddle a border, so they need an axis without a window.
// Otherwise the best is contiguous in `a`, then long enough to loop over, then of a small stride.
void move_best_depth_axis_last(Nest& nest) {
  const bool in_runs = nest.recipe().depth_per_lane() > 1 || nest.pattern == Pattern::along_depth;
  const auto eligible = [&](const Axis& axis) {
    if (axis.extent == 0) return true;

    return !axis.windowed() ||
           (!in_runs && std::abs(axis.step) <= kLongestInnerStep &&
            axis.extent >= (nest.group_width == 1 ? kShortestSlide : kLongEnoughLoop));
  };
  const auto merit = [&](const Axis& axis) {
    return std::tuple(eligible(axis), !axis.windowed() && axis.stride.a == 1,
                      std::min(axis.extent, kLongEnoughLoop), -std::abs(axis.stride.a));
  };
  const auto best =
      std::max_element(nest.depth.begin(), nest.depth.end(),
                       [&](const Axis& x, const Axis& y) { return merit(x) < merit(y); });
  if (best != nest.depth.end() && eligible(*best)) {
    std::rotate(best, best + 1, nest.depth.end());
  } else {
    nest.depth.push_back({Role::depth});
  }
}

// Integers along depth are never packed: the pattern is there for B that is read only once.
bool has_pairs_in_place(const Nest& nest) {
  return nest.recipe().lane == Lane::s16_pairs && !nest.b.zero_point && !nest.b.dequantisation &&
         nest.inner().stride.b == 1 && nest.inner().extent % 2 == 0 &&
         fits_displacement(nest.column.stride.b);
}

std::size_t axis_in_window(const std::vector<Axis>& axes, std::size_t window) {
  return std::find_if(axes.begin(), axes.end(),
                      [&](const Axis& axis) { return axis.window == static_cast<int>(window); }) -
         axes.begin();
}

}  // namespace

Offsets Nest::batch_offsets(Index number) const {
  Offsets at = origin;
  for (auto axis = batch.rbegin(); axis != batch.rend(); number /= axis++->extent) {
    at = at + axis->stride * (number % axis->extent);
  }
  return at;
}

Offsets Nest::column_offsets(Index first) const {
  Offsets at = column.stride * first;
  if (group_width > 0) {
    at.a = first / group_width * a_group;
    at.b = first / group_width * b_group;
    at.a_sides = first / group_width * a_sides_group;
  }
  return at;
}

Range Nest::rows_in_group(Range block, Index group, void* const* tensors) const {
  if (!row_offsets || tensors == nullptr) return block;
  const auto [begin, end] = rows_of_group(tensors[*row_offsets], group, rows[0].extent);
  return {std::min(block.begin + begin, end), std::min(block.end + begin, end)};
}

bool Nest::finishes_along_rows() const {
  return column.extent > 1 && rows.back().extent > 1 && rows.back().stride.out < column.stride.out;
}

Range coordinates_reached(const Nest& nest, const NestWindow& window, Range rows, Range depth) {
  const Index row_step = nest.rows[window.row].step, step = nest.depth[window.depth].step;
  const Index at_first = step * depth.begin, at_last = step * (depth.end - 1);
  return {window.start + rows.begin * row_step + std::min(at_first, at_last),
          window.start + (rows.end - 1) * row_step + std::max(at_first, at_last) + 1};
}

std::optional<Nest> arrange(const Stage& stage, Contraction contraction, const Arrangement& how) {
  const auto& [isa, pattern, tier, swapped] = how;
  Nest nest{.pattern = pattern, .a = swapped ? stage.b : stage.a, .b = swapped ? stage.a : stage.b};
  const auto arithmetic = choose_arithmetic(isa, tier, nest.a, nest.b);
  if (!arithmetic || (tier != Tier::widened && pattern != Pattern::shared)) return std::nullopt;
  nest.arithmetic = *arithmetic;
  if (swapped && (!contraction.windows.empty() || pattern == Pattern::by_group))
    return std::nullopt;
  if (contraction.row_offsets && (swapped || pattern == Pattern::by_group)) return std::nullopt;
  if (swapped) swap_factors(contraction);
  nest.row_offsets = contraction.row_offsets;
  nest.gathers = stage.epilogue.gathers();
  nest.origin = contraction.origin;

  nest.batch = outermost_first(axes_of(contraction, Role::batch), &Offsets::out);
  std::vector<Axis> columns = outermost_first(axes_of(contraction, Role::column), &Offsets::out);
  nest.column = {Role::column};
  if (!columns.empty()) {
    nest.column = columns.back();
    columns.pop_back();
  }
  if (pattern == Pattern::by_group && !fuse_groups(nest)) return std::nullopt;
  if (nest.group_width == 1 && stage.epilogue.integer_sum) {
    const bool bytes = size_of(nest.a.type) == 1 && size_of(nest.b.type) == 1;
    const DataType type = bytes ? DataType::f32 : DataType::s32;
    nest.arithmetic =
        *arithmetic_of(isa, tier, bytes ? Lane::integers_as_f32 : Lane::s32, type, type);
  }
  nest.batch.insert(nest.batch.end(), columns.begin(), columns.end());

  nest.rows = outermost_first(axes_of(contraction, Role::row), &Offsets::out);
  if (nest.rows.empty()) nest.rows.push_back({Role::row});
  nest.depth = outermost_first(axes_of(contraction, Role::depth), &Offsets::a);
  move_best_depth_axis_last(nest);
  if (pattern == Pattern::along_depth && stage.epilogue.integer_sum && !has_pairs_in_place(nest))
    return std::nullopt;
  for (std::size_t i = 0; i < contraction.windows.size(); ++i) {
    nest.windows.push_back(
        {contraction.windows[i], axis_in_window(nest.rows, i), axis_in_window(nest.depth, i)});
  }
  return nest;
}

}  // namespace assay::optimized
