#include "reports/comparing/time_change.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <optional>

#include "reports/summaries/statistics.h"

namespace assay {
namespace {

constexpr double kRisk = 0.05;
constexpr double kMostFreedom = 60;    // Past this, Student's distribution hardly changes.
constexpr double kLeastError = 0.002;  // Equal samples show a coarse clock, not certainty.
constexpr double kFreedomToMeasureNoise = 4;
constexpr std::size_t kFewestRepetitions = 5, kFewestLayers = 5;

// The more that a machine's speed varies within a run, the more it varies between runs. This share
// of the first is about what a busy virtual machine showed.
constexpr double kScatterOfARun = 0.5;

// Layers do not all suffer alike from a slow machine, and a process's luck may outlast a run.
constexpr double kUnevenShare = 0.3, kLeastOwnError = 0.03;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double square(double number) { return number * number; }

double mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double squared_deviations(const std::vector<double>& values) {
  const double centre = mean(values);
  double sum = 0;
  for (const double value : values) sum += square(value - centre);
  return sum;
}

// The standard deviation of a normal sample, from its quartiles, so that a few outliers do not
// count.
double robust_deviation(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::size_t quarter = values.size() / 4;
  return (values[values.size() - 1 - quarter] - values[quarter]) / 1.35;
}

// The mean of the middle three fifths, with Tukey and McLaughlin's error: one spoilt repetition
// neither moves the estimate nor widens its interval.
Shift trimmed_mean(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const std::ptrdiff_t cut = std::ssize(values) / 5;
  const std::vector<double> middle(values.begin() + cut, values.end() - cut);
  const auto kept = static_cast<double>(middle.size());
  if (kept < 2) return {mean(middle), kInfinity, 1};
  for (double& value : values) value = std::clamp(value, middle.front(), middle.back());
  return {mean(middle), std::sqrt(squared_deviations(values) / (kept * (kept - 1))), kept - 1};
}

// A run may spend all its rounds in a state that another met in only a few, so this does not shrink
// with their number.
double scatter(const Timing& timing) {
  std::vector<double> sorted = timing.samples_s;
  std::sort(sorted.begin(), sorted.end());
  const std::size_t sixth = sorted.size() / 6;  // A normal sample's standard deviation lies here.
  return std::log(sorted[sorted.size() - 1 - sixth] / sorted[sixth]) / 2;
}

// The logarithm of a run's time, with the error that its repetitions show.
std::optional<Shift> from_repetitions(const Timing& timing) {
  if (timing.repetitions.size() < kFewestRepetitions) return std::nullopt;
  std::vector<double> logarithms;
  auto sample = timing.samples_s.begin();
  for (const Index rounds : timing.repetitions) {
    logarithms.push_back(std::log(median({sample, sample + rounds})));
    sample += rounds;
  }
  Shift time = trimmed_mean(logarithms);
  time.scatter = time.error * std::sqrt(logarithms.size());
  return time;
}

// Waiting for a core stretches a time by a factor that is known only roughly.
double crowding(const Timing& timing) {
  return -std::log(1 - std::clamp(timing.waiting, 0.0, 0.99));
}

// P(|T| < sqrt(freedom) * tan(angle)), which for whole degrees of freedom is a finite series.
double student_mass(double angle, int freedom) {
  const bool odd = freedom % 2 == 1;
  double term = odd ? std::cos(angle) : 1, sum = 0;
  for (int power = odd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term;
    term *= square(std::cos(angle)) * (power + 1) / (power + 2);
  }
  return odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

}  // namespace

std::string_view name(Pace pace) {
  constexpr std::array<std::string_view, 4> kNames = {"faster", "slower", "same", "inconclusive"};
  return kNames.at(static_cast<std::size_t>(pace));
}

Shift interleaved_shift(const Timing& before, const Timing& after) {
  if (before.repetitions != after.repetitions || before.repetitions.empty()) {
    return {std::log(after.median_s / before.median_s), kInfinity, 1};
  }
  std::vector<double> repetitions;
  std::size_t round = 0;
  for (const Index rounds : before.repetitions) {
    std::vector<double> ratios;
    for (; std::ssize(ratios) < rounds; ++round) {
      ratios.push_back(std::log(after.samples_s.at(round) / before.samples_s.at(round)));
    }
    repetitions.push_back(median(std::move(ratios)));
  }
  return trimmed_mean(std::move(repetitions));
}

Shift separate_shift(const std::vector<const Timing*>& before,
                     const std::vector<const Timing*>& after, double noise) {
  double log_ratio = 0, deviations = 0, assumed = 0, shares = 0, own = 0, scatters = 0;
  for (const auto* side : {&before, &after}) {
    const auto runs = static_cast<double>(side->size());
    std::vector<double> logarithms;
    for (const Timing* timing : *side) {
      const std::optional<Shift> time = from_repetitions(*timing);
      logarithms.push_back(time ? time->log_ratio : std::log(timing->median_s));
      const double seen =
          time ? std::hypot(time->error, kScatterOfARun * time->scatter) : scatter(*timing);
      assumed += (square(noise) + square(seen) + square(crowding(*timing))) / square(runs);
      own += time ? square(time->error / runs) : kInfinity;
      if (time) scatters += time->scatter / (2 * runs);
    }
    log_ratio += side == &after ? mean(logarithms) : -mean(logarithms);
    deviations += squared_deviations(logarithms);
    shares += 1 / runs;
  }
  const auto freedom = static_cast<double>(before.size() + after.size() - 2);
  const double measured = freedom > 0 ? deviations / freedom * shares : 0;
  Shift shift{log_ratio, std::sqrt(std::max(assumed, measured)), kMostFreedom};
  if (freedom >= kFreedomToMeasureNoise) shift = {log_ratio, std::sqrt(measured), freedom};
  if (std::isfinite(own)) {
    shift.own_error = std::hypot(std::sqrt(own), kLeastOwnError);
    shift.scatter = scatters;
  }
  return shift;
}

std::vector<Shift> relative_shifts(const std::vector<Shift>& layers) {
  std::vector<double> ratios, scatters;
  for (const Shift& layer : layers) {
    if (layer.own_error == 0) continue;
    ratios.push_back(layer.log_ratio);
    scatters.push_back(layer.scatter);
  }
  std::vector<Shift> shifts(layers.size(), {0, kInfinity, 1});
  if (ratios.size() < kFewestLayers) return shifts;

  // That the others became faster may be the build's doing. Only so much is put down to the
  // machine.
  const double shared = std::max(median(ratios), -kScatterOfARun * median(scatters));
  const double uneven = std::max(kUnevenShare * std::abs(shared), robust_deviation(ratios));
  const double widening = std::sqrt(1 + std::numbers::pi / 2 / static_cast<double>(ratios.size()));
  for (std::size_t at = 0; at < layers.size(); ++at) {
    if (layers[at].own_error == 0) continue;
    shifts[at] = {layers[at].log_ratio - shared,
                  std::hypot(widening * layers[at].own_error, uneven), kMostFreedom};
  }
  return shifts;
}

Shift total_shift(const std::vector<Shift>& parts, const std::vector<double>& weights,
                  bool independent) {
  double before = 0, after = 0, errors = 0, variance = 0, doubt = 0, least_freedom = kMostFreedom;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (weights[at] <= 0) continue;
    const double time = weights[at] * std::exp(parts[at].log_ratio);
    before += weights[at];
    after += time;
    errors += time * parts[at].error;
    variance += square(time * parts[at].error);
    doubt += square(square(time * parts[at].error)) / parts[at].freedom;
    least_freedom = std::min(least_freedom, parts[at].freedom);
  }
  if (before == 0) return {0, kInfinity, 1};
  const double log_ratio = std::log(after / before);
  if (!independent || !std::isnormal(doubt)) return {log_ratio, errors / after, least_freedom};
  return {log_ratio, std::sqrt(variance) / after, square(variance) / doubt};  // Satterthwaite.
}

TimeChange judge(const Shift& shift, Index comparisons, double threshold) {
  const double margin = std::max(shift.error, kLeastError) *
                        student_quantile(kRisk / static_cast<double>(comparisons), shift.freedom);
  TimeChange change{.ratio = std::exp(shift.log_ratio),
                    .low = std::exp(shift.log_ratio - margin),
                    .high = std::exp(shift.log_ratio + margin),
                    .error = shift.error};
  const double limit = 1 + threshold;
  if (change.low > 1 && change.ratio > limit) {
    change.pace = Pace::slower;
  } else if (change.high < 1 && change.ratio < 1 / limit) {
    change.pace = Pace::faster;
  } else if (change.low >= 1 / limit && change.high <= limit) {
    change.pace = Pace::same;
  }
  return change;
}

double student_quantile(double probability, double freedom) {
  const auto whole = static_cast<int>(std::clamp(freedom, 1.0, kMostFreedom));
  double low = 0, high = std::numbers::pi / 2;
  for (int step = 0; step < 40; ++step) {
    const double angle = (low + high) / 2;
    (1 - student_mass(angle, whole) > probability ? low : high) = angle;
  }
  return std::sqrt(whole) * std::tan(low);
}

}  // namespace assay
