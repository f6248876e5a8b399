// Winograd's algorithm for dense 3x3 windows: exact for integers, and for floats under `math:
// fast`.
#include <algorithm>
#include <cmath>

#include "optimized/cpu/algorithms/algorithm.h"
#include "optimized/cpu/algorithms/winograd/plan.h"

namespace assay::optimized {
namespace {

constexpr std::string_view kName = "winograd";
constexpr std::size_t kMostCandidates = 16;

Cost estimate(const Nest& nest, const WinogradShape& shape, const Epilogue& epilogue,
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
  const double panels = real(tiling.column_block / tiling.panel);
  const double cycles = points * tiles * panels * real(shape.steps) *
                        step_cycles(nest.recipe(), patches / tiles, across);
  const bool fused = nest.recipe().accumulates;
  Events multiply;
  multiply[fused ? Event::fused_cycle : Event::integer_cycle] = cycles;
  multiply[fused ? Event::point_fused_cycle : Event::point_integer_cycle] = cycles;
  multiply[Event::point_tile] = points * tiles * (1 + panels);

  // Filters come from the shared cache or from memory, and the rest spills there if it is large.
  const double boxes = real(tiling.depth.blocks()), filter_bytes = real(shape.filter_box_bytes);
  Events fetch;
  fetch[Event::filter_byte] = filter_bytes;
  if (filter_bytes * boxes * real(tiling.column_blocks) > real(kL2sInLastCache * machine.l2_bytes))
    fetch[Event::far_filter_byte] = filter_bytes;
  const double spilled =
      std::min(1.0, points * real(shape.input_point_pitch + shape.sums_point_pitch) /
                        real(machine.l2_bytes));

  // Tasks that differ only in their columns share the transformed inputs.
  const double share =
      1 / real(std::clamp<Index>(tiling.tasks() / machine.threads, 1, tiling.column_blocks));
  const double input_vectors = real(shape.input_bytes) / (4 * kTransformLanes);
  const double transformed = patches * points * (share * input_vectors + vectors);
  Events transforms;
  transforms[Event::input_point] = patches * points * share;
  transforms[Event::output_point] = patches * points;
  transforms[Event::patch_vector] = transformed + outputs * input_vectors * share;
  transforms[Event::spilled_vector] =
      spilled * (2 * transformed + patches * points * input_vectors);
  if (tiling.stages_a) transforms[Event::copied_vector] = outputs * input_vectors * share;

  Events finish;
  finish[Event::pass] = 2;  // One to multiply, and one to finish.
  finish[Event::finished_row] = outputs;
  finish[Event::finished_vector] = outputs * vectors;
  finish[Event::epilogue_cycle] = outputs * vectors * epilogue_cycles(epilogue);
  if (nest.finishes_along_rows())
    finish[Event::transposed_output] = outputs * real(tiling.column_block);

  const Cost box = overlapped(cost_of(multiply, machine), cost_of(fetch, machine)) +
                   cost_of(transforms, machine);
  const Cost task = box * boxes + cost_of(finish, machine);
  return parallel_cost(task * real(tiling.tasks()), tiling.tasks(),
                       task * (real(shape.patches) / patches), machine);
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
          priced.emplace_back(estimate(*nest, *shape, stage.epilogue, machine).cycles, choice);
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

WinogradShape shape_of(const Nest& nest, const Schedule& schedule) {
  const auto shape = winograd_shape(
      nest, {schedule.choice("size", 2, 4), schedule.choice("tile_rows", 1, kMaxTileRows),
             schedule.choice("tile_columns", 1, 256), schedule.choice("patches", 1, 1024),
             schedule.choice("columns", 1, 4096)});
  if (!shape) throw ScheduleError("its size, tiles or blocks are too large");
  return *shape;
}

std::unique_ptr<Plan> build(const Stage& stage, const Machine& machine, const Schedule& schedule) {
  const Nest nest = *winograd_nest(stage, machine.isa);
  return make_winograd_plan(nest, shape_of(nest, schedule), stage.epilogue, machine);
}

Cost cost(const Stage& stage, const Machine& machine, const Schedule& schedule) {
  const Nest nest = *winograd_nest(stage, machine.isa);
  return estimate(nest, shape_of(nest, schedule), stage.epilogue, machine);
}

}  // namespace

const Algorithm kWinograd{kName, true, propose, build, cost};

}  // namespace assay::optimized
