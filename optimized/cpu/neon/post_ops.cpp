#include "optimized/cpu/neon/post_ops.h"

#include <stdexcept>

#include "optimized/cpu/neon/elementary.h"

namespace assay::optimized::neon {
namespace {

// x / (1 + e^exponent)
Floats logistic(Floats x, Floats exponent) { return x / (exponential(exponent) + real(1)); }

Floats keep_if_positive(Floats x, Floats otherwise) {
  return vbslq_f32(vcgtzq_f32(x), x, otherwise);
}

Floats one_where(Quad mask) { return floats(mask & bits(real(1))); }

// With m = e^(-2|x|) - 1, tanh|x| is -m / (m + 2).
Floats hyperbolic_tangent(Floats x) {
  const Floats m = exponential_less_one(vabsq_f32(x) * real(-2));
  return vbslq_f32(vdupq_n_u32(kSignBit), x, m / (m + real(2)));
}

// The normal distribution's tail is from Abramowitz and Stegun 7.1.26, within 7.5e-8.
Floats gelu_erf(Floats x) {
  const Floats t =
      real(1) / vfmaq_f32(real(1), vabsq_f32(x), real(0.3275911 / std::numbers::sqrt2));
  const Floats series = polynomial(t, 1.061405429 / 2, -1.453152027 / 2, 1.421413741 / 2,
                                   -0.284496736 / 2, 0.254829592 / 2);
  const Floats tail = exponential(x * real(-0.5) * x) * (series * t);
  return x * vbslq_f32(vcltzq_f32(x), tail, real(1) - tail);
}

// (1 + tanh z) / 2 is the sigmoid of 2z.
Floats gelu_tanh(Floats x) {
  constexpr double kScale = -2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return logistic(x, polynomial(x * x, kScale * 0.044715, kScale) * x);
}

// log(1 + e^z) is max(z, 0) + log(1 + e^-|z|), which neither overflows nor cancels.
Floats soft_relu(Floats x, double a) {
  const Floats tail = logarithm_of_one_plus(exponential(-vabsq_f32(x * real(a)))) / real(a);
  return (a > 0 ? vmaxq_f32(x, real(0)) : vminq_f32(x, real(0))) + tail;
}

// With n = e^x (e^x + 2), tanh(log(1 + e^x)) is n / (n + 2). From 20 on, that is 1.
Floats mish(Floats x) {
  const Floats e = exponential(vminq_f32(x, real(20))), n = e * (e + real(2));
  return x * (n / (n + real(2)));
}

}  // namespace

void apply_unary(const PostOp& post_op, std::span<Quad> values) {
  const double a = post_op.a, b = post_op.b;
  const auto each = [values](auto function) {
    for (Quad& x : values) x = bits(function(floats(x)));
  };
  switch (post_op.kind) {
    case PostOpKind::relu:
      return each([](Floats x) { return vmaxq_f32(x, real(0)); });
    case PostOpKind::abs:
      return each([](Floats x) { return vabsq_f32(x); });
    case PostOpKind::tanh:
      return each([](Floats x) { return hyperbolic_tangent(x); });
    case PostOpKind::sigmoid:
      return each([](Floats x) { return logistic(real(1), -x); });
    case PostOpKind::swish:
      return each([](Floats x) { return logistic(x, -x); });
    case PostOpKind::scaled_swish:
      return each([=](Floats x) { return logistic(x, x * real(-a)); });
    case PostOpKind::hardswish:
      return each([](Floats x) { return x * (clamp(x + real(3), 0, 6) * real(1.0 / 6)); });
    case PostOpKind::hardsigmoid:
      return each([=](Floats x) { return clamp(polynomial(x, a, b), 0, 1); });
    case PostOpKind::scaled_hardswish:
      return each([=](Floats x) { return x * clamp(polynomial(x, a, b), 0, 1); });
    case PostOpKind::exp:
      return each([](Floats x) { return exponential(x); });
    case PostOpKind::log:
      return each([](Floats x) { return logarithm(x); });
    case PostOpKind::sqrt:
      return each([](Floats x) { return vsqrtq_f32(x); });
    case PostOpKind::square:
      return each([](Floats x) { return x * x; });
    case PostOpKind::round:
      return each([](Floats x) { return vrndnq_f32(x); });
    case PostOpKind::mish:
      return each([](Floats x) { return mish(x); });
    case PostOpKind::soft_relu:
      return each([=](Floats x) { return soft_relu(x, a); });
    case PostOpKind::pow:
      return each([=](Floats x) { return power(x, b) * real(a); });
    case PostOpKind::gelu_erf:
      return each([](Floats x) { return gelu_erf(x); });
    case PostOpKind::gelu_tanh:
      return each([](Floats x) { return gelu_tanh(x); });
    case PostOpKind::leaky_relu:
      return each([=](Floats x) { return keep_if_positive(x, x * real(a)); });
    case PostOpKind::elu:
      return each([=](Floats x) {
        return keep_if_positive(x, exponential_less_one(-vabsq_f32(x)) * real(a));
      });
    case PostOpKind::clip:
      return each([=](Floats x) { return clamp(x, a, b); });
    case PostOpKind::linear:
      return each([=](Floats x) { return polynomial(x, a, b); });
    default:
      throw std::logic_error("no kernel has this post-op without an operand");
  }
}

void apply_binary(const PostOp& post_op, std::span<Quad> values, std::span<const Quad> seconds) {
  const auto each = [values, seconds](auto function) {
    for (auto x = values.begin(); x != values.end();) {
      for (const Quad second : seconds) {
        *x = bits(function(floats(*x), floats(second)));
        ++x;
      }
    }
  };
  switch (post_op.kind) {
    case PostOpKind::add:
      return each([](Floats x, Floats y) { return x + y; });
    case PostOpKind::sub:
      return each([](Floats x, Floats y) { return x - y; });
    case PostOpKind::mul:
      return each([](Floats x, Floats y) { return x * y; });
    case PostOpKind::div:
      return each([](Floats x, Floats y) { return x / y; });
    case PostOpKind::max:
      return each([](Floats x, Floats y) { return vmaxq_f32(x, y); });
    case PostOpKind::min:
      return each([](Floats x, Floats y) { return vminq_f32(x, y); });
    case PostOpKind::prelu:
      return each([](Floats x, Floats y) { return keep_if_positive(x, x * y); });
    case PostOpKind::ge:
      return each([](Floats x, Floats y) { return one_where(vcgeq_f32(x, y)); });
    case PostOpKind::gt:
      return each([](Floats x, Floats y) { return one_where(vcgtq_f32(x, y)); });
    case PostOpKind::le:
      return each([](Floats x, Floats y) { return one_where(vcleq_f32(x, y)); });
    case PostOpKind::lt:
      return each([](Floats x, Floats y) { return one_where(vcltq_f32(x, y)); });
    case PostOpKind::eq:
      return each([](Floats x, Floats y) { return one_where(vceqq_f32(x, y)); });
    case PostOpKind::ne:
      return each([](Floats x, Floats y) { return one_where(~vceqq_f32(x, y)); });
    case PostOpKind::sum: {
      const Floats scale = real(post_op.a),
                   zero = real(static_cast<double>(post_op.sum_zero_point));
      return each([=](Floats x, Floats y) { return vfmaq_f32(x, y - zero, scale); });
    }
    default:
      throw std::logic_error("no kernel has this post-op with an operand");
  }
}

}  // namespace assay::optimized::neon
