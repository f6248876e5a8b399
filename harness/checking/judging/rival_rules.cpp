#include "harness/checking/judging/rival_rules.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "harness/checking/finding.h"
#include "harness/checking/judging/judge.h"

namespace assay::checking {
namespace {

constexpr Index kMostCompared = 1 << 20;

// About a dozen ulps for f32, and eight for the other float types.
double rms_tolerance(DataType type) {
  if (size_of(type) == 4) return 1.5e-6;
  return is_float(type) ? std::ldexp(8.0, -float_format(type).mantissa_bits) : 8e-3;
}

// An element within its interval counts as no error, so this rule is never charged with, or
// credited for, a false alarm.
void require_small_rms(const TensorBuffer& output, const Answer& answer) {
  const TensorSpec& spec = output.spec();
  double squares = 0, largest = 0;
  for (std::size_t i = 0; i < answer.positions.size(); ++i) {
    const reference::Expected& expected = answer.expected[i];
    const double got = decode(spec.type, output.code_at(answer.positions[i]));
    largest = std::max({largest, std::abs(got), std::abs(expected.value)});
    if (!expected.allowed.admits(got)) squares += (got - expected.value) * (got - expected.value);
  }
  if (squares == 0) return;
  const double error = std::sqrt(squares / static_cast<double>(answer.positions.size())) / largest;
  if (error <= rms_tolerance(spec.type)) return;
  throw Finding("rms",
                fmt::format("the RMS error of {} is {:.3g} of its largest element, above {:.3g}",
                            spec.name, error, rms_tolerance(spec.type)));
}

}  // namespace

Round rival_round(Rule rule, const Signature& specs) {
  return {rule == Rule::rms ? Fill::random : Fill::tiny_integers, Placement::roomy,
          std::min(element_count(specs[kResult].view), kMostCompared)};
}

void apply_rival_rule(Rule rule, const Problem& problem, const TensorBuffer& output,
                      const Answer& answer) {
  if (rule == Rule::rms) return require_small_rms(output, answer);
  require_within(problem, output, answer, "exact");
}

}  // namespace assay::checking
