#include "optimized/cpu/algorithms/blocked/cost.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "optimized/cpu/packing/panels.h"

namespace assay::optimized {
namespace {

constexpr Index kMostStagedBytes = kMaxKernelStride / 32;
constexpr Index kMostPackedBlockBytes = 16 << 20;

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

Cost blocking_cost(std::span<const Nest> nests, const Epilogue& epilogue, const Blocking& blocking,
                   const Machine& machine) {
  constexpr Cost kNever{.cycles = std::numeric_limits<double>::infinity()};
  Cost total, longest;
  Index tasks = 0;
  bool reduces = false;
  for (const Nest& nest : nests) {
    if (!is_feasible(nest, blocking)) return kNever;
    const Tiling tiling = make_tiling(nest, blocking);
    if (splits_too_much(tiling, machine) || needs_too_much(nest, tiling, machine)) return kNever;
    const Cost task = cost_of(count_events(nest, tiling, epilogue, machine), machine);
    total = total + task * real(tiling.tasks());
    if (const double ratio = unevenness(nest, tiling); task.cycles * ratio > longest.cycles)
      longest = task * ratio;
    tasks += tiling.tasks();
    reduces |= tiling.splits > 1;
  }
  const Cost cost = parallel_cost(total, tasks, longest, machine);
  return reduces ? cost + fork_cost(machine) : cost;
}

}  // namespace assay::optimized
