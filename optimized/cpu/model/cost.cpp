#include "optimized/cpu/model/cost.h"

#include <cmath>

namespace assay::optimized {

Cost cost_of(const Events& events, const Machine& machine) {
  return cost_of(events, machine.prices != nullptr ? *machine.prices : built_in_prices());
}

Cost fork_cost(const Machine& machine) {
  Events events;
  events[Event::fork] = 1;
  return cost_of(events, machine);
}

Cost overlapped(const Cost& x, const Cost& y) {
  const double cycles = std::hypot(x.cycles, y.cycles);
  return cycles > 0 ? x * (x.cycles / cycles) + y * (y.cycles / cycles) : x + y;
}

// Cores are never quite equal, so the last task ends a little late as well.
Cost parallel_cost(const Cost& total, Index tasks, const Cost& longest, const Machine& machine) {
  constexpr double kLateness = 0.05;
  if (machine.threads <= 1 || tasks <= 1) return total;
  const Cost rounds = total * (real(ceil_div(tasks, machine.threads)) / real(tasks));
  return fork_cost(machine) + (rounds.cycles > longest.cycles ? rounds : longest) +
         longest * kLateness;
}

double epilogue_cycles(const Epilogue& epilogue) {
  return 0.5 * real(std::ssize(epilogue.steps)) + (size_of(epilogue.out.type) == 4 ? 1 : 2);
}

}  // namespace assay::optimized
