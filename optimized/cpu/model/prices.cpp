#include "optimized/cpu/model/prices.h"

#include <string_view>

namespace assay::optimized {
namespace {

struct Price {
  Event event;
  std::string_view name;
  double cycles;
};

// For an AMD Zen 3. Those of the blocked algorithms are fitted to the times of some 23,000 random
// blockings of 490 random layers. Contention was too rare there to fit, and is set; so are the
// prices that only another algorithm or a wider ISA has.
constexpr Price kBuiltIn[] = {
    {Event::fused_cycle, "fused_cycle", 0.967},
    {Event::integer_cycle, "integer_cycle", 1.17},
    {Event::variant_cycle, "variant_cycle", 1.1},
    {Event::narrow_cycle, "narrow_cycle", 0.967},
    {Event::matrix_cycle, "matrix_cycle", 0.967},
    {Event::matrix_drain, "matrix_drain", 200},
    {Event::step, "step", 0.0696},
    {Event::shared_load, "shared_load", 0.00494},
    {Event::grouped_load, "grouped_load", 0.292},
    {Event::widening, "widening", 0.0853},
    {Event::tile, "tile", 9.4},
    {Event::tile_row, "tile_row", 0.839},
    {Event::looped_segment, "looped_segment", 1.06},
    {Event::single_step, "single_step", 0.123},
    {Event::fixed_segment, "fixed_segment", 0.83},
    {Event::lane_sum, "lane_sum", 1.12},
    {Event::call, "call", 13.1},
    {Event::l2_a_byte, "l2_a_byte", 0.00469},
    {Event::l2_b_byte, "l2_b_byte", 0.00198},
    {Event::strided_a_line, "strided_a_line", 0.409},
    {Event::strided_b_line, "strided_b_line", 0.117},
    {Event::aliased_line, "aliased_line", 0.393},
    {Event::partial_sum, "partial_sum", 1.16},
    {Event::l3_byte, "l3_byte", 0.0116},
    {Event::demand_miss_byte, "demand_miss_byte", 0.00624},
    {Event::memory_byte, "memory_byte", 0.0611},
    {Event::bandwidth_bound_byte, "bandwidth_bound_byte", 0.00687},
    {Event::spilled_byte, "spilled_byte", 0.00275},
    {Event::spilled_sum, "spilled_sum", 0.0338},
    {Event::interleaved_run, "interleaved_run", 8.41},
    {Event::unprefetched_line, "unprefetched_line", 0.371},
    {Event::output_run, "output_run", 0.72},
    {Event::contended_run, "contended_run", 100},
    {Event::copied_vector, "copied_vector", 2.13},
    {Event::transposed_vector, "transposed_vector", 2.64},
    {Event::gathered_element, "gathered_element", 1.61},
    {Event::copy_call, "copy_call", 13.5},
    {Event::epilogue_cycle, "epilogue_cycle", 0.881},
    {Event::transposed_output, "transposed_output", 0.774},
    {Event::split_output, "split_output", 0.543},
    {Event::finished_row, "finished_row", 8},
    {Event::finished_vector, "finished_vector", 1.2},
    {Event::point_fused_cycle, "point_fused_cycle", 0.083},
    {Event::point_integer_cycle, "point_integer_cycle", 0.13},
    {Event::point_tile, "point_tile", 20},
    {Event::filter_byte, "filter_byte", 0.08},
    {Event::far_filter_byte, "far_filter_byte", 0.17},
    {Event::input_point, "input_point", 3},
    {Event::output_point, "output_point", 1},
    {Event::patch_vector, "patch_vector", 2},
    {Event::spilled_vector, "spilled_vector", 1},
    {Event::nibble_byte_step, "nibble_byte_step", 0.12},
    {Event::nibble_float_step, "nibble_float_step", 0.45},
    {Event::nibble_byte_product, "nibble_byte_product", 0.2},
    {Event::nibble_float_product, "nibble_float_product", 0.52},
    {Event::chunked_term, "chunked_term", 1.2},
    {Event::streamed_byte, "streamed_byte", 0.02},
    {Event::pass, "pass", 444},
    {Event::table_entry, "table_entry", 0.937},
    {Event::fork, "fork", 4000},
};

constexpr bool has_every_event_in_order() {
  for (std::size_t i = 0; i < std::size(kBuiltIn); ++i) {
    if (kBuiltIn[i].event != static_cast<Event>(i)) return false;
  }
  return std::size(kBuiltIn) == kEventKinds;
}
static_assert(has_every_event_in_order());

}  // namespace

const Prices& built_in_prices() {
  static constexpr Prices kPrices = [] {
    Prices prices;
    for (const Price& price : kBuiltIn) prices[price.event] = price.cycles;
    return prices;
  }();
  return kPrices;
}

std::map<std::string, double> by_name(const Prices& prices) {
  std::map<std::string, double> named;
  for (std::size_t i = 0; i < kEventKinds; ++i) named.emplace(kBuiltIn[i].name, prices.values[i]);
  return named;
}

Prices prices_from(const std::map<std::string, double>& named) {
  Prices prices = built_in_prices();
  for (const Price& price : kBuiltIn) {
    if (const auto found = named.find(std::string(price.name)); found != named.end())
      prices[price.event] = found->second;
  }
  return prices;
}

// In four chains, since a search does this thousands of times.
Cost cost_of(const Events& events, const Prices& prices) {
  std::array<double, 4> sums{};
#pragma GCC unroll 64
  for (std::size_t i = 0; i < kEventKinds; ++i) sums[i % 4] += events.values[i] * prices.values[i];
  return {events, (sums[0] + sums[1]) + (sums[2] + sums[3])};
}

}  // namespace assay::optimized
