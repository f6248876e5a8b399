#include "reference/bounds/dequantised.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "reference/bounds/activation.h"
#include "reference/bounds/expected.h"
#include "reference/bounds/sum.h"
#include "reference/post_ops.h"

namespace assay::reference {
namespace {

constexpr Index kMostRemembered = 1 << 14;

Index power_of_two_from(Index size) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(size)));
}

double distance(Interval interval, double value) {
  if (interval.is_nan() || interval.is_point())
    return interval.low == value || std::isnan(value) ? 0 : std::abs(interval.low - value);
  const double furthest = std::max(interval.high - value, value - interval.low);
  return std::isnan(furthest) ? kInfinity : furthest;
}

}  // namespace

View coordinate_view(const Problem& problem, const View& view) {
  Dims shape = view.shape;
  if (!problem.row_groups.empty()) shape[0] = std::ssize(problem.row_groups);
  Dims rounded = shape;
  for (Index& size : rounded) size = power_of_two_from(size);
  return {shape, dense_view(rounded).strides};
}

Dequantiser::Dequantiser(const Problem& problem, const Signature& specs,
                         std::span<const Elements* const> tensors, std::size_t factor,
                         bool flushes_subnormals)
    : pre_ops_(problem.pre_ops[roles_in(problem.direction)[factor]]),
      factor_{&specs[factor], tensors[factor]},
      flushes_(flushes_subnormals),
      coordinates_(coordinate_view(problem, specs[factor].view)),
      at_(coordinates_.shape.size()),
      remembered_(std::min(power_of_two_from(span(coordinates_)), kMostRemembered)) {
  const auto find = [&](const char* suffix) {
    const auto index = find_tensor(specs, specs[factor].name + suffix);
    return index ? Tensor{&specs[*index], tensors[*index]} : Tensor{};
  };
  zero_point_ = find("_zero_point");
  scale_ = find("_scale");
  suits_integer_sum_ = !is_float(specs[factor].type) &&
                       (scale_.spec == nullptr || !varies_within_sum(problem, *scale_.spec));
  if (const auto& compute = problem.compute) {
    narrowed_to_ = factor == kFirstFactor ? compute->src : compute->wei;
  }
}

const Dequantised& Dequantiser::operator[](Index offset) const {
  // The higher bits take part, since a column's offsets differ only in those.
  const Index mixed = offset ^ offset >> 14 ^ offset >> 28;
  Remembered& slot = remembered_[mixed & (std::ssize(remembered_) - 1)];
  if (slot.offset != offset) slot = {offset, compute(offset)};
  return slot.element;
}

void Dequantiser::read(std::span<const Index> offsets, double* values) const {
  for (const Index offset : offsets) {
    const Dequantised& element = (*this)[offset];
    *values++ = std::isinf(element.error) ? kInfinity : element.value;
  }
}

double Dequantiser::side(const Tensor& tensor, double otherwise) const {
  if (tensor.spec == nullptr) return otherwise;
  return decode(tensor.spec->type, tensor.elements->code(tensor.spec->beside->offset(at_)));
}

Dequantised Dequantiser::compute(Index offset) const {
  const TensorSpec& spec = *factor_.spec;
  Index stored = 0;
  for (std::size_t axis = 0; axis < at_.size(); ++axis) {
    const Index stride = coordinates_.strides[axis];
    at_[axis] = offset >> std::countr_zero(static_cast<std::uint64_t>(stride));
    offset &= stride - 1;
    if (spec.view.shape[axis] > 1) stored += at_[axis] * spec.view.strides[axis];
  }
  double x = 0;
  factor_.elements->read({&stored, 1}, &x);

  const auto settle = [&](Interval y, DataType type) { return flushes_ ? flushed(y, type) : y; };
  Interval allowed = settle(point(x), spec.type);
  for (const PostOp& step : pre_ops_) {
    allowed = settle(activate(step, allowed), DataType::f32);
    x = apply(step, x);
  }
  const double zero_point = side(zero_point_, 0), scale = side(scale_, 1), size = std::abs(scale);
  Dequantised element{
      .value = (x - zero_point) * scale, .unscaled = x - zero_point, .scale = scale};
  element.error = distance(allowed, x);
  if (!std::isfinite(scale) || std::isinf(element.error)) return {element.value, kInfinity};
  if (!std::isfinite(x))
    return {element.value, narrowed_to_ && std::isinf(x) ? kInfinity : 0, x, scale};

  // Scaled before or after the zero point is taken off. A power of two costs no rounding.
  element.error *= size;
  int exponent = 0;
  if (std::frexp(size, &exponent) != 0.5 || std::abs(zero_point) > 0x1p23) {
    element.error += 2 * kRoundoff * (std::abs(x) + std::abs(zero_point)) * size;
  }
  if (scale != 1) {
    element.error += distance(rounded_outward(point(element.value)), element.value);
  }
  if (narrowed_to_) {
    // An element that is known only roughly may have crossed a boundary between two neighbours.
    const auto narrowing = [&](double value, double doubt) {
      const double own = narrowing_error(*narrowed_to_, value);
      if (doubt == 0) return own;
      return std::max(own, spacing(*narrowed_to_, std::abs(value) + doubt)) +
             (std::abs(value) + doubt > highest(*narrowed_to_) ? kInfinity : 0);
    };
    element.error += std::max(narrowing(element.value, element.error),
                              size * narrowing(element.unscaled, distance(allowed, x)));
  }
  const DataType working = narrowed_to_.value_or(DataType::f32);
  if (flushes_ &&
      (is_subnormal(working, element.value) || is_subnormal(working, element.unscaled) ||
       (scale_.spec != nullptr && is_subnormal(scale_.spec->type, scale)))) {
    element.error = std::max(element.error, std::abs(element.value));
  }
  return element;
}

}  // namespace assay::reference
