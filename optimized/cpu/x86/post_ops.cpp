#include "optimized/cpu/x86/post_ops.h"

#include <cmath>
#include <numbers>
#include <stdexcept>

#include "optimized/cpu/x86/elementary.h"

namespace assay::optimized {
namespace {

// x / (1 + e^exponent), with the exponent in scratch[0].
void logistic(Assembler& code, const Vector& x, const Scratch& scratch) {
  short_exponential(code, scratch[0], scratch[1], scratch[2]);
  code.vaddps(scratch[0], scratch[0], code.real(1));
  code.vdivps(x, x, scratch[0]);
}

// With m = e^(-2|x|) - 1, tanh|x| is -m / (m + 2).
void hyperbolic_tangent(Assembler& code, const Vector& x, const Scratch& scratch) {
  const auto& [m, t0, t1, unused] = scratch;
  code.vorps(m, x, code.bits(kSignBit));
  code.vaddps(m, m, m);
  exponential_less_one(code, m, t0, t1);
  code.vaddps(t0, m, code.real(2));
  code.vdivps(m, m, t0);
  code.vandps(m, m, code.bits(~kSignBit));
  code.vandps(x, x, code.bits(kSignBit));
  code.vorps(x, x, m);
}

// The normal distribution's tail is from Abramowitz and Stegun 7.1.26, within 7.5e-8.
void gelu_erf(Assembler& code, const Vector& x, const Scratch& scratch) {
  const auto& [tail, t, series, unused] = scratch;
  code.vmulps(tail, x, code.real(-0.5));
  code.vmulps(tail, tail, x);
  short_exponential(code, tail, t, series);
  code.vandps(t, x, code.bits(~kSignBit));
  code.vmovups(series, code.real(1));
  code.vfmadd132ps(t, series, code.real(0.3275911 / std::numbers::sqrt2));
  code.vdivps(t, series, t);
  polynomial(
      code, series, t,
      {1.061405429 / 2, -1.453152027 / 2, 1.421413741 / 2, -0.284496736 / 2, 0.254829592 / 2});
  code.vmulps(series, series, t);
  code.vmulps(tail, tail, series);
  code.vmovups(t, code.real(1));
  code.vsubps(t, t, tail);
  code.select(t, t, tail, x);
  code.vmulps(x, x, t);
}

void keep_if_positive(Assembler& code, const Vector& x, const Vector& otherwise,
                      const Vector& mask) {
  code.compare_floats(mask, x, code.real(0), kGreater);
  code.select(x, otherwise, x, mask);
}

// log(1 + e^z) is max(z, 0) + log(1 + e^-|z|), which neither overflows nor cancels.
void soft_relu(Assembler& code, const Vector& x, double a, const Scratch& scratch) {
  const auto& [tail, t0, t1, unused] = scratch;
  code.vmulps(tail, x, code.real(a));
  code.vorps(tail, tail, code.bits(kSignBit));
  exponential(code, tail, t0, t1);
  logarithm_of_one_plus(code, tail, t0, t1);
  code.vdivps(tail, tail, code.real(a));
  a > 0 ? code.vmaxps(x, x, code.real(0)) : code.vminps(x, x, code.real(0));
  code.vaddps(x, x, tail);
}

// With n = e^x (e^x + 2), tanh(log(1 + e^x)) is n / (n + 2). From 20 on, that is 1.
void mish(Assembler& code, const Vector& x, const Scratch& scratch) {
  const auto& [n, t0, t1, unused] = scratch;
  code.vminps(n, x, code.real(20));
  exponential(code, n, t0, t1);
  code.vaddps(t0, n, code.real(2));
  code.vmulps(n, n, t0);
  code.vaddps(t0, n, code.real(2));
  code.vdivps(n, n, t0);
  code.vmulps(x, x, n);
}

// result = clip(a x + b, 0, 1). A NaN passes, as the last operand.
void hard_sigmoid(Assembler& code, const Vector& result, const Vector& x, const PostOp& post_op,
                  const Vector& t) {
  polynomial(code, t, x, {post_op.a, post_op.b});
  code.zero(result);
  code.vmaxps(t, result, t);
  code.vmovups(result, code.real(1));
  code.vminps(result, result, t);
}

void one_where(Assembler& code, const Vector& x, const Vector& second, std::uint8_t predicate) {
  code.compare_floats(x, x, second, predicate);
  code.vandps(x, x, code.real(1));
}

}  // namespace

void emit_unary(Assembler& code, const PostOp& post_op, const Vector& x, const Scratch& scratch) {
  const Vector& t = scratch[0];
  switch (post_op.kind) {
    case PostOpKind::relu:
      return code.vmaxps(x, x, code.real(0));
    case PostOpKind::abs:
      return code.vandps(x, x, code.bits(~kSignBit));
    case PostOpKind::tanh:
      return hyperbolic_tangent(code, x, scratch);
    case PostOpKind::sigmoid:
      code.vxorps(t, x, code.bits(kSignBit));
      code.vmovups(x, code.real(1));
      return logistic(code, x, scratch);
    case PostOpKind::swish:
      code.vxorps(t, x, code.bits(kSignBit));
      return logistic(code, x, scratch);
    case PostOpKind::hardswish:
      code.vaddps(t, x, code.real(3));
      code.vmaxps(t, t, code.real(0));
      code.vminps(t, t, code.real(6));
      code.vmulps(t, t, code.real(1.0 / 6));
      return code.vmulps(x, x, t);
    case PostOpKind::scaled_swish:
      code.vmulps(t, x, code.real(-post_op.a));
      return logistic(code, x, scratch);
    case PostOpKind::hardsigmoid:
      return hard_sigmoid(code, x, x, post_op, t);
    case PostOpKind::scaled_hardswish:
      hard_sigmoid(code, t, x, post_op, scratch[1]);
      return code.vmulps(x, x, t);
    case PostOpKind::exp:
      return exponential(code, x, t, scratch[1]);
    case PostOpKind::log:
      return logarithm(code, x, scratch);
    case PostOpKind::sqrt:
      return code.vsqrtps(x, x);
    case PostOpKind::square:
      return code.vmulps(x, x, x);
    case PostOpKind::round:
      return code.round(x, kToNearest);
    case PostOpKind::mish:
      return mish(code, x, scratch);
    case PostOpKind::soft_relu:
      return soft_relu(code, x, post_op.a, scratch);
    case PostOpKind::pow:
      power(code, x, post_op.b, scratch);
      return code.vmulps(x, x, code.real(post_op.a));
    case PostOpKind::gelu_erf:
      return gelu_erf(code, x, scratch);
    case PostOpKind::gelu_tanh: {  // (1 + tanh z) / 2 is the sigmoid of 2z.
      const double scale = -2 * std::sqrt(2 / std::numbers::pi);
      code.vmulps(scratch[1], x, x);
      polynomial(code, t, scratch[1], {scale * 0.044715, scale});
      code.vmulps(t, t, x);
      return logistic(code, x, scratch);
    }
    case PostOpKind::leaky_relu:
      code.vmulps(t, x, code.real(post_op.a));
      return keep_if_positive(code, x, t, scratch[1]);
    case PostOpKind::elu:
      code.vorps(t, x, code.bits(kSignBit));
      exponential_less_one(code, t, scratch[1], scratch[2]);
      code.vmulps(t, t, code.real(post_op.a));
      return keep_if_positive(code, x, t, scratch[1]);
    case PostOpKind::clip:
      code.vmaxps(x, x, code.real(post_op.a));
      return code.vminps(x, x, code.real(post_op.b));
    case PostOpKind::linear:
      code.vmovups(t, code.real(post_op.a));
      return code.vfmadd213ps(x, t, code.real(post_op.b));
    default:
      throw std::logic_error("no code is generated for this post-op without an operand");
  }
}

void emit_binary(Assembler& code, const PostOp& post_op, const Vector& x, const Scratch& scratch) {
  const Vector& second = scratch[0];
  switch (post_op.kind) {
    case PostOpKind::add:
      return code.vaddps(x, x, second);
    case PostOpKind::sub:
      return code.vsubps(x, x, second);
    case PostOpKind::mul:
      return code.vmulps(x, x, second);
    case PostOpKind::max:
      return code.vmaxps(x, x, second);
    case PostOpKind::min:
      return code.vminps(x, x, second);
    case PostOpKind::div:
      return code.vdivps(x, x, second);
    case PostOpKind::prelu:
      code.vmulps(scratch[1], x, second);
      return keep_if_positive(code, x, scratch[1], scratch[2]);
    case PostOpKind::ge:
      return one_where(code, x, second, kAtLeast);
    case PostOpKind::gt:
      return one_where(code, x, second, kGreater);
    case PostOpKind::le:
      return one_where(code, x, second, kAtMost);
    case PostOpKind::lt:
      return one_where(code, x, second, kLess);
    case PostOpKind::eq:
      return one_where(code, x, second, kEqual);
    case PostOpKind::ne:
      return one_where(code, x, second, kUnequal);
    case PostOpKind::sum:
      if (post_op.sum_zero_point == 0) return code.vfmadd231ps(x, second, code.real(post_op.a));
      code.vsubps(scratch[1], second, code.real(static_cast<double>(post_op.sum_zero_point)));
      return code.vfmadd231ps(x, scratch[1], code.real(post_op.a));
    default:
      throw std::logic_error("no code is generated for this post-op with an operand");
  }
}

}  // namespace assay::optimized
