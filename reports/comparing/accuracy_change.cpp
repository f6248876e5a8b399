#include "reports/comparing/accuracy_change.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "problems/ops/signature.h"
#include "reports/records/naming.h"

namespace assay {
namespace {

constexpr double kLeastFactor = 4;

double unit_roundoff(DataType type) {
  return is_float(type) ? std::ldexp(1, -1 - float_format(type).mantissa_bits) : 1 / highest(type);
}

// The relative RMS error that any right kernel may show. A sum of k terms, one after another in
// f32, is off by about sqrt(k) roundings, and the store adds one of its own. Where the outputs are
// few they may all be near zero, which inflates a relative error: by t with a chance of about
// t^(-n/2), as a ReLU leaves half of the n. That chance is held to one in a million.
double ordinary_error(const Problem& problem) {
  const TensorSpec result = signature(problem).at(kResult);
  const double outputs = std::max(1.0, static_cast<double>(element_count(result.view)));
  const double summing =
      unit_roundoff(DataType::f32) * std::sqrt(work(problem).multiply_adds / outputs);
  return std::max(summing * std::pow(1e6, 2 / outputs), unit_roundoff(result.type));
}

}  // namespace

std::string lost_accuracy(const Record& before, const Record& after) {
  if (!before.headroom || !after.headroom) return "";
  const double was = before.headroom->relative_rms, is = after.headroom->relative_rms;
  if (!(is > kLeastFactor * was) || after.headroom->max_ulps <= 1) return "";
  const std::optional<Problem> problem = known_problem(after.problem);
  if (!problem || is <= kLeastFactor * ordinary_error(*problem)) return "";
  return fmt::format("the relative RMS error rose from {:.1e} to {:.1e}", was, is);
}

}  // namespace assay
