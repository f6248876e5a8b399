#include "optimized/cpu/tiling/tiling.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace assay::optimized {
namespace {

constexpr Index kDepthUnit = 16;  // Whole cache lines of f32, whole pairs, whole vectors.

struct Choice {
  std::string_view name;
  Index Blocking::*member;
  Index lowest, highest;
};

const auto& choices() {
  static const auto all =
      std::to_array<Choice>({{"recipe", &Blocking::recipe, 0, 2},
                             {"swap", &Blocking::swap, 0, 1},
                             {"tile_rows", &Blocking::tile_rows, 1, kTallestTile},
                             {"tile_columns", &Blocking::tile_columns, 1, 256},
                             {"rows", &Blocking::rows, 1, 8192},
                             {"columns", &Blocking::columns, 1, 4096},
                             {"depth", &Blocking::depth, 1, 65536},
                             {"taps", &Blocking::taps, 1, 128},
                             {"splits", &Blocking::splits, 1, 1024},
                             {"hold_b", &Blocking::hold_b, 0, 1},
                             {"stage_a", &Blocking::stage_a, 0, 1},
                             {"pack_b", &Blocking::pack_b, 0, 1},
                             {"narrow_b", &Blocking::narrow_b, 0, 1},
                             {variant_choice(), &Blocking::variant, 0, 1}});
  return all;
}

// An instruction may take several steps. Of equal shares of a short axis, little is padding.
Index depth_unit(const Nest& nest) {
  const Index together = nest.recipe().depth_per_lane();
  return together * even_block(ceil_div(nest.inner().extent, together), nest.recipe().most_steps);
}

// A plain inner axis is sliced under whole windows, so that a staged block serves all its taps.
Grid depth_grid(const Nest& nest, Blocking blocking, Index least_unit) {
  if (nest.recipe().lane == Lane::integers_as_f32) {
    blocking.depth = std::min(blocking.depth, kMostExactTerms);
    blocking.taps = std::min(blocking.taps, kMostExactTerms / kDepthUnit);
  }
  Grid grid = Grid::over(nest.depth);
  const std::size_t inner = grid.rank - 1;
  Index segments = 1;
  const auto take = [&](std::size_t axis, Index most) {
    grid.block[axis] = even_block(grid.extent[axis], std::min(most, blocking.taps / segments));
    segments *= grid.block[axis];
  };
  const auto goes_first = [&](std::size_t axis) {
    return nest.depth[axis].windowed() && !nest.inner().windowed();
  };
  for (std::size_t axis = inner; axis-- > 0;) {
    if (goes_first(axis)) take(axis, blocking.depth);
  }
  const Index unit = nest.recipe().most_steps > 1 ? depth_unit(nest) : least_unit;
  grid.block[inner] =
      even_block(grid.extent[inner], std::max(blocking.depth / segments, unit), unit);
  for (std::size_t axis = inner; axis-- > 0;) {
    if (!goes_first(axis)) take(axis, blocking.depth / (segments * grid.block[inner]));
  }
  return grid;
}

// Widening these takes registers that a kernel cannot spare.
bool is_f8(DataType type) { return is_float(type) && size_of(type) == 1; }

// In place, a tile cannot leave its line, and the line must hold all that an instruction reads.
bool has_whole_lines(const Nest& nest) {
  return nest.windows.empty() && !nest.row_offsets &&
         (nest.rows.size() == 1 || nest.rows.back().extent >= nest.recipe().instruction_rows);
}

bool reads_a_in_place(const Nest& nest) {
  const Axis& inner = nest.inner();
  if (nest.a.dequantisation) return false;
  if (nest.recipe().rows_by_pitch && !has_whole_lines(nest)) return false;
  if (nest.recipe().keeps_narrow()) {
    return nest.a.type == nest.arithmetic.a && inner.stride.a == 1 &&
           inner.extent % depth_unit(nest) == 0;
  }
  if (!fits_displacement(inner.stride.a) || !fits_displacement(nest.a_group) || nest.a.zero_point)
    return false;
  if (nest.group_width == 1) return nest.a_group == 1 && !is_f8(nest.a.type);
  if (nest.pattern == Pattern::shared) return broadcasts_as_f32(nest.arithmetic.isa, nest.a.type);
  return nest.a.type == DataType::f32 && (nest.pattern == Pattern::by_group || inner.stride.a == 1);
}

bool reads_b_in_place(const Nest& nest) {
  if (nest.recipe().lane != Lane::f32 || is_f8(nest.b.type) || nest.b.dequantisation) return false;
  const bool along_depth = nest.pattern == Pattern::along_depth;
  const Axis &lanes = along_depth ? nest.inner() : nest.column,
             &other = along_depth ? nest.column : nest.inner();
  return (lanes.stride.b == 1 || lanes.extent == 1) && fits_displacement(other.stride.b) &&
         nest.b_has_one_column_stride();
}

// The steps need a register each, beside the accumulators and one for A.
bool slides(const Nest& nest, const Tiling& tiling) {
  const Axis &row = nest.rows.back(), &step = nest.inner();
  return nest.group_width == 1 && nest.recipe().accumulates && step.windowed() &&
         step.window == row.window && row.step % step.step == 0 &&
         row.step < std::abs(step.step) * step.extent && fits_displacement(row.stride.a) &&
         tiling.inner_block() == step.extent &&
         tiling.tile_rows * tiling.panel / nest.lanes() + step.extent <
             vector_registers(nest.arithmetic.isa);
}

// For constant quantised weights whose blocks of depth are whole, and long enough to loop over.
std::optional<QuantisedPanel> panel_if_quantised(const Nest& nest, const Blocking& blocking) {
  const std::optional<Dequantisation>& how = nest.b.dequantisation;
  if (blocking.narrow_b == 0 || !how || !nest.b.constant || bits_of(how->stored) > 8 ||
      !how->pre_ops.empty())
    return std::nullopt;
  if (nest.recipe().lane != Lane::f32 || nest.pattern != Pattern::shared ||
      nest.depth.size() != 1 || !nest.windows.empty() || nest.empty_sum())
    return std::nullopt;

  // Beside the sums and the operands, dequantising takes a register, or two for f8.
  const Index rows =
      std::min(blocking.tile_rows, nest.rows.size() == 1 ? nest.rows[0].extent : kMaxTileRows);
  const Index across = blocking.tile_columns / nest.lanes();
  if (rows * across + std::min(rows, across) +
          (bits_of(how->stored) == 8 && is_float(how->stored) ? 3 : 2) >
      vector_registers(nest.arithmetic.isa))
    return std::nullopt;

  const QuantisedPanel panel = quantised_panel(nest, blocking.tile_columns);
  return panel.block >= kDepthUnit ? std::optional(panel) : std::nullopt;
}

DataType packed_b_type(const Nest& nest, bool narrow) {
  if (nest.recipe().keeps_narrow() || nest.recipe().lane == Lane::s32) return nest.arithmetic.b;
  if (nest.recipe().lane == Lane::s16_pairs)
    return narrow && !nest.b.zero_point ? nest.b.type : DataType::s32;
  if (!narrow || size_of(nest.b.type) == 4 || !is_float(nest.b.type)) return DataType::f32;
  return is_f8(nest.b.type) ? DataType::f16 : nest.b.type;  // f16 holds every f8 value.
}

}  // namespace

