#include "reference/bounds/sum.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reference/bounds/interval.h"

namespace assay::reference {
namespace {

// Measured errors of right kernels reach 1.2 in this unit, and planted faults start near 50.
constexpr double kDeviations = 8;

constexpr std::size_t kRemembered = 64;

double input_error(const Factor& factor, double value) {
  const double error = factor.narrowed_to ? narrowing_error(*factor.narrowed_to, value) : 0;
  const bool may_vanish =
      factor.flushed_in && (is_subnormal(*factor.flushed_in, value) ||
                            is_subnormal(factor.narrowed_to.value_or(DataType::f32), value));
  return may_vanish ? std::max(error, std::abs(value)) : error;
}

}  // namespace

Summer::Summer(const Products& products, const std::array<Factor, 2>& factors, bool finite)
    : products_(products),
      factors_(factors),
      finite_(finite),
      kept_(products.views[2].shape.size()) {
  for (const SharedIndex& index : products.shared) {
    const Pair strides = {products.stride(0, index), products.stride(1, index)};
    if (index.axes[2] != kNoAxis) {
      kept_[static_cast<std::size_t>(index.axes[2])] = strides;
    } else if (index.extent != 1) {
      summed_.push_back({index.extent, strides});
    }
  }
  remembered_.assign(products.windows.size(), {kRemembered, {-1, Loop{}}});
}

// The equation of a window is linear, so its solutions are evenly spaced: the first two and their
// number describe them all.
const Summer::Loop& Summer::meetings(std::size_t window, Index coordinate) {
  auto& [known, loop] = remembered_[window][static_cast<std::size_t>(coordinate) % kRemembered];
  if (known == coordinate) return loop;
  const auto& views = products_.views;
  const std::size_t axis = products_.windows[window].axis;
  Loop found;
  for_each_meeting(
      products_.windows[window], {views[0].shape[axis], views[1].shape[axis], views[2].shape[axis]},
      coordinate, [&](Index first, Index second) {
        const Pair here = {first * views[0].strides[axis], second * views[1].strides[axis]};
        if (found.extent == 0) found.start = here;
        if (found.extent == 1) found.strides = {here[0] - found.start[0], here[1] - found.start[1]};
        ++found.extent;
      });
  known = coordinate;
  return loop = found;
}

template <class Take>
void Summer::walk(std::size_t level, Pair offsets, Take& take) {
  const auto [extent, strides, start] = loops_[level];
  Index first = offsets[0] + start[0], second = offsets[1] + start[1];
  if (level + 1 < loops_.size()) {
    for (Index i = 0; i < extent; ++i) {
      walk(level + 1, {first + i * strides[0], second + i * strides[1]}, take);
    }
    return;
  }
  std::size_t slot = queued_;
  for (Index i = 0; i < extent; ++i, first += strides[0], second += strides[1]) {
    queue_[0][slot] = first;
    queue_[1][slot] = second;
    if (++slot == kBatch) take(std::exchange(slot, 0));
  }
  queued_ = slot;
}

// Calls take(count) each time that the queue holds the offsets of that many more pairs.
template <class Take>
void Summer::read_all(Pair offsets, Take take) {
  if (loops_.empty()) loops_.push_back({1});
  const auto shorter = [](const Loop& a, const Loop& b) { return a.extent < b.extent; };
  std::iter_swap(std::max_element(loops_.begin(), loops_.end(), shorter), loops_.end() - 1);
  walk(0, offsets, take);
  if (queued_ > 0) take(std::exchange(queued_, 0));
}

Index Summer::count_special(std::size_t factor, Pair offsets) {
  Index found = 0;
  read_all(offsets, [&](std::size_t count) {
    double* const values = values_[factor].data();
    factors_[factor].values->read({queue_[factor].data(), count}, values);
    found += std::count_if(values, values + count, [](double x) { return !std::isfinite(x); });
  });
  return found;
}

Sum Summer::sum(const Dims& at, const std::array<double, 2>& zero_points) {
  Pair offsets{};
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    offsets = {offsets[0] + at[axis] * kept_[axis][0], offsets[1] + at[axis] * kept_[axis][1]};
  }
  const std::vector<Window>& windows = products_.windows;
  const std::size_t unpadded = windows.empty() ? 0 : windows[0].unpadded_factor();
  const View& unpadded_view = products_.views[unpadded];
  bool padded = false;
  loops_ = summed_;
  for (std::size_t i = 0; i < windows.size(); ++i) {
    loops_.push_back(meetings(i, at[windows[i].axis]));
    padded |= loops_.back().extent < unpadded_view.shape[windows[i].axis];
  }

