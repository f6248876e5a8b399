#include "reference/bounds/sum.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#include "reference/bounds/interval.h"

namespace assay::reference {
namespace {

constexpr std::size_t kRemembered = 64;

double input_error(const Factor& factor, double value) {
  const double error = factor.narrowed_to ? narrowing_error(*factor.narrowed_to, value) : 0;
  const bool may_vanish =
      factor.flushed_in && (is_subnormal(*factor.flushed_in, value) ||
                            is_subnormal(factor.narrowed_to.value_or(DataType::f32), value));
  return may_vanish ? std::max(error, std::abs(value)) : error;
}

// Products of random signs add up to 0.8 of the root of their squares, on average.
double beyond_chance(double value, double squares) {
  return std::abs(value) - 1.5 * std::sqrt(squares);
}

}  // namespace

void Survey::add_block(std::span<const double> products) {
  Group block;
  for (const double product : products) {
    for (Group* group : {&block, &lanes_[count_++ % lanes_.size()]}) {
      group->value += product;
      group->squares += product * product;
    }
    plain_ += static_cast<float>(product);
    running_ += product;
    peak_ = std::max(peak_, std::abs(running_));
  }
  blocks_beyond_chance_ += beyond_chance(block.value, block.squares);
}

void Survey::conclude(Sum& sum) const {
  double lanes = 0;
  for (std::size_t i = 0; i < std::min(count_, lanes_.size()); ++i) {
    lanes += beyond_chance(lanes_[i].value, lanes_[i].squares);
  }
  sum.peak = peak_;
  sum.coherent = std::max({blocks_beyond_chance_, lanes, 0.0});
  sum.f32_error = std::abs(plain_ - running_);
}

Summer::Summer(const Products& products, const std::array<Factor, 2>& factors, bool finite,
               bool surveys)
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
  if (surveys) survey_.emplace();
  remembered_.assign(products.windows.size(), {kRemembered, {-1, Loop{}}});
}

// The equation of a window is linear, so its solutions are evenly spaced: the first two and their
// number describe them all.
const Summer::Loop& Summer::pairs_at(std::size_t window, Index coordinate) {
  auto& [known, loop] = remembered_[window][static_cast<std::size_t>(coordinate) % kRemembered];
  if (known == coordinate) return loop;
  const auto& views = products_.views;
  const std::size_t axis = products_.windows[window].axis;
  Loop found;
  for_each_pair(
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
    loops_.push_back(pairs_at(i, at[windows[i].axis]));
    padded |= loops_.back().extent < unpadded_view.shape[windows[i].axis];
  }

  Sum sum;
  if (factors_[0].dequantiser != nullptr) sum.grain = kInfinity;
  unscaled_sum_ = unscaled_magnitude_ = finite_magnitude_ = 0;
  if (survey_) survey_.emplace();
  read_all(offsets, [&](std::size_t count) {
    if (factors_[0].dequantiser != nullptr) {
      dequantise(count, sum);
    } else {
      factors_[0].values->read({queue_[0].data(), count}, values_[0].data());
      factors_[1].values->read({queue_[1].data(), count}, values_[1].data());
    }
    add(count, zero_points, sum);
  });
  if (factors_[0].dequantiser != nullptr) sum.open |= depends_on_method(sum);
  // The other terms may overflow to the opposite infinity.
  sum.open |= std::isinf(sum.value) && finite_magnitude_ > highest(DataType::f32);
  if (survey_) survey_->conclude(sum);
  if (finite_ || !padded) return sum;

  // A special value meets padding where the whole window holds more of them than found a partner.
  const Index with_partner = std::isfinite(sum.value) ? 0 : count_special(unpadded, offsets);
  const auto [known, is_new] = specials_in_window_.try_emplace(offsets[unpadded]);
  if (is_new) {
    loops_ = summed_;
    for (const Window& window : windows) {
      const Index stride = unpadded_view.strides[window.axis];
      loops_.push_back({unpadded_view.shape[window.axis], {stride, stride}});
    }
    known->second = count_special(unpadded, offsets);
  }
  sum.open |= known->second > with_partner;
  return sum;
}

