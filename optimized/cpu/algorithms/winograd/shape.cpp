#include "optimized/cpu/algorithms/winograd/shape.h"

#include <cstdlib>

#include "optimized/cpu/packing/staging.h"

namespace assay::optimized {
namespace {

// With fewer, the transforms cost more than they save, and their error has little to average over.
constexpr Index kFewestChannels = 8;
constexpr Index kMostChannels = 4096, kMostBlockBytes = 16 << 20;

Index largest_magnitude(const Factor& factor) {
  return factor.type == DataType::s8 && !factor.zero_point ? 128 : 255;
}

// As many as keep an integer result, with the transform's spare bits, within 32 bits.
Index channels_in_box(const Nest& nest, const WinogradTransform& transform) {
  if (nest.recipe().lane == Lane::f32) return nest.inner().extent;
  const Index largest_sum =
      Index{kWinogradTaps} * kWinogradTaps * largest_magnitude(nest.a) * largest_magnitude(nest.b);
  return ((Index{1} << (31 - transform.spare_bits)) - 1) / largest_sum;
}

}  // namespace

std::optional<Nest> winograd_nest(const Stage& stage, Isa isa) {
  if (!runs_compiled_vectors()) return std::nullopt;  // The transforms are such code.
  if (stage.contractions.size() != 1 || stage.contractions[0].windows.size() != 2)
    return std::nullopt;
  if (!stage.b.constant || (!stage.epilogue.integer_sum && !stage.allows_inexact))
    return std::nullopt;
  if (stage.a.dequantisation || stage.b.dequantisation) return std::nullopt;
  auto nest = arrange(stage, stage.contractions[0], {isa});
  const Index channels = nest->inner().extent;
  if (nest->depth.size() != 3 || nest->rows.size() > 3 || nest->inner().windowed())
    return std::nullopt;
  if (channels < kFewestChannels || channels > kMostChannels) return std::nullopt;
  for (std::size_t i = 0; i < 2; ++i) {
    const NestWindow& window = nest->windows[i];
    const Axis &row = nest->rows[window.row], &taps = nest->depth[window.depth];
    if (window.row != nest->rows.size() - 2 + i || row.step != 1 || row.extent < 2)
      return std::nullopt;
    if (taps.extent != kWinogradTaps || std::abs(taps.step) != 1) return std::nullopt;
  }

  nest->pattern = Pattern::along_depth;
  return nest;
}

std::optional<WinogradShape> winograd_shape(const Nest& nest, const WinogradChoice& choice) {
  const bool integers = nest.recipe().lane == Lane::s16_pairs;
  if (choice.size != 2 && choice.size != 4) return std::nullopt;
  if (!tile_fits({.arithmetic = nest.arithmetic}, choice.tile_rows, choice.tile_columns))
    return std::nullopt;

  WinogradShape shape{choice.size == 2 ? (integers ? &kIntegerWinograd2 : &kFloatWinograd2)
                                       : (integers ? &kIntegerWinograd4 : &kFloatWinograd4)};
  shape.points = Index{shape.transform->inputs} * shape.transform->inputs;
  shape.tiling = make_tiling(
      nest, {.tile_columns = choice.tile_columns,
             .columns = choice.columns,
             .depth = channels_in_box(nest, *shape.transform) * kWinogradTaps * kWinogradTaps,
             .stage_a = nest.inner().extent % kTransformLanes != 0 ? 1 : 0});
  shape.steps = ceil_div(shape.tiling.inner_block(), nest.recipe().depth_per_lane());
  std::vector<Axis> patches = nest.rows;
  for (const NestWindow& window : nest.windows)
    patches[window.row].extent = ceil_div(patches[window.row].extent, choice.size);
  const Grid grid = row_grid(patches, choice.patches, 1);
  shape.patches = grid.block_size();
  shape.tiling.tile_rows = std::min(choice.tile_rows, shape.patches);
  for (std::size_t i = 0; i < grid.rank; ++i) {
    shape.tiling.rows.block[i] =
        std::min(grid.block[i] * (patches[i].windowed() ? choice.size : 1), nest.rows[i].extent);
  }

  shape.input_bytes = round_up(shape.steps, kTransformLanes) * 4;
  shape.input_pitch = spread_pitch(shape.input_bytes);
  shape.input_point_pitch = spread_pitch(shape.patches * shape.input_pitch);
  shape.sums_pitch = shape.tiling.column_block * 4;
  shape.sums_point_pitch = spread_pitch(shape.patches * shape.sums_pitch);
  shape.panel_bytes = shape.steps * choice.tile_columns * 4;
  shape.filter_box_bytes = shape.points * shape.steps * shape.tiling.column_block * 4;
  if (shape.points *
          (shape.input_point_pitch * shape.tiling.depth.blocks() + shape.sums_point_pitch) >
      kMostBlockBytes)
    return std::nullopt;
  return shape;
}

}  // namespace assay::optimized