QuantisedPanel quantised_panel(const Nest& nest, Index columns) {
  constexpr Index kLongestBlock = 256;
  const Dequantisation& how = *nest.b.dequantisation;
  QuantisedPanel panel{.type = how.stored,
                       .block = std::gcd(nest.inner().extent, kLongestBlock),
                       .columns = columns};
  const auto add_side = [&](const std::optional<Operand>& side, std::optional<DataType>& type) {
    if (!side) return;
    type = gathered_type(side->type);
    if (const BlockedAxis* axis = side->axis_moved_by(nest.inner().stride.b_sides))
      panel.block = std::gcd(panel.block, axis->block);
  };
  add_side(how.scale, panel.scale);
  add_side(how.zero_point, panel.zero_point);
  return panel;
}

Schedule to_schedule(std::string_view algorithm, const Blocking& blocking) {
  Schedule schedule{std::string(algorithm)};
  for (const Choice& choice : choices())
    schedule.choices.emplace_back(choice.name, blocking.*choice.member);
  return schedule;
}

Blocking blocking_of(const Schedule& schedule) {
  Blocking blocking;
  for (const Choice& choice : choices()) {
    blocking.*choice.member = schedule.choice(choice.name, choice.lowest, choice.highest);
  }
  return blocking;
}

bool tile_fits(const Nest& nest, Index rows, Index columns) {
  const bool along_depth = nest.pattern == Pattern::along_depth;
  if (along_depth ? columns > kFewestLanes
                  : columns % std::max(nest.lanes(), nest.group_width) != 0)
    return false;
  const Index across = along_depth ? columns : columns / nest.lanes();
  return fits_registers(nest.arithmetic.isa, nest.recipe(), nest.pattern, rows, across);
}

