// Strassen's algorithm as a choice for the planner.
#include <algorithm>
#include <cmath>

#include "optimized/cpu/algorithms/algorithm.h"
#include "optimized/cpu/algorithms/strassen/plan.h"
#include "optimized/cpu/algorithms/strassen/quarters.h"
#include "optimized/cpu/tiling/streams.h"

namespace assay::optimized {
namespace {

constexpr std::string_view kName = "strassen";
constexpr Index kMostRows = 256, kMostColumns = 1024;

// It counts what the blocked algorithms do, so that the two are priced alike.
Cost estimate(const Nest& nest, const StrassenShape& shape, const Epilogue& epilogue,
              const Machine& machine) {
  const Tiling& tiling = shape.tiling;
  double rows = 1;  // In one task, on average.
  for (const Axis& axis : nest.rows) rows *= real(axis.extent);
  rows /= real(tiling.rows.blocks());
  const double lanes = real(nest.lanes()), half = std::ceil(rows / 2),
               depth = real(nest.inner().extent);
  const double pairs =
      real(ceil_div(nest.column.extent, tiling.panel)) / real(tiling.column_blocks);
  const double products = kStrassenProducts * pairs,
               tiles = std::ceil(half / real(shape.variant->most_rows));
  const double steps = real(shape.steps + 1), across = real(shape.variant->panel) / lanes;
  const double sharers =
      real(std::clamp<Index>(tiling.tasks() / machine.threads, 1, tiling.column_blocks));
  const double a_bytes = kStrassenProducts * half * real(shape.a_pitch),
               b_bytes = products * real(shape.panel_bytes);
  const double all_b_bytes = b_bytes * real(tiling.column_blocks),
               vectors = rows * pairs * real(tiling.panel) / lanes;

  Events events;
  events[Event::variant_cycle] =
      products * tiles * steps * step_cycles(nest.recipe(), half / tiles, across);
  events[Event::step] = products * tiles * steps;
  events[Event::shared_load] = products * half * steps;
  events[Event::tile] = events[Event::looped_segment] = products * tiles;
  events[Event::tile_row] = products * half;
  events[Event::call] = 2 * products;
  events[Event::l2_a_byte] = a_bytes * pairs;
  events[Event::l2_b_byte] =
      b_bytes * std::max(1.0, tiles * overflow(2 * real(shape.panel_bytes), machine.l1_bytes));
  events[Event::l3_byte] =
      b_bytes * overflow(all_b_bytes + a_bytes, machine.l2_bytes) + rows * depth / sharers;
  events[Event::memory_byte] = b_bytes * overflow(all_b_bytes, kL2sInLastCache * machine.l2_bytes);
  events[Event::spilled_byte] = a_bytes * pairs * overflow(1.5 * a_bytes, machine.l2_bytes);
  events[Event::copied_vector] =
      rows * depth / lanes * (nest.inner().stride.a == 1 ? 2.5 : 4) / sharers;
  events[Event::partial_sum] = 2 * vectors;
  events[Event::finished_row] = rows;
  events[Event::finished_vector] = vectors;
  events[Event::epilogue_cycle] = vectors * epilogue_cycles(epilogue);
  if (nest.finishes_along_rows()) events[Event::transposed_output] = vectors * lanes;
  events[Event::pass] = 1;
  const Cost task = cost_of(events, machine);
  return parallel_cost(task * real(tiling.tasks()), tiling.tasks(), task, machine);
}

StrassenShape shape_of(const Nest& nest, const Schedule& schedule) {
  return strassen_shape(nest, schedule.choice("rows", 1, kMostRows),
                        schedule.choice("columns", 1, kMostColumns));
}

std::vector<Candidate> propose(const Stage& stage, const Machine& machine) {
  const std::optional<Nest> nest = strassen_nest(stage, machine.isa);
  if (!nest) return {};
  std::vector<Candidate> candidates;
  for (const Index rows : {16, 24, 32, 48, 64}) {
    for (const Index columns : {64, 128}) {
      const Schedule schedule{std::string(kName), {{"rows", rows}, {"columns", columns}}};
      const double cycles =
          estimate(*nest, shape_of(*nest, schedule), stage.epilogue, machine).cycles;
      if (std::ranges::count(candidates, cycles, &Candidate::cycles) == 0)
        candidates.push_back({schedule, cycles});
    }
  }
  return candidates;
}

std::unique_ptr<Plan> build(const Stage& stage, const Machine& machine, const Schedule& schedule) {
  const Nest nest = *strassen_nest(stage, machine.isa);
  return make_strassen_plan(nest, shape_of(nest, schedule), stage.epilogue, machine);
}

Cost cost(const Stage& stage, const Machine& machine, const Schedule& schedule) {
  const Nest nest = *strassen_nest(stage, machine.isa);
  return estimate(nest, shape_of(nest, schedule), stage.epilogue, machine);
}

}  // namespace

const Algorithm kStrassen{kName, true, propose, build, cost};

}  // namespace assay::optimized
