#include "reports/summaries/statistics.h"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

double middle(const std::vector<double>& sorted) {
  return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
}

// The number of samples below the true median is binomial, so the sample of rank r (from 0) lies
// above it with probability P(that number <= r). This is the highest rank that risks 2.5% at most.
std::size_t lower_rank(std::size_t count) {
  double log_term = -static_cast<double>(count) * std::log(2.0);
  double risk = std::exp(log_term);
  for (std::size_t rank = 0;; ++rank) {
    log_term += std::log(static_cast<double>(count - rank) / static_cast<double>(rank + 1));
    risk += std::exp(log_term);
    if (risk > 0.025) return rank;
  }
}

}  // namespace

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return middle(samples);
}

Estimate estimate_median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const double centre = middle(samples);
  const std::size_t rank = lower_rank(samples.size());
  return {.median = centre, .low = samples[rank], .high = samples[samples.size() - 1 - rank]};
}

Estimate estimate_ratio(const std::vector<double>& over, const std::vector<double>& under) {
  std::vector<double> ratios;
  for (std::size_t round = 0; round < std::min(over.size(), under.size()); ++round) {
    ratios.push_back(over[round] / under[round]);
  }
  return estimate_median(std::move(ratios));
}

}  // namespace assay
