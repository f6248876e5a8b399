// Refits the cost model's prices to a machine, and tries them on layers that they were not fitted
// to.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "optimized/cpu/planner.h"

namespace assay::fitting {

// The seconds of one call, for each of a layer's schedules.
using Timer = std::function<std::vector<double>(const Problem&, const optimized::Machine&,
                                                std::span<const optimized::Schedule>)>;

// On this CPU, with warm caches and the machine's thread count. No result is checked.
std::vector<double> time_natively(const Problem& problem, const optimized::Machine& machine,
                                  std::span<const optimized::Schedule> schedules);

struct Score {
  double error = 0;     // Of a modelled time, relative to the measured one: the median.
  double slowdown = 1;  // The chosen schedule's time over the fastest's: the geometric mean.
};

struct Refit {
  optimized::Prices prices;
  Index layers = 0, samples = 0;
  Index held_out_layers = 0, held_out_samples = 0;
  Score built_in, fitted;  // On those.

  bool chooses_better() const { return fitted.slowdown < built_in.slowdown; }
};

// `share_spent` is asked after each layer, and 1 or more ends the work. The last part of that
// budget goes to the held-out layers. It may throw.
Refit refit(optimized::Machine machine, std::uint64_t seed, const Timer& timer,
            const std::function<double()>& share_spent);

}  // namespace assay::fitting
