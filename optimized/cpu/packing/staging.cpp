#include "optimized/cpu/packing/staging.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

namespace assay::optimized {
namespace {

using Dimension = Footprint::Dimension;
using Kind = Dimension::Kind;

constexpr Index kWidestStagedChunk = 32, kLaneBytes = 4;

// In an unfolded copy, the taps of one window can still share their lines. Its rows must move by
// one line, and lie outermost, and the other rows must leave no gaps in a last block.
std::optional<std::size_t> sharing_window(const Nest& nest, const Grid& rows) {
  for (std::size_t axis = 0; axis < rows.rank; ++axis) {
    const Axis& row = nest.rows[axis];
    bool shares = row.windowed() && row.step == 1 &&
                  std::abs(nest.depth[nest.windows[row.window].depth].step) < rows.block[axis];
    for (std::size_t i = 0; i < rows.rank; ++i)
      shares &= i == axis || rows.extent[i] % rows.block[i] == 0;
    if (shares) return row.window;
  }
  return std::nullopt;
}

void list_dimensions(const Nest& nest, const Tiling& tiling, bool unfolds, Footprint& footprint) {
  const auto folded = [&](std::size_t window) {
    return !unfolds || sharing_window(nest, tiling.rows) == window;
  };
  const auto add = [&](const Dimension& dimension) {
    footprint.dimensions[footprint.rank++] = dimension;
  };
  const auto add_plain = [&](Kind kind, const std::vector<Axis>& axes, const Grid& grid) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (axes[i].windowed() && folded(axes[i].window)) continue;
      add({kind, i, grid.block[i], grid.last_block_along(i), axes[i].stride.a,
           sides_offset(nest, kA, axes[i].stride)});
    }
  };
  add({});
  add_plain(Kind::row, nest.rows, tiling.rows);
  add_plain(Kind::depth, nest.depth, tiling.depth);
  for (std::size_t i = 0; i < nest.windows.size(); ++i) {
    if (!folded(i)) continue;
    const NestWindow& window = nest.windows[i];
    const Index reach = coordinates_reached(nest, window, {0, tiling.rows.block[window.row]},
                                            {0, tiling.depth.block[window.depth]})
                            .size();
    add({Kind::window, i, unfolds ? reach : std::min(reach, window.size), 0, window.stride});
  }
  if (nest.group_width > 0) {
    const Index groups = nest.column.extent / nest.group_width;
    const Index block = std::min(tiling.column_block / nest.group_width, groups);
    add({Kind::group, 0, block, groups - (tiling.column_blocks - 1) * block, nest.a_group,
         nest.a_sides_group});
  }
}

// Zeros fill each line up to a multiple of this. Integers need none, unless A is summed for B's
// zero point or a matrix unit reads it: the last lane runs on into whatever follows, and meets
// zeros in B. Short lines, as of an image's three colours, then stay dense and copy as one.
Index filled_to(const Nest& nest, const Tiling& tiling) {
  const Recipe& recipe = nest.recipe();
  const bool runs_on = recipe.multiplies_bytes() && recipe.most_steps == 1 && !nest.b.zero_point &&
                       tiling.b_type == nest.b.type;
  return recipe.keeps_narrow() && !runs_on ? tiling.depth_unit : 1;
}

bool has_any_length(const Nest& nest, const Dimension& dimension) {
  return nest.row_offsets && dimension.kind == Kind::row;
}

// The kernel needs some dimensions contiguous. Otherwise the lanes follow the source, or failing
// that the longest dimension whose length is known beforehand.
auto merit_as_lanes(const Nest& nest, const Dimension& dimension) {
  const bool along_depth =
      nest.recipe().depth_per_lane() > 1 || nest.pattern == Pattern::along_depth;
  const bool needed = nest.group_width == 1 ? dimension.kind == Kind::group
                                            : along_depth && dimension.kind == Kind::depth &&
                                                  dimension.index + 1 == nest.depth.size();
  return std::tuple(needed, dimension.kind != Kind::window,
                    dimension.source == 1 && dimension.block > 1, dimension.block);
}

// From the innermost: the rows, the shared lines, and then depth.
auto unfolded_place(const Dimension& dimension) {
  return std::tuple(dimension.block == 1, dimension.kind == Kind::depth, dimension.kind,
                    kMaxAxes - dimension.index);
}

