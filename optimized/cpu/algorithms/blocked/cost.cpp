#include "optimized/cpu/algorithms/blocked/cost.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "optimized/cpu/packing/panels.h"

namespace assay::optimized {
namespace {

constexpr Index kMostStagedBytes = kMaxKernelStride / 32;
constexpr Index kMostPackedBlockBytes = 16 << 20;
constexpr double kForkCycles = 4000;

// The cycles that an event adds, beyond what the core hides behind other work. They are a
// non-negative least-squares fit, held near first estimates, to the times of some 23,000 random
// blockings of 490 random layers on an AMD Zen 3. Contention was too rare there to fit, and is set;
// so is a matrix unit's set-up. Wider ISAs use the same prices.
constexpr std::pair<Event, double> kPrices[] = {
    {Event::fused_cycle, 0.967},     {Event::integer_cycle, 1.17},
    {Event::variant_cycle, 1.1},     {Event::step, 0.0696},
    {Event::shared_load, 0.00494},   {Event::grouped_load, 0.292},
    {Event::widening, 0.0853},       {Event::tile, 9.4},
    {Event::tile_row, 0.839},        {Event::looped_segment, 1.06},
    {Event::single_step, 0.123},     {Event::fixed_segment, 0.83},
    {Event::lane_sum, 1.12},         {Event::call, 13.1},
    {Event::l2_a_byte, 0.00469},     {Event::l2_b_byte, 0.00198},
    {Event::strided_a_line, 0.409},  {Event::strided_b_line, 0.117},
    {Event::aliased_line, 0.393},    {Event::partial_sum, 1.16},
    {Event::l3_byte, 0.0116},        {Event::demand_miss_byte, 0.00624},
    {Event::memory_byte, 0.0611},    {Event::bandwidth_bound_byte, 0.00687},
    {Event::spilled_byte, 0.00275},  {Event::spilled_sum, 0.0338},
    {Event::interleaved_run, 8.41},  {Event::unprefetched_line, 0.371},
    {Event::output_run, 0.72},       {Event::contended_run, 100},
    {Event::copied_vector, 2.13},    {Event::transposed_vector, 2.64},
    {Event::gathered_element, 1.61}, {Event::copy_call, 13.5},
    {Event::epilogue_cycle, 0.881},  {Event::transposed_output, 0.774},
    {Event::split_output, 0.543},    {Event::pass, 444},
    {Event::table_entry, 0.937},     {Event::setup, 200},
};
static_assert(std::size(kPrices) == static_cast<std::size_t>(Event::kinds));

double cycles_of(Events events) {
  double cycles = 0;
  for (const auto& [event, price] : kPrices) cycles += events[event] * price;
  return cycles;
}

// The largest task over the average one.
double unevenness(const Nest& nest, const Tiling& tiling) {
  const Index boxes = tiling.depth.blocks();
  double ratio = real(ceil_div(boxes, tiling.splits) * tiling.splits) / real(boxes) *
                 real(std::min(tiling.column_block, nest.column.extent) * tiling.column_blocks) /
                 real(nest.column.extent);
  for (std::size_t i = 0; i < tiling.rows.rank; ++i) {
    ratio *= real(tiling.rows.block[i] * tiling.rows.blocks_along(i)) / real(tiling.rows.extent[i]);
  }
  return ratio;
}

// However large the batch, a worker's copy of A and its sums stay within a few times its cache.
bool needs_too_much(const Nest& nest, const Tiling& tiling, const Machine& machine) {
  const bool keeps_sums = tiling.depth.blocks() > 1 || nest.finishes_apart();
  return (tiling.stages_a ? footprint_of(nest, tiling).bytes : 0) +
             (keeps_sums ? sums_bytes(tiling.rows.block_size(), tiling.column_block) : 0) >
         3 * machine.l2_bytes;
}

// Parts of sums are kept for the whole output, so only a small one is split.
bool splits_too_much(const Tiling& tiling, const Machine& machine) {
  const Index bytes = tiling.tasks() * sums_bytes(tiling.rows.block_size(), tiling.column_block);
  return tiling.splits > 1 && bytes > 2 * machine.l2_bytes * machine.threads;
}

}  // namespace

bool is_feasible(const Nest& nest, const Blocking& blocking) {
  if (!tile_fits(nest, blocking.tile_rows, blocking.tile_columns)) return false;
  const Tiling tiling = make_tiling(nest, blocking);
  return (!tiling.stages_a || footprint_of(nest, tiling).bytes <= kMostStagedBytes) &&
         packed_box_bytes(nest, tiling) * (tiling.column_block / tiling.panel) <=
             kMostPackedBlockBytes;
}

// Cores are never quite equal, so the last task ends a little late as well.
double parallel_cycles(double total, Index tasks, double longest, int threads) {
  if (threads <= 1 || tasks <= 1) return total;
  const double rounds = real(ceil_div(tasks, threads));
  return kForkCycles + std::max(rounds * total / real(tasks), longest) + 0.05 * longest;
}

double estimate_cycles(std::span<const Nest> nests, const Epilogue& epilogue,
                       const Blocking& blocking, const Machine& machine) {
  constexpr double kNever = std::numeric_limits<double>::infinity();
  double total = 0, longest = 0, reduction = 0;
  Index tasks = 0;
  for (const Nest& nest : nests) {
    if (!is_feasible(nest, blocking)) return kNever;
    const Tiling tiling = make_tiling(nest, blocking);
    if (splits_too_much(tiling, machine) || needs_too_much(nest, tiling, machine)) return kNever;
    const double cycles = cycles_of(count_events(nest, tiling, epilogue, machine));
    total += cycles * real(tiling.tasks());
    longest = std::max(longest, cycles * unevenness(nest, tiling));
    tasks += tiling.tasks();
    if (tiling.splits > 1) reduction = kForkCycles;
  }
  return parallel_cycles(total, tasks, longest, machine.threads) + reduction;
}

}  // namespace assay::optimized
