#include "reference/bounds/activation.h"

#include <algorithm>
#include <array>

#include "reference/post_ops.h"

namespace assay::reference {
namespace {

using Kind = PostOpKind;

// Functions are computed by approximations, which may be this many roundings off.
constexpr double kApproximation = 8 * kRoundoff;

// Each activation is monotonic between these points.
std::array<double, 3> turning_points(const PostOp& step) {
  constexpr double kOfSwish = -1.2784645427610738;
  const double a = step.a, b = step.b;
  switch (step.kind) {
    case Kind::swish:
      return {kOfSwish};
    case Kind::scaled_swish:
      return {kOfSwish / a};
    case Kind::hardswish:
      return {-1.5};
    case Kind::scaled_hardswish:
      return {-b / (2 * a), -b / a, (1 - b) / a};
    case Kind::gelu_erf:
      return {-0.7517915246935645};
    case Kind::gelu_tanh:
      return {-0.7524614220710163};
    case Kind::mish:
      return {-1.1924312145154952};
    default:
      return {0};
  }
}

// A minimum or maximum instruction returns one operand or the other when it meets NaN.
bool may_lose_nan(const PostOp& step) {
  return step.kind == Kind::relu || step.kind == Kind::clip || step.kind == Kind::hardsigmoid ||
         (step.kind == Kind::leaky_relu && step.a == 0) || (step.kind == Kind::pow && step.b == 0);
}

Interval image(const PostOp& step, Interval x) {
  Interval y = point(apply(step, x.low));
  if (x.is_point()) return y;
  y = hull(y, apply(step, x.high));
  for (const double turn : turning_points(step)) {
    if (x.low < turn && turn < x.high) y = hull(y, apply(step, turn));
  }
  return y;
}

// The larger finite end's size, or `least`.
double size_of_ends(Interval x, double least) {
  for (const double end : {x.low, x.high}) {
    if (std::isfinite(end)) least = std::max(least, std::abs(end));
  }
  return least;
}

// For a function whose error is relative. Near either end of f32's range, an exponential may give
// up early, with the last value that it can form or with the limit.
Interval relatively(Interval y, double share, double unit = 1) {
  const double top = unit * 0x1p126, floor = unit * 2 * kSmallestNormal;
  const auto outward = [&](double end, double sign) {
    const bool grows = end * sign > 0;
    if (std::abs(end) >= top) return std::copysign(grows ? kInfinity : top / 2, end);
    return end + sign * (share * std::abs(end) + floor);
  };
  return {outward(y.low, -1), outward(y.high, 1)};
}

Interval with_error(const PostOp& step, Interval x, Interval y) {
  const double size = size_of_ends(x, 1), a = std::abs(step.a), b = std::abs(step.b);
  switch (step.kind) {
    case Kind::relu:
    case Kind::abs:
    case Kind::clip:
    case Kind::leaky_relu:
    case Kind::square:
    case Kind::round:
      return y;
    case Kind::elu:
      return widened(y, kApproximation * size * std::max(1.0, a));
    case Kind::scaled_hardswish:
      return widened(y, kApproximation * size * std::max(1.0, b));
    case Kind::soft_relu:
      return widened(y, kApproximation * size_of_ends(x, 1 / a));
    case Kind::log:
      return widened(y, kApproximation * size_of_ends(y, 1));
    case Kind::sqrt:
      return {y.low * (1 - kApproximation / 2), y.high * (1 + kApproximation / 2)};
    case Kind::exp:  // Rounding x / log(2) costs the result |x| roundings.
      return relatively(y, kApproximation * (1 + std::min(size, 128.0) / 4));
    case Kind::pow: {  // As exp(b * log(x)).
      const double logarithm =
          size_of_ends({std::log(std::abs(x.low)), std::log(std::abs(x.high))}, 1);
      const Interval power =
          relatively(image({Kind::pow, 1, step.b}, x), kApproximation * (1 + b * logarithm));
      return hull(point(step.a * power.low), step.a * power.high);
    }
    default:
      return widened(y, kApproximation * size);
  }
}

// Each of these is monotonic in either argument, or on either side of 0, so the corners bound it.
Interval corners(const PostOp& step, Interval x, Interval t) {
  Interval y = point(apply(step, x.low, t.low));
  for (const double each : {x.low, x.high})
    y = hull(hull(y, apply(step, each, t.low)), apply(step, each, t.high));
  return y;
}

bool holds_zero(Interval x) { return x.low <= 0 && 0 <= x.high; }

}  // namespace

Interval activate(const PostOp& post_op, Interval x) {
  if (x.is_anything()) return x;
  if (x.is_nan()) return may_lose_nan(post_op) ? kAnything : x;
  if (post_op.kind == Kind::linear) {
    const Interval scaled = rounded_outward(image({Kind::linear, post_op.a, 0}, x));
    return rounded_outward({scaled.low + post_op.b, scaled.high + post_op.b});
  }
  if (post_op.kind == Kind::hardsigmoid) {
    return activate({Kind::clip, 0, 1}, activate({Kind::linear, post_op.a, post_op.b}, x));
  }
  // The sign of a zero is not known, and here it decides that of an infinity.
  if (post_op.kind == Kind::pow && post_op.b < 0 && holds_zero(x)) return kAnything;

  const Interval y = image(post_op, x);
  if (y.is_anything()) return y;
  // x times a factor that tends to 0 is NaN at an infinity by its formula, and 0 by its limit.
  if (y.is_nan()) return std::isfinite(x.low) && std::isfinite(x.high) ? y : kAnything;
  return rounded_outward(with_error(post_op, x, y));
}

Interval combine(const PostOp& post_op, Interval x, Interval t) {
  const bool is_unordered = x.is_anything() || x.is_nan() || t.is_nan();
  switch (post_op.kind) {
    case Kind::eq:
    case Kind::ne:
      if (!(x.is_point() && t.is_point()) && x.low <= t.high && t.low <= x.high) return {0, 1};
      [[fallthrough]];
    case Kind::ge:
    case Kind::gt:
    case Kind::le:
    case Kind::lt:  // Instruction sets have both an ordered and an unordered form of each.
      return is_unordered ? Interval{0, 1} : corners(post_op, x, t);
    case Kind::max:
    case Kind::min:
      return is_unordered ? kAnything : rounded_outward(corners(post_op, x, t));
    default:
      break;
  }
  if (x.is_anything()) return x;
  if (post_op.kind == Kind::div) {  // Either a division or a product with the rounded reciprocal.
    if (holds_zero(t)) return kAnything;
    return combine({Kind::mul}, x, rounded_outward({1 / t.high, 1 / t.low}));
  }
  Interval y = corners(post_op.kind == Kind::sum ? PostOp{Kind::add} : post_op, x, t);
  if (post_op.kind == Kind::prelu) {  // Which may be max(x, 0) + t * min(x, 0).
    if (!std::isfinite(t.low) || x.is_nan() || y.is_nan()) return kAnything;
    if (holds_zero(x)) y = hull(y, 0);
  }
  return rounded_outward(y);
}

}  // namespace assay::reference
