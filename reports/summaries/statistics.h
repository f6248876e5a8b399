// Summaries of timings. They go by rank, since timings have a floor and a long tail, and no mean
// or standard deviation describes that.
#pragma once

#include <vector>

namespace assay {

struct Estimate {
  double median = 0;
  double low = 0, high = 0;

  // Half the interval, as a share of the median.
  double spread() const { return median > 0 ? (high - low) / (2 * median) : 0; }
};

// The samples are not empty.
double median(std::vector<double> samples);

// The interval is the narrowest pair of ranks that holds the true median with 95% confidence. Under
// six samples no pair does, and it is their whole range.
Estimate estimate_median(std::vector<double> samples);

// Of over[i] / under[i]. Samples of one round share the machine's mood, which cancels.
Estimate estimate_ratio(const std::vector<double>& over, const std::vector<double>& under);

}  // namespace assay