Footprint lay_out(const Nest& nest, const Tiling& tiling, bool unfolds) {
  Footprint footprint;
  list_dimensions(nest, tiling, unfolds, footprint);
  const auto first = footprint.dimensions.begin(),
             last = first + static_cast<std::ptrdiff_t>(footprint.rank);
  std::iter_swap(first, std::max_element(first, last, [&](const Dimension& x, const Dimension& y) {
                   return merit_as_lanes(nest, x) < merit_as_lanes(nest, y);
                 }));
  std::sort(first + 1, last, [&](const Dimension& x, const Dimension& y) {
    if (unfolds) return unfolded_place(x) < unfolded_place(y);
    return std::tuple(x.block == 1, x.source, x.kind, x.index) <
           std::tuple(y.block == 1, y.source, y.kind, y.index);
  });

  footprint.element_bytes = kLaneBytes / nest.recipe().depth_per_lane();
  first->target = footprint.element_bytes;
  footprint.bytes =
      spread_pitch(round_up(first->block, filled_to(nest, tiling)) * footprint.element_bytes +
                   (tiling.variant != nullptr ? tiling.variant->a_trailer_bytes : 0));
  for (auto dimension = first + 1; dimension != last; ++dimension) {
    dimension->target = footprint.bytes;
    footprint.bytes *= dimension->block;
  }
  const Dimension &lanes = first[0], &second = first[1];
  footprint.flat = (lanes.source == 1 || lanes.block == 1) && lanes.block == lanes.last_block &&
                   lanes.block < kWidestStagedChunk && second.source == lanes.block &&
                   second.target == lanes.block * footprint.element_bytes && lanes.sides == 0 &&
                   second.sides == 0 && !has_any_length(nest, lanes);
  return footprint;
}

}  // namespace

Index sides_offset(const Nest& nest, Side side, const Offsets& offsets) {
  const Factor& factor = side == kA ? nest.a : nest.b;
  if (factor.dequantisation) return side == kA ? offsets.a_sides : offsets.b_sides;
  return factor.zero_point ? factor.zero_point->offset(offsets) : 0;
}

Footprint footprint_of(const Nest& nest, const Tiling& tiling) {
  return lay_out(nest, tiling, nest.recipe().rows_by_pitch);
}

Footprint folded_footprint_of(const Nest& nest, const Tiling& tiling) {
  return lay_out(nest, tiling, false);
}

Staging::Staging(const Nest& nest, const Tiling& tiling, KernelLibrary& library,
                 BufferLayout& workspace)
    : nest_(nest),
      stages_(tiling.stages_a),
      variant_(tiling.variant),
      filled_to_(filled_to(nest, tiling)) {
  if (!stages_) {
    const Index size = size_of(nest.a.type);
    for (std::size_t i = 0; i < nest.rows.size(); ++i)
      strides_.rows[i] = nest.rows[i].stride.a * size;
    for (std::size_t i = 0; i < nest.depth.size(); ++i)
      strides_.depth[i] = nest.depth[i].stride.a * size;
    strides_.column = nest.a_group * size;
    return;
  }
  footprint_ = footprint_of(nest, tiling);
  const Index lead = (nest.recipe().instruction_rows - 1) * footprint_.dimensions[1].target;
  workspace.add<std::byte>(lead);  // What a short first tile reads before its rows.
  buffer_ = workspace.add<std::byte>(footprint_.bytes + kLaneBytes);
  for (const Dimension& dimension : std::span(footprint_.dimensions).first(footprint_.rank)) {
    if (dimension.kind == Kind::row) strides_.rows[dimension.index] = dimension.target;
    if (dimension.kind == Kind::depth) strides_.depth[dimension.index] = dimension.target;
    if (dimension.kind == Kind::group) strides_.column = dimension.target;
    if (dimension.kind != Kind::window) continue;
    const NestWindow& window = nest.windows[dimension.index];
    strides_.rows[window.row] = nest.rows[window.row].step * dimension.target;
    strides_.depth[window.depth] = nest.depth[window.depth].step * dimension.target;
  }

  const bool flat = footprint_.flat;
  const Dimension &lanes = footprint_.dimensions[0], &lines = footprint_.dimensions[flat ? 2 : 1];
  CopySpec spec{.from = nest.a.type,
                .to = tiling.a_type,
                .to_bytes = footprint_.element_bytes,
                .source = {.lane = flat ? 1 : lanes.source, .line = lines.source},
                .to_line = lines.target};
  if (nest.a.dequantisation || (nest.a.zero_point && !nest.recipe().multiplies_bytes()))
    spec.zero_point = {.lane = lanes.sides, .line = lines.sides};
  const Index widest = !flat && spec.transposes() ? 2 * kFewestLanes : kWidestStagedChunk;
  copier_ = Copier(library, spec,
                   flat || has_any_length(nest, lanes)
                       ? any_widths(widest)
                       : chunk_widths(widest, {lanes.block, lanes.last_block}),
                   false, &nest.a);
}

Range Staging::range_of(const Dimension& dimension, const OutputBlock& block,
                        const Box& depth) const {
  if (dimension.kind == Kind::none) return {0, 1};
  if (dimension.kind == Kind::row) return block.rows[dimension.index];
  if (dimension.kind == Kind::depth) return depth[dimension.index];
  if (dimension.kind == Kind::group) return {0, block.columns.size() / nest_.group_width};
  const NestWindow& window = nest_.windows[dimension.index];
  const Range reach =
      coordinates_reached(nest_, window, block.rows[window.row], depth[window.depth]);
  // Counted from the window's start, as the view's address is.
  if (nest_.recipe().rows_by_pitch) return {reach.begin - window.start, reach.end - window.start};
  return {std::max<Index>(reach.begin, 0) - window.start,
          std::min(reach.end, window.size) - window.start};
}

