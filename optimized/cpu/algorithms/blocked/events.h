// What a task does, as counts of things that take time. cost.cpp puts a price on each.
#pragma once

#include <array>
#include <cstddef>

#include "optimized/cpu/machine/machine.h"
#include "optimized/cpu/tiling/tiling.h"

namespace assay::optimized {

enum class Event {
  // The microkernel.
  fused_cycle,    // Of the main loop at best: bound by multipliers, loads or latency.
  integer_cycle,  // The same where multiplying and adding are two instructions.
  variant_cycle,  // And for a recipe's variant.
  step,
  shared_load,   // Of A, for all of a row's lanes.
  grouped_load,  // Of A, where lanes have elements of their own.
  widening,      // Of a narrow operand, on loading it.
  tile,
  tile_row,
  looped_segment,
  single_step,  // Left over by the unrolled loop.
  fixed_segment,
  lane_sum,  // Of one accumulator, along depth.
  call,
  setup,  // Of a matrix unit, in each call.
  // Between L2 and L1.
  l2_a_byte,
  l2_b_byte,
  strided_a_line,
  strided_b_line,
  aliased_line,  // Strided so that it shares few sets of L1 with its neighbours.
  partial_sum,   // A vector stored and loaded again between passes.
  // From beyond L2.
  l3_byte,
  demand_miss_byte,      // Such a byte that no stream prefetches.
  memory_byte,           // And that comes from a tensor too large for any cache.
  bandwidth_bound_byte,  // Needed faster than the outer caches can deliver.
  spilled_byte,          // Read again, after a block too large for L2 pushed it out.
  spilled_sum,
  interleaved_run,    // One group's channels, among those of groups that other tasks take.
  unprefetched_line,  // Met by a kernel that strides through a tensor in place.
  output_run,         // The start of a short run of addresses.
  contended_run,      // Of the output, next to another thread's: their prefetchers steal from each
                      // other.
  // Copies.
  copied_vector,
  transposed_vector,
  gathered_element,
  copy_call,
  // The epilogue.
  epilogue_cycle,
  transposed_output,
  split_output,
  // Bookkeeping.
  pass,
  table_entry,
  kinds
};

struct Events {
  std::array<double, static_cast<std::size_t>(Event::kinds)> counts{};

  double& operator[](Event event) { return counts[static_cast<std::size_t>(event)]; }
};

// For the average task.
Events count_events(const Nest& nest, const Tiling& tiling, const Epilogue& epilogue,
                    const Machine& machine);

// Cycles to apply the epilogue to one vector and store it.
double epilogue_cycles(const Epilogue& epilogue);

inline double real(Index number) { return static_cast<double>(number); }

}  // namespace assay::optimized
