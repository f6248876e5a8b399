// Winograd's algorithm for dense 3x3 windows: exact for integers, and for floats under `math:
// fast`.
#include <algorithm>
#include <cmath>

#include "optimized/cpu/algorithms/algorithm.h"
#include "optimized/cpu/algorithms/blocked/cost.h"
#include "optimized/cpu/algorithms/winograd/plan.h"

namespace assay::optimized {
namespace {

constexpr std::string_view kName = "winograd";
constexpr std::size_t kMostCandidates = 16;

double estimate(const Nest& nest, const WinogradShape& shape, const Epilogue& epilogue,
                const Machine& machine) {
  const Tiling& tiling = shape.tiling;
  double outputs = 1, patches = 1;  // In one task, on average.
  for (const Axis& axis : nest.rows) {
    outputs *= real(axis.extent);
    patches *= real(ceil_div(axis.extent, axis.windowed() ? shape.transform->outputs : 1));
  }
  outputs /= real(tiling.rows.blocks());
  patches /= real(tiling.rows.blocks());
  const double points = real(shape.points), tiles = std::ceil(patches / real(tiling.tile_rows));
  const double vectors = real(tiling.column_block) / kTransformLanes,
               across = real(tiling.panel) / real(nest.lanes());
  const double step = step_cycles(nest.recipe(), patches / tiles, across) *
                      (nest.recipe().accumulates ? 1.05 : 1.3);
  const double multiply =
      points * tiles *
      (20 + real(tiling.column_block / tiling.panel) * (real(shape.steps) * step + 20));

  // Filters come from the shared cache or from memory, and the rest spills there if it is large.
  const double boxes = real(tiling.depth.blocks()), filter_bytes = real(shape.filter_box_bytes);
  const double far =
      filter_bytes * boxes * real(tiling.column_blocks) > 24 * real(machine.l2_bytes) ? 0.25 : 0.08;
  const double spilled =
      std::min(1.0, points * real(shape.input_point_pitch + shape.sums_point_pitch) /
                        real(machine.l2_bytes));
  const double per_vector = 2 + 2 * spilled, input_vectors = real(shape.input_bytes) / 32;
  const Index sharers =
      std::clamp<Index>(tiling.tasks() / machine.threads, 1, tiling.column_blocks);
  const double input = patches * points * (3 + input_vectors * per_vector) +
                       outputs * input_vectors * (tiling.stages_a ? 4 : 2);
  const double output = patches * points * (1 + vectors * per_vector);
  const double finish =
      outputs * (8 + vectors * (epilogue_cycles(epilogue) + (nest.finishes_along_rows() ? 5 : 1)));
  const double task = 1000 + finish +
                      boxes * (std::hypot(multiply, filter_bytes * far) + input / real(sharers) +
                               patches * points * input_vectors * spilled + output);
  return parallel_cycles(task * real(tiling.tasks()), tiling.tasks(),
                         task * real(shape.patches) / patches, machine.threads);
}

std::vector<Candidate> propose(const Stage& stage, const Machine& machine) {
  const auto nest = winograd_nest(stage, machine.isa);
  if (!nest) return {};
  std::vector<std::pair<double, WinogradChoice>> priced;
  const Index widest = accumulators(machine.isa) / 6 * nest->lanes();
  const Index tile_columns =
      even_block(round_up(nest->column.extent, nest->lanes()), widest, nest->lanes());
  Index tile_rows = kMaxTileRows;
  while (!tile_fits({.arithmetic = nest->arithmetic}, tile_rows, tile_columns)) --tile_rows;
  for (const Index size : {2, 4}) {
    for (const Index patches : {6, 12, 18, 24, 36, 48, 64, 96, 128, 196}) {
      for (const Index columns : {16, 32, 64, 128, 256}) {
        const WinogradChoice choice{size, tile_rows, tile_columns, patches, columns};
        if (const auto shape = winograd_shape(*nest, choice))
          priced.emplace_back(estimate(*nest, *shape, stage.epilogue, machine), choice);
      }
    }
  }
  std::stable_sort(priced.begin(), priced.end(),
                   [](const auto& x, const auto& y) { return x.first < y.first; });
  std::vector<Candidate> candidates;
  for (const auto& [cycles, choice] : priced) {
    if (candidates.size() == kMostCandidates) break;
    if (!candidates.empty() && candidates.back().cycles == cycles) continue;  // The same blocks.
    candidates.push_back({{std::string(kName),
                           {{"size", choice.size},
                            {"tile_rows", choice.tile_rows},
                            {"tile_columns", choice.tile_columns},
                            {"patches", choice.patches},
                            {"columns", choice.columns}}},
                          cycles});
  }
  return candidates;
}

std::unique_ptr<Plan> build(const Stage& stage, const Machine& machine, const Schedule& schedule) {
  const Nest nest = *winograd_nest(stage, machine.isa);
  const auto shape = winograd_shape(
      nest, {schedule.choice("size", 2, 4), schedule.choice("tile_rows", 1, kMaxTileRows),
             schedule.choice("tile_columns", 1, 256), schedule.choice("patches", 1, 1024),
             schedule.choice("columns", 1, 4096)});
  if (!shape) throw ScheduleError("its size, tiles or blocks are too large");
  return make_winograd_plan(nest, *shape, stage.epilogue, machine);
}

}  // namespace

const Algorithm kWinograd{kName, true, propose, build};

}  // namespace assay::optimized
