#include "reference/bounds/activation.h"

#include <algorithm>
#include <numbers>

namespace assay::reference {
namespace {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

// Each activation is monotonic on either side of this point.
double turning_point(PostOpKind kind) {
  switch (kind) {
    case PostOpKind::swish:
      return -1.2784645427610738;
    case PostOpKind::hardswish:
      return -1.5;
    case PostOpKind::gelu_erf:
      return -0.7517915246935645;
    case PostOpKind::gelu_tanh:
      return -0.7524614220710163;
    default:
      return 0;
  }
}

// These are computed by approximations, whose error is absolute rather than relative.
bool is_approximated(PostOpKind kind) {
  return kind != PostOpKind::relu && kind != PostOpKind::abs && kind != PostOpKind::clip &&
         kind != PostOpKind::leaky_relu && kind != PostOpKind::linear;
}

// A minimum or maximum instruction returns one operand or the other when it meets NaN.
bool compares(const PostOp& post_op) {
  return post_op.kind == PostOpKind::relu || post_op.kind == PostOpKind::clip ||
         (post_op.kind == PostOpKind::leaky_relu && post_op.a == 0);
}

Interval image(const PostOp& post_op, Interval x) {
  Interval y = point(activate(post_op, x.low));
  if (x.is_point()) return y;
  y = hull(y, activate(post_op, x.high));
  const double turn = turning_point(post_op.kind);
  return x.low < turn && turn < x.high ? hull(y, activate(post_op, turn)) : y;
}

}  // namespace

double activate(const PostOp& post_op, double x) {
  const double a = post_op.a, b = post_op.b;
  switch (post_op.kind) {
    case PostOpKind::relu:
      return std::max(x, 0.0);
    case PostOpKind::abs:
      return std::abs(x);
    case PostOpKind::tanh:
      return std::tanh(x);
    case PostOpKind::sigmoid:
      return sigmoid(x);
    case PostOpKind::swish:
      return x * sigmoid(x);
    case PostOpKind::hardswish:
      return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    case PostOpKind::gelu_erf:
      return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
    case PostOpKind::gelu_tanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case PostOpKind::leaky_relu:
      return x > 0 ? x : a * x;
    case PostOpKind::elu:
      return x > 0 ? x : a * std::expm1(x);
    case PostOpKind::clip:
      return std::clamp(x, a, b);
    case PostOpKind::linear:
      return a * x + b;
    default:
      throw std::logic_error("a post-op with an operand is not an activation");
  }
}

Interval activate(const PostOp& post_op, Interval x) {
  if (x.is_anything()) return x;
  if (x.is_nan()) return compares(post_op) ? kAnything : x;
  if (post_op.kind == PostOpKind::linear) {
    const Interval scaled = rounded_outward(image({PostOpKind::linear, post_op.a, 0}, x));
    return rounded_outward({scaled.low + post_op.b, scaled.high + post_op.b});
  }

  const Interval y = image(post_op, x);
  // x times a factor that tends to 0 is NaN at -infinity by its formula, and 0 by its limit.
  if (y.is_nan()) return kAnything;
  if (!is_approximated(post_op.kind)) return rounded_outward(y);

  double size = 1;
  for (const double end : {x.low, x.high}) {
    if (std::isfinite(end)) size = std::max(size, std::abs(end));
  }
  if (post_op.kind == PostOpKind::elu) size *= std::max(1.0F, std::abs(post_op.a));
  return rounded_outward(widened(y, 8 * kRoundoff * size));
}

}  // namespace assay::reference