  Sum sum;
  read_all(offsets, [&](std::size_t count) {
    factors_[0].values->read({queue_[0].data(), count}, values_[0].data());
    factors_[1].values->read({queue_[1].data(), count}, values_[1].data());
    add(count, zero_points, sum);
  });
  if (finite_ || !padded) return sum;

  // A special value meets padding where the whole window holds more of them than found a partner.
  const Index with_partner = std::isfinite(sum.value) ? 0 : count_special(unpadded, offsets);
  loops_ = summed_;
  for (const Window& window : windows) {
    const Index stride = unpadded_view.strides[window.axis];
    loops_.push_back({unpadded_view.shape[window.axis], {stride, stride}});
  }
  sum.open |= count_special(unpadded, offsets) > with_partner;
  return sum;
}

void Summer::add(std::size_t count, const std::array<double, 2>& zero_points, Sum& sum) const {
  // Products of 8-bit integers, and their sums, are exact in f64.
  const auto& [first, second] = values_;
  double value = 0, magnitude = 0, squares = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const double product = (first[i] - zero_points[0]) * (second[i] - zero_points[1]);
    value += product;
    magnitude += std::abs(product);
    squares += product * product;
  }
  sum.count += static_cast<double>(count);
  sum.value += value;
  sum.magnitude += magnitude;
  sum.squares += squares;

  if (!factors_[0].narrowed_to && !factors_[0].flushed_in) return;
  for (std::size_t i = 0; i < count; ++i) {
    const double a = std::abs(first[i]), b = std::abs(second[i]);
    const double error_a = input_error(factors_[0], a), error_b = input_error(factors_[1], b);
    const double drift = error_a * b + a * error_b + error_a * error_b;
    sum.open |= std::isinf(error_a) || std::isinf(error_b) || std::isinf(a) || std::isinf(b);
    if (!std::isfinite(drift)) continue;
    sum.drift += drift;
    sum.drift_squares += drift * drift;
  }
}

double error_growth(double count, const Assumptions& assumptions) {
  const double by_chance = kDeviations * std::sqrt(count);
  const double growth = assumptions.random_signs ? by_chance : std::max(count, by_chance);
  // Truncation errs by up to 2u a step, always towards zero, so its errors do not cancel.
  return assumptions.truncates_sums ? growth + 4 * count : growth;
}

double error_bound(const Sum& sum, const Assumptions& assumptions) {
  const double size =
      assumptions.random_signs ? std::sqrt(sum.squares) + std::abs(sum.value) : sum.magnitude;
  const double drift = assumptions.random_signs
                           ? std::min(sum.drift, kDeviations * std::sqrt(sum.drift_squares))
                           : sum.drift;
  const double underflow =
      assumptions.flushes_subnormals ? 2 * kSmallestNormal : kSmallestSubnormal;
  return kRoundoff * error_growth(sum.count, assumptions) * (size + drift) + drift +
         sum.count * underflow;
}

double narrowing_error(DataType type, double value) {
  const double size = std::abs(value);
  if (std::isnan(size)) return 0;
  if (size > highest(type)) return size_of(type) == 1 ? size - highest(type) : kInfinity;
  const double nearest = round_to(type, size);
  if (nearest == size) return 0;
  return std::abs(round_to(type, size, nearest < size ? RoundTo::up : RoundTo::down) - size);
}

}  // namespace assay::reference
