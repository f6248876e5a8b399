// The unknowns are the logarithms of the prices over the prior's, and a residual is the logarithm
// of a modelled time over the measured one. Gauss-Newton steps minimise Huber's loss plus a ridge.
#include "harness/fitting/regression.h"

#include <algorithm>
#include <cmath>

namespace assay::fitting {
namespace {

using optimized::kEventKinds;
using optimized::Prices;
using Vector = std::array<double, kEventKinds>;

constexpr int kSteps = 40, kSweeps = 200;
constexpr double kLongestStep = 0.5;
constexpr double kOutlier = 0.08;  // A larger residual counts as its size, and not as its square.
constexpr double kRidge = 0.03;

// What a layer's schedules share changes no choice among them, so most of it is taken off.
constexpr double kSharedWeight = 0.3;

struct Residual {
  double value = 0;
  Vector slopes{};  // Each is that event's share of the cycles.

  void add(const Residual& other, double times) {
    value += times * other.value;
    for (std::size_t i = 0; i < kEventKinds; ++i) slopes[i] += times * other.slopes[i];
  }
};

void take_off_mean(std::span<Residual> residuals, double share) {
  Residual mean;
  for (const Residual& one : residuals) mean.add(one, 1 / static_cast<double>(residuals.size()));
  for (Residual& one : residuals) one.add(mean, -share);
}

std::vector<Residual> residuals_of(std::span<const LayerSamples> layers, const Prices& prices) {
  std::vector<Residual> all;
  for (const LayerSamples& layer : layers) {
    for (const Sample& sample : layer) {
      const double cycles = cost_of(sample.events, prices).cycles;
      Residual& residual = all.emplace_back(Residual{std::log(cycles / sample.seconds)});
      for (std::size_t i = 0; i < kEventKinds; ++i)
        residual.slopes[i] = sample.events.values[i] * prices.values[i] / cycles;
    }
  }
  take_off_mean(all, 1);
  std::size_t first = 0;
  for (const LayerSamples& layer : layers) {
    take_off_mean(std::span(all).subspan(first, layer.size()), 1 - kSharedWeight);
    first += layer.size();
  }
  return all;
}

// The normal equations are positive definite, so Gauss-Seidel sweeps converge.
Vector step_from(const Vector& logarithms, const std::vector<Residual>& residuals) {
  std::vector<Vector> matrix(kEventKinds);
  Vector right{}, step{};
  for (std::size_t i = 0; i < kEventKinds; ++i) {
    matrix[i][i] = kRidge;
    right[i] = -kRidge * logarithms[i];
  }
  for (const auto& [value, slopes] : residuals) {
    const double weight = kOutlier / std::max(std::abs(value), kOutlier);
    for (std::size_t i = 0; i < kEventKinds; ++i) {
      right[i] -= weight * slopes[i] * value;
      for (std::size_t j = 0; j < kEventKinds; ++j) matrix[i][j] += weight * slopes[i] * slopes[j];
    }
  }
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t i = 0; i < kEventKinds; ++i) {
      double rest = right[i];
      for (std::size_t j = 0; j < kEventKinds; ++j) rest -= matrix[i][j] * step[j];
      step[i] += rest / matrix[i][i];
    }
  }
  return step;
}

}  // namespace

Prices fit_prices(std::span<const LayerSamples> layers, const Prices& prior) {
  Prices prices = prior;
  Vector logarithms{};
  for (int round = 0; round < kSteps; ++round) {
    const Vector step = step_from(logarithms, residuals_of(layers, prices));
    for (std::size_t i = 0; i < kEventKinds; ++i) {
      logarithms[i] += std::clamp(step[i], -kLongestStep, kLongestStep) / 2;
      prices.values[i] = prior.values[i] * std::exp(logarithms[i]);
    }
  }
  return prices;
}

double seconds_per_cycle(std::span<const LayerSamples> layers, const Prices& prices) {
  std::vector<double> ratios;
  for (const LayerSamples& layer : layers) {
    for (const Sample& sample : layer)
      ratios.push_back(sample.seconds / cost_of(sample.events, prices).cycles);
  }
  return median(std::move(ratios));
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace assay::fitting
