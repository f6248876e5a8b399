// The cost model. Every algorithm says what a schedule does as counts of events, and one table has
// the cycles that each adds, beyond what the core hides behind other work. That ranks schedules:
// `assay tune` measures them, and `assay fit` finds the prices of another processor.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>

namespace assay::optimized {

enum class Event {
  // The microkernel.
  fused_cycle,    // Of the main loop at best: bound by multipliers, loads or latency.
  integer_cycle,  // The same where multiplying and adding are two instructions.
  variant_cycle,  // And for a recipe's variant.
  narrow_cycle,   // For dot products of narrow types.
  matrix_cycle,   // For a matrix unit.
  matrix_drain,   // It waits for the ending of each call's last tile.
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
  finished_row,     // By an epilogue apart from the kernel.
  finished_vector,  // Likewise.
  // Winograd's algorithm.
  point_fused_cycle,    // A fused_cycle again, since each point has operands of its own.
  point_integer_cycle,  // Likewise.
  point_tile,
  filter_byte,      // Transformed, and from beyond L2.
  far_filter_byte,  // And from memory.
  input_point,
  output_point,
  patch_vector,    // Read or written by a transform.
  spilled_vector,  // And beyond L2.
  // 4-bit weights. A step is that of one vector.
  nibble_byte_step,  // Unpacked for bytes.
  nibble_float_step,
  nibble_byte_product,  // With one row.
  nibble_float_product,
  chunked_term,   // Of A, copied with its sums.
  streamed_byte,  // Of the weights.
  // Bookkeeping.
  pass,
  table_entry,
  fork,  // Of all threads, with their join.
  kinds
};

inline constexpr std::size_t kEventKinds = static_cast<std::size_t>(Event::kinds);

struct PerEvent {
  std::array<double, kEventKinds> values{};

  constexpr double& operator[](Event event) { return values[static_cast<std::size_t>(event)]; }
  bool operator==(const PerEvent&) const = default;
};

struct Events : PerEvent {};  // Counts.
struct Prices : PerEvent {};  // In cycles.

const Prices& built_in_prices();

// As a tuning database holds them. An event that is not named keeps its built-in price, and a name
// that is no event's is passed over, since another version of the kernels may have written it.
std::map<std::string, double> by_name(const Prices& prices);
Prices prices_from(const std::map<std::string, double>& named);

// Events, with their cycles at some prices.
struct Cost {
  Events events;
  double cycles = 0;
};

Cost cost_of(const Events& events, const Prices& prices);

}  // namespace assay::optimized
