// Finds the prices under which counts of events best explain measured times.
#pragma once

#include <span>
#include <vector>

#include "optimized/cpu/model/prices.h"

namespace assay::fitting {

struct Sample {
  optimized::Events events;
  double seconds = 0;
};

using LayerSamples = std::vector<Sample>;  // Several schedules of one layer.

// The clock is not known, and a common factor changes no choice, so prices keep the prior's scale.
// All stay above 0, and one that the samples say little of stays near the prior's.
optimized::Prices fit_prices(std::span<const LayerSamples> layers, const optimized::Prices& prior);

// That common factor.
double seconds_per_cycle(std::span<const LayerSamples> layers, const optimized::Prices& prices);

double median(std::vector<double> values);

}  // namespace assay::fitting
