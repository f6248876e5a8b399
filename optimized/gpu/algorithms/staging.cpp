#include "optimized/gpu/algorithms/staging.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "optimized/gpu/algorithms/launches.h"
#include "optimized/gpu/algorithms/loops.h"

namespace assay::optimized::gpu {
namespace {

bool keeps_windows(const Nest& nest, Staging staging) {
  return staging == Staging::transpose && !nest.windows.empty();
}

// The depth follows a's memory, or b's where a is copied anyway. Chunks never cross a window, so
// a transposed `a` has its plain axis innermost, in whole chunks.
void order_depth(Nest& nest, Staging staging, const Recipe& recipe) {
  const bool windows_outside = keeps_windows(nest, staging);
  const auto is_plain_depth = [](const Axis& axis) {
    return axis.role == Role::depth && !axis.windowed();
  };
  if (windows_outside) {
    nest.depth_multiple = recipe.chunk_elements();
    if (std::none_of(nest.axes.begin(), nest.axes.end(), is_plain_depth)) {
      nest.axes.push_back({Role::depth, 1});
    }
  }
  const auto key = [&](const Axis& axis) {
    const Index stride = std::abs(on_side(axis.stride, staging == Staging::none ? 0 : 1));
    return std::tuple(windows_outside && axis.windowed(), axis.extent == 1 || stride == 0, stride);
  };
  std::stable_sort(nest.axes.begin(), nest.axes.end(),
                   [&](const Axis& x, const Axis& y) { return key(x) < key(y); });
}

// One axis of a copy, and the stride in the nest that must follow it to its new place.
struct StagedAxis {
  Axis axis;
  Index* stride;
};

// Returns the copy, and points the nest at it, both as though it began at 0. Lines keep their
// order.
Nest relocate(Nest& nest, int side, bool keep_windows, Index chunk_elements, Dims& extents) {
  Nest copy{{.origin = {on_side(nest.origin, side)}}, nest.depth_multiple};
  const bool unfolds = side == 0 && !keep_windows;
  if (unfolds) copy.windows = nest.windows;
  std::vector<StagedAxis> lines, depth;
  for (Axis& axis : nest.axes) {
    Index& stride = on_side(axis.stride, side);
    if (keep_windows && axis.windowed()) continue;
    if (axis.role != Role::depth && stride == 0) continue;
    const Role role = axis.role == Role::depth ? Role::depth : Role::row;
    (role == Role::depth ? depth : lines)
        .push_back(
            {{role, axis.extent, {stride}, unfolds ? axis.window : kNoWindow, axis.step}, &stride});
  }
  for (Window& window : nest.windows) {
    if (!keep_windows) break;
    lines.push_back({{Role::row, window.size, {window.stride}}, &window.stride});
    copy.origin.a -= window.start * window.stride;
  }
  std::stable_sort(lines.begin(), lines.end(), [](const StagedAxis& x, const StagedAxis& y) {
    return x.axis.stride.a < y.axis.stride.a;
  });

  Index next = 1;
  for (StagedAxis& dimension : depth) {
    *dimension.stride = next;
    next = round_up(next * dimension.axis.extent, nest.depth_multiple);
    copy.axes.push_back(dimension.axis);
  }
  extents = {next = round_up(next, chunk_elements)};
  for (StagedAxis& dimension : lines) {
    *dimension.stride = dimension.axis.stride.b = next;
    extents.push_back(dimension.axis.extent);
    next = static_cast<Index>(std::min(0x1p62, 1.0 * next * dimension.axis.extent));
    copy.axes.push_back(dimension.axis);
  }

  on_side(nest.origin, side) = 0;
  for (Axis& axis : nest.axes) {
    if (unfolds) axis.window = kNoWindow;
    if (keep_windows && axis.windowed())
      axis.stride.a = axis.step * nest.windows[axis.window].stride;
  }
  if (unfolds) nest.windows.clear();
  for (const Window& window : nest.windows) {
    if (keep_windows) nest.origin.a += window.start * window.stride;
  }
  return copy;
}

// The phases of a strided convolution mostly read the same tensor, and can share one copy of it.
bool is_same_copy(const Nest& first, const Nest& second) {
  if (!first.windows.empty() || !second.windows.empty()) return false;
  if (first.origin.a != second.origin.a) return false;
  // Padding the innermost depth axis moves any others.
  if (first.depth_multiple != second.depth_multiple && axes_of(first, Role::depth).size() > 1) {
    return false;
  }
  const auto same = [](const Axis& x, const Axis& y) {
    return x.role == y.role && x.extent == y.extent && x.stride == y.stride;
  };
  const auto same_axes = [&](const std::vector<Axis>& x, const std::vector<Axis>& y) {
    return std::equal(x.begin(), x.end(), y.begin(), y.end(), same);
  };
  return same_axes(axes_of(first, Role::depth), axes_of(second, Role::depth)) &&
         same_axes(simplified({axes_of(first, Role::row)}).axes,
                   simplified({axes_of(second, Role::row)}).axes);
}

void stage(Program& program, Product& product, int side, const Recipe& recipe, Staging staging) {
  Input& input = product.inputs[side];
  const DataType held = recipe.held(side, input);
  const Slot buffer = side == 1 && input.constant ? kPackedSlot : kWorkspaceSlot;
  std::vector<Nest> copies;
  for (Nest& nest : product.nests) {
    if (extent_of(nest, Role::depth) == 0) continue;
    Dims extents;
    Nest copy =
        relocate(nest, side, keeps_windows(nest, staging), recipe.chunk_elements(), extents);
    auto same = std::find_if(copies.begin(), side == 0 ? copies.end() : copies.begin(),
                             [&](const Nest& other) { return is_same_copy(copy, other); });
    if (side == 1 || same == copies.end()) {
      copy.origin.b = reserve(program, buffer, extents, size_of(held)).offset / size_of(held);
      same = copies.insert(copies.end(), std::move(copy));
    }
    on_side(nest.origin, side) += same->origin.b;
  }
  Input source = input;
  if (side == 1) source.zero_point.reset();  // Only `a` pads with its zero point.
  if (!copies.empty()) add_pack(program, source, held, buffer, copies);
  input = {.place = {buffer},
           .type = held,
           .zero_point = input.zero_point,
           .staged = true,
           .narrow_range = input.narrow_range};
}

}  // namespace

void stage_inputs(Program& program, Product& product, const Recipe& recipe, Staging a, bool b) {
  for (Nest& nest : product.nests) order_depth(nest, a, recipe);
  if (a != Staging::none) stage(program, product, 0, recipe, a);
  if (b) stage(program, product, 1, recipe, Staging::unfold);
}

bool is_ready(Product product, int side, const Recipe& recipe, Staging a) {
  return std::all_of(product.nests.begin(), product.nests.end(), [&](Nest& nest) {
    order_depth(nest, a, recipe);
    return is_in_chunks(nest, side, product.inputs[side], recipe);
  });
}

}  // namespace assay::optimized::gpu
