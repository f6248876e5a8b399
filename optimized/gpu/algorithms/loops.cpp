#include "optimized/gpu/algorithms/loops.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

#include "optimized/gpu/algorithms/encoding.h"

namespace assay::optimized::gpu {
namespace {

Index stride_of(const IndexAxis& axis, int side) {
  return side == 0 ? axis.stride.a : axis.stride.b;
}

// Whether all but one axis, which the caller knows to be contiguous, move by whole chunks.
bool keeps_chunks(const Nest& nest, int side, Index elements) {
  const auto breaks_chunks = [&](const Axis& axis) {
    return axis.extent > 1 && on_side(axis.stride, side) % elements != 0;
  };
  return on_side(nest.origin, side) % elements == 0 &&
         std::count_if(nest.axes.begin(), nest.axes.end(), breaks_chunks) == 1;
}

bool is_transposed(const Part& part, const Nest& nest, int side, const Input& input,
                   const Recipe& recipe) {
  const MultiIndex& lines = side == 0 ? part.row : part.column;
  const Index elements = recipe.chunk_elements();
  return !source_of(input, recipe.held(side, input)).converts && part.depth.axis_count == 1 &&
         stride_of(part.depth.axes[0], side) >= 0 && stride_of(lines.axes[0], side) == 1 &&
         lines.inner_extent % elements == 0 && keeps_chunks(nest, side, elements);
}

// Whether one batch of that side ends within 4 GiB of its start.
bool has_short_offsets(const Nest& nest, int side, Index element_bytes) {
  auto last = static_cast<double>(on_side(nest.origin, side));
  for (const Axis& axis : nest.axes) {
    if (axis.role == Role::batch) continue;
    last += std::max(0.0, 1.0 * on_side(axis.stride, side) * static_cast<double>(axis.extent - 1));
  }
  return last * static_cast<double>(element_bytes) + kChunkBytes < 0x1p32;
}

// Returns false where the fields need more than a word.
bool lay_out_windows(const Nest& nest, Walk& walk) {
  int used = 0;
  for (int i = 0; i < std::ssize(nest.windows); ++i) {
    const Window& window = nest.windows[i];
    Index lowest = window.start, highest = window.start;
    for (const Axis& axis : nest.axes) {
      if (axis.window == i) (axis.step < 0 ? lowest : highest) += axis.step * (axis.extent - 1);
    }
    const auto reach =
        static_cast<std::uint64_t>(std::max({highest, window.size - lowest, window.size}));
    const auto guard = static_cast<int>(std::bit_width(reach));
    if (used + guard >= 32) return false;
    walk.shifts[i] = used;
    walk.guards |= 1U << (used + guard);
    walk.sizes += static_cast<std::uint32_t>(window.size) << used;
    used += guard + 1;
  }
  return true;
}

// Each time that an axis moves on, the one inside it goes back to its start.
bool lay_out_carries(const MultiIndex& depth, Index element_bytes, Walk& walk) {
  if (depth.axis_count > 1 + kMaxWindows) return false;
  const auto displacement = [&](const IndexAxis& axis, Index steps) {
    Displacement made;
    for (const int side : {0, 1}) {
      made.bytes[side] = static_cast<std::uint32_t>(stride_of(axis, side) * steps * element_bytes);
    }
    for (int i = 0; i < kMaxWindows; ++i) {
      made.at += axis.stride.at[i] * static_cast<std::uint32_t>(steps) << walk.shifts[i];
    }
    return made;
  };
  std::uint64_t period = 1;
  for (int i = 1; i < depth.axis_count; ++i) {
    const IndexAxis& inner = depth.axes[i - 1];
    period *= inner.extent.value;
    if (period < 2) return false;
    const auto bits = static_cast<std::uint32_t>(std::bit_width(period - 1));
    const Displacement on = displacement(depth.axes[i], 1);
    const Displacement back = displacement(inner, inner.extent.value);
    walk.carries[i - 1] = {
        static_cast<std::uint32_t>(((std::uint64_t{1} << (31 + bits)) + period - 1) / period),
        bits - 1,
        {{on.bytes[0] - back.bytes[0], on.bytes[1] - back.bytes[1]}, on.at - back.at}};
  }
  return true;
}

}  // namespace

bool is_in_chunks(const Nest& nest, int side, const Input& input, const Recipe& recipe) {
  const std::vector<Axis> depth = axes_of(nest, Role::depth);
  if (input.staged || extent_of(nest, Role::depth) == 0) return true;
  if (depth.empty() || source_of(input, recipe.held(side, input)).converts) return false;
  const Index elements = recipe.chunk_elements();
  if (on_side(depth[0].stride, side) != 1 || depth[0].extent % elements != 0) return false;
  return (side == 1 || !depth[0].windowed()) && keeps_chunks(nest, side, elements);
}

std::optional<Index> even_stride(const MultiIndex& indices, int side) {
  Index expected = stride_of(indices.axes[0], side);
  for (const IndexAxis& axis : std::span(indices.axes, indices.axis_count)) {
    if (stride_of(axis, side) != expected) return std::nullopt;
    expected *= axis.extent.value;
  }
  return stride_of(indices.axes[0], side);
}

Fetch way_to_gather(const MultiIndex& lines, const MultiIndex& depth, int side) {
  const auto distance = [side](const MultiIndex& indices) {
    return indices.inner_extent > 1 ? std::abs(stride_of(indices.axes[0], side))
                                    : std::numeric_limits<Index>::max();
  };
  return distance(lines) < distance(depth) ? Fetch::across : Fetch::elements;
}

void choose_loop(Part& part, const Nest& nest, const Product& product, const Recipe& recipe,
                 int tile) {
  const Index bytes = operand_bytes(recipe.atom);
  bool streams = part.depth.count < (Index{1} << 31) - 1024, dense = nest.windows.empty();
  bool chunks[2] = {};
  for (const int side : {0, 1}) {
    const Input& input = product.inputs[side];
    chunks[side] = is_in_chunks(nest, side, input, recipe);
    part.fetch[side] = chunks[side]
                           ? Fetch::chunks
                           : way_to_gather(side == 0 ? part.row : part.column, part.depth, side);
    streams &= has_short_offsets(nest, side, bytes);
    dense &= chunks[side] ? even_stride(part.depth, side) == 1
                          : takes_transposed(recipe.architecture, recipe.atom, tile) &&
                                is_transposed(part, nest, side, input, recipe);
  }
  if (streams && dense) {
    part.loop = Loop::dense;
    for (const int side : {0, 1}) {
      if (!chunks[side]) part.fetch[side] = Fetch::transposed;
      part.walk.depth_bytes[side] =
          static_cast<std::uint32_t>(stride_of(part.depth.axes[0], side) * bytes);
    }
  } else if (streams && chunks[0] && chunks[1] && lay_out_windows(nest, part.walk) &&
             lay_out_carries(part.depth, bytes, part.walk)) {
    part.loop = Loop::walking;
  }
}

}  // namespace assay::optimized::gpu
