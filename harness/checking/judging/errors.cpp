#include "harness/checking/judging/errors.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "harness/checking/finding.h"

namespace assay::checking {
namespace {

// sum of weight * (went up - fraction), which has a mean of 0 for any weights that do not depend on
// the draws.
struct RoundingBias {
  const char* symptom;
  double total = 0, squares = 0, allowance = 0;

  void add(double weight, double surprise, double doubt) {
    total += weight * surprise;
    squares += weight * weight;
    allowance += std::abs(weight) * doubt;
  }

  // By Hoeffding's inequality, independent draws get this far once in 10^12 times.
  bool is_significant() const { return std::abs(total) > allowance + 3.8 * std::sqrt(squares); }
};

}  // namespace

Errors::Errors(const TensorBuffer& output, const Answer& answer, const reference::Store& store)
    : spec_(output.spec()), expected_(answer.expected), store_(store) {
  const reference::Decoder value_of(spec_.type);
  for (const Index position : answer.positions) got_.push_back(value_of(output.code_at(position)));
}

Headroom Errors::headroom() const {
  Headroom headroom{};
  double errors = 0, values = 0;
  for (std::size_t i = 0; i < got_.size(); ++i) {
    const reference::Expected& expected = expected_[i];
    if (expected.allowed.is_anything()) continue;
    const bool admitted = expected.allowed.admits(got_[i]);
    if (!std::isfinite(got_[i]) || !std::isfinite(expected.value)) {
      if (!admitted) headroom.bound_used = headroom.max_ulps = errors = reference::kInfinity;
      continue;
    }
    const double behind = store_.error_behind(expected, got_[i]);
    double used = behind > 0 ? behind / expected.slack : 0;
    if (admitted) used = std::min(used, 1.0);
    if (!admitted && !(used > 1)) used = reference::kInfinity;
    headroom.bound_used = std::max(headroom.bound_used, used);

    const double target = std::clamp(expected.exact, lowest(spec_.type), highest(spec_.type));
    const double error = std::abs(got_[i] - target);
    headroom.max_ulps = std::max(headroom.max_ulps, error / reference::spacing(spec_.type, target));
    errors += error * error;
    values += target * target;
  }
  headroom.relative_rms = errors > 0 ? std::sqrt(errors / values) : 0;
  return headroom;
}

void Errors::require_likely() const {
  constexpr Index kOneIn = 20, kFewest = 4;
  Index unlikely = 0;
  for (std::size_t i = 0; i < got_.size(); ++i) {
    unlikely += store_.error_behind(expected_[i], got_[i]) > expected_[i].likely_slack ? 1 : 0;
  }
  if (unlikely < std::max(kFewest, std::ssize(got_) / kOneIn)) return;
  throw Finding(
      "data",
      fmt::format("the errors of {} are too large together, though each is within its interval: "
                  "{} of {} are further off than a right sum is likely to be",
                  spec_.name, unlikely, got_.size()));
}

void Errors::require_unbiased_rounding() const {
  // Hardware draws only a few random bits.
  constexpr double kCoarseDraws = 1.0 / 128;
  if (!is_float(spec_.type)) return;
  std::array<RoundingBias, 3> biases = {
      {{"favours one direction"},
       {"favours the neighbour nearer zero, or the other"},
       {"does not follow the fraction, as where it rounds to nearest or tosses a coin"}}};
  Index count = 0;
  for (std::size_t i = 0; i < got_.size(); ++i) {
    const double exact = expected_[i].exact;
    const double below = round_to(spec_.type, exact, RoundTo::down),
                 above = round_to(spec_.type, exact, RoundTo::up);
    const double step = above - below, doubt = expected_[i].slack / step;
    if (!std::isfinite(step) || !(doubt < 0.125) || (got_[i] != below && got_[i] != above))
      continue;
    const double fraction = (exact - below) / step,
                 surprise = (got_[i] == above ? 1 : 0) - fraction;
    biases[0].add(1, surprise, doubt + kCoarseDraws);
    biases[1].add(std::copysign(1.0, exact), surprise, doubt + kCoarseDraws);
    biases[2].add(fraction - 0.5, surprise, doubt + kCoarseDraws);
    ++count;
  }
  for (const RoundingBias& bias : biases) {
    if (!bias.is_significant()) continue;
    throw Finding("rounding",
                  fmt::format("the rounding of {} should be stochastic, but over {} elements it {}",
                              spec_.name, count, bias.symptom));
  }
}

}  // namespace assay::checking