Grid row_grid(const std::vector<Axis>& rows, Index limit, Index unit) {
  Grid grid = Grid::over(rows);
  for (std::size_t axis = grid.rank; axis-- > 0; unit = 1) {
    grid.block[axis] = even_block(grid.extent[axis], std::max<Index>(limit, 1), unit);
    limit = grid.block[axis] < grid.extent[axis] ? 1 : limit / grid.block[axis];
  }
  return grid;
}

Tiling make_tiling(const Nest& nest, const Blocking& blocking) {
  const std::optional<QuantisedPanel> quantised = panel_if_quantised(nest, blocking);
  Tiling tiling{
      .rows = row_grid(nest.rows, blocking.rows, std::min(blocking.tile_rows, blocking.rows)),
      .depth = depth_grid(nest, blocking, quantised ? quantised->block : kDepthUnit),
      .panel = blocking.tile_columns,
      .depth_unit = depth_unit(nest),
      .holds_b = blocking.hold_b != 0,
      .a_type = nest.arithmetic.a,
      .b_type = nest.arithmetic.b};
  for (const Axis& axis : nest.batch) tiling.batches *= axis.extent;
  tiling.tile_rows = std::min(blocking.tile_rows, tiling.rows.block_size());
  tiling.column_block =
      round_up(even_block(nest.column.extent, blocking.columns, tiling.panel), tiling.panel);
  tiling.column_blocks = ceil_div(nest.column.extent, tiling.column_block);
  tiling.holds_b |= tiling.column_block == tiling.panel;
  tiling.splits = std::min(blocking.splits, tiling.depth.blocks());
  if (nest.empty_sum()) return tiling;

  if (slides(nest, tiling)) tiling.sliding_steps = nest.inner().extent;
  tiling.stages_a = blocking.stage_a != 0 || !reads_a_in_place(nest);
  const bool never_packed =
      nest.pattern == Pattern::along_depth && nest.recipe().lane == Lane::s16_pairs;
  tiling.packs_b = !never_packed && (blocking.pack_b != 0 || !reads_b_in_place(nest));
  tiling.prepacks_b = tiling.packs_b && nest.b.constant && (!nest.b.dequantisation || quantised);
  tiling.quantised = quantised;
  if (!tiling.stages_a) tiling.a_type = nest.a.type;
  tiling.b_type = tiling.packs_b ? packed_b_type(nest, blocking.narrow_b != 0) : nest.b.type;
  const Variant* const variant = blocking.variant != 0 ? nest.variant() : nullptr;
  if (variant != nullptr && tiling.b_type == DataType::s32 && tiling.panel == variant->panel &&
      tiling.tile_rows <= variant->most_rows && nest.inner().extent % kDepthUnit == 0)
    tiling.variant = variant;
  return tiling;
}

}  // namespace assay::optimized