void Summer::dequantise(std::size_t count, Sum& sum) {
  const Dequantiser* const second = factors_[1].dequantiser;  // Null for the 1 of a bias gradient.
  for (std::size_t i = 0; i < count; ++i) {
    const Dequantised a = (*factors_[0].dequantiser)[queue_[0][i]];
    const Dequantised b = second != nullptr ? (*second)[queue_[1][i]] : Dequantised{1, 0, 1};
    values_[0][i] = a.value;
    values_[1][i] = b.value;
    const double product = std::abs(a.value * b.value), unscaled = a.unscaled * b.unscaled;
    sum.grain = std::min(sum.grain, grain_of(product));
    unscaled_sum_ += unscaled;
    unscaled_magnitude_ += std::abs(unscaled);

    double drift = a.error * std::abs(b.value) + std::abs(a.value) * b.error + a.error * b.error;
    // An infinity times what may or may not be zero, or have either sign, is anything.
    sum.open |= std::isinf(a.error) || std::isinf(b.error) ||
                (std::isinf(a.value) && b.error > 0 && b.error >= std::abs(b.value)) ||
                (std::isinf(b.value) && a.error > 0 && a.error >= std::abs(a.value));
    if (!std::isfinite(drift)) continue;

    // A part of the product may leave the range of f32 although the whole does not.
    const double scales = std::abs(a.scale * b.scale);
    if (a.scale != 1 || b.scale != 1) {
      const auto [least, most] = std::minmax(
          {std::abs(unscaled), scales, std::abs(unscaled * a.scale), std::abs(unscaled * b.scale)});
      if (least < kSmallestNormal && product > 0) {
        drift +=
            product *
            (factors_[0].dequantiser->flushes() ? 1 : std::min(kSmallestSubnormal / least, 1.0));
      }
      sum.open |= most > highest(DataType::f32);
    }
    sum.drift += drift;
    sum.drift_squares += drift * drift;
  }
}

// Where summing first and dequantising first part ways.
bool Summer::depends_on_method(const Sum& sum) const {
  if (factors_[1].dequantiser == nullptr) return false;
  const Dequantiser &a = *factors_[0].dequantiser, &b = *factors_[1].dequantiser;
  const bool is_scaled = a.has_scale() || b.has_scale();
  const bool may_wrap = is_scaled && a.suits_integer_sum() && b.suits_integer_sum();
  return (may_wrap && std::abs(unscaled_sum_) >= 0x1p31) ||
         (std::isfinite(unscaled_magnitude_) && unscaled_magnitude_ > highest(DataType::f32)) ||
         (std::isinf(sum.value) && (a.has_zero_point() || b.has_zero_point()));
}

void Summer::add(std::size_t count, const std::array<double, 2>& zero_points, Sum& sum) {
  // Products of 8-bit integers, and their sums, are exact in f64.
  const auto& [first, second] = values_;
  double value = 0, magnitude = 0, squares = 0, largest = sum.largest_factor;
  std::array<double, kBatch> products;
  for (std::size_t i = 0; i < count; ++i) {
    const double a = first[i] - zero_points[0], b = second[i] - zero_points[1], product = a * b;
    products[i] = product;
    largest = std::max(largest, std::max(std::abs(a), std::abs(b)));
    value += product;
    magnitude += std::abs(product);
    squares += product * product;
  }
  sum.count += static_cast<double>(count);
  sum.value += value;
  sum.magnitude += magnitude;
  sum.squares += squares;
  sum.largest_factor = largest;
  if (std::isfinite(magnitude)) finite_magnitude_ += magnitude;
  for (std::size_t i = 0; !std::isfinite(magnitude) && i < count; ++i)
    finite_magnitude_ += std::isfinite(products[i]) ? std::abs(products[i]) : 0;
  if (survey_) survey_->add_block({products.data(), count});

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

double grain_of(double value) {
  if (value == 0 || !std::isfinite(value)) return kInfinity;
  const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
  const bool power_of_two = bits << 12 == 0;
  return std::abs(value) - (power_of_two ? 0 : std::bit_cast<double>(bits & (bits - 1)));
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