void Staging::copy(const Origin& origin, const Ranges& ranges) const {
  std::array<CopyLoop, std::tuple_size_v<Ranges>> loops;
  auto [source, target] = origin;
  for (std::size_t i = 0; i < footprint_.rank; ++i) {
    const Dimension& dimension = footprint_.dimensions[i];
    loops[i] = {ranges[i].size(), dimension.source, dimension.target, dimension.sides};
    source = source.moved(loops[i], ranges[i].begin);
    target += ranges[i].begin * dimension.target;
  }
  const std::size_t line = footprint_.flat ? 2 : 1;
  copier_.copy(source, std::bit_cast<std::byte*>(target),
               loops[0].count * (footprint_.flat ? loops[1].count : 1), loops[line].count,
               std::span(loops).subspan(line + 1, std::max(footprint_.rank, line + 1) - line - 1));
}

// Real zero is A's one zero point, which only bytes can have, and which the kernel takes off.
void Staging::pad(const Origin& origin, const Ranges& ranges) const {
  const int zero = origin.source.zero_points != nullptr ? *origin.source.zero_points : 0;
  std::array<Index, std::tuple_size_v<Ranges>> strides{};
  for (std::size_t i = 0; i < footprint_.rank; ++i) {
    if (ranges[i].size() == 0) return;
    strides[i] = footprint_.dimensions[i].target;
  }
  for_each_in(&ranges[1], &strides[1], footprint_.rank - 1,
              origin.target + ranges[0].begin * strides[0], [&](Index line) {
                std::memset(std::bit_cast<void*>(line), zero, ranges[0].size() * strides[0]);
              });
}

// Pads what this window and the later ones leave outside A, and copies the rest.
void Staging::unfold(const Origin& origin, Ranges ranges, std::size_t window) const {
  if (window == nest_.windows.size()) return copy(origin, ranges);
  const auto range_for = [&](Kind kind, std::size_t index) -> Range* {
    for (std::size_t i = 0; i < footprint_.rank; ++i) {
      if (footprint_.dimensions[i].kind == kind && footprint_.dimensions[i].index == index)
        return &ranges[i];
    }
    return nullptr;
  };
  const NestWindow& along = nest_.windows[window];
  const auto clip = [&](Range& range, Index start, Index step) {
    const Range all = range;
    const Index begin = std::clamp(ceil_div(-start, step), all.begin, all.end);
    const Index end = std::clamp(ceil_div(along.size - start, step), begin, all.end);
    for (const Range outside : {Range{all.begin, begin}, Range{end, all.end}}) {
      range = outside;
      pad(origin, ranges);
    }
    range = {begin, end};
    if (begin < end) unfold(origin, ranges, window + 1);
    range = all;
  };
  if (Range* const lines = range_for(Kind::window, window)) return clip(*lines, along.start, 1);
  Range& tap = *range_for(Kind::depth, along.depth);
  const Range taps = tap;
  for (tap = {taps.begin, taps.begin + 1}; tap.end <= taps.end; tap = {tap.end, tap.end + 1}) {
    clip(*range_for(Kind::row, along.row), along.start + tap.begin * nest_.depth[along.depth].step,
         nest_.rows[along.row].step);
  }
}

OperandView Staging::view(const OutputBlock& block, const Box& depth, bool copied,
                          void* const* tensors, std::byte* workspace) const {
  OperandView view = strides_;
  if (!stages_) {
    view.address = address_of(data_of(nest_.a, tensors)) + block.at.a * size_of(nest_.a.type);
    return view;
  }
  view.address = address_of(buffer_.in(workspace));
  Ranges ranges;
  for (std::size_t i = 0; i < footprint_.rank; ++i) {
    ranges[i] = range_of(footprint_.dimensions[i], block, depth);
    if (ranges[i].size() <= 0) return view;  // The whole block lies in the padding.
    view.address -= ranges[i].begin * footprint_.dimensions[i].target;
  }
  if (copied) return view;
  if (ranges[0].size() % filled_to_ != 0) std::memset(buffer_.in(workspace), 0, footprint_.bytes);
  const Origin origin{source_of(nest_.a, tensors, {block.at.a, sides_offset(nest_, kA, block.at)}),
                      view.address};
  nest_.recipe().rows_by_pitch ? unfold(origin, ranges, 0) : copy(origin, ranges);
  if (variant_ != nullptr) {
    const Index pitch = footprint_.dimensions[1].target;
    Index lines = 1;
    for (std::size_t i = 1; i < footprint_.rank; ++i)
      lines += (ranges[i].size() - 1) * footprint_.dimensions[i].target / pitch;
    variant_->append_to_a(buffer_.in(workspace), pitch, lines,
                          ranges[0].size() / nest_.recipe().depth_per_lane());
  }
  return view;
}

}  // namespace assay::optimized
