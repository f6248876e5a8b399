#include "optimized/cpu/x86/post_ops.h"

#include <cmath>
#include <initializer_list>
#include <numbers>

namespace assay::optimized {
namespace {

constexpr std::uint32_t kSign = 0x80000000;

// By Horner's rule, from the highest power down.
void polynomial(Assembler& code, const Vector& result, const Vector& x,
                std::initializer_list<double> coefficients) {
  code.vmovups(result, code.real(*coefficients.begin()));
  for (const auto* c = coefficients.begin() + 1; c != coefficients.end(); ++c) {
    code.vfmadd213ps(result, x, code.real(*c));
  }
}

// Splits e^x into power * (1 + rest), leaving the rest in x. The power of two is 0 or infinite
// where e^x is out of range. vminps and vmaxps pass on a NaN in their last operand.
void split_exponential(Assembler& code, const Vector& x, const Vector& power, const Vector& t) {
  constexpr double kLn2High = 0.693359375;  // Short, so that its multiples are exact.
  code.vmovups(t, code.real(89));
  code.vminps(x, t, x);
  code.vmovups(t, code.real(-88));
  code.vmaxps(x, t, x);
  code.vmulps(power, x, code.real(std::numbers::log2e));
  code.round(power, kToNearest);
  code.vfnmadd231ps(x, power, code.real(kLn2High));
  code.vfnmadd231ps(x, power, code.real(std::numbers::ln2 - kLn2High));
  code.vcvtps2dq(power, power);
  code.vpaddd(power, power, code.bits(127));
  code.vpslld(power, power, 23);
  polynomial(code, t, x, {1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5});
  code.vmulps(t, t, x);
  code.vfmadd231ps(x, t, x);
}

void exponential(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1) {
  split_exponential(code, x, t0, t1);
  code.vaddps(x, x, code.real(1));
  code.vmulps(x, x, t0);
}

// Keeps its relative accuracy near 0. Only for x <= 0.
void exponential_less_one(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1) {
  split_exponential(code, x, t0, t1);
  code.vsubps(t1, t0, code.real(1));
  code.vfmadd213ps(x, t0, t1);
}

// x / (1 + e^exponent), with the exponent in scratch[0].
void logistic(Assembler& code, const Vector& x, const Scratch& scratch) {
  exponential(code, scratch[0], scratch[1], scratch[2]);
  code.vaddps(scratch[0], scratch[0], code.real(1));
  code.vdivps(x, x, scratch[0]);
}

// With m = e^(-2|x|) - 1, tanh|x| is -m / (m + 2).
void hyperbolic_tangent(Assembler& code, const Vector& x, const Scratch& scratch) {
  const auto& [m, t0, t1, unused] = scratch;
  code.vorps(m, x, code.bits(kSign));
  code.vaddps(m, m, m);
  exponential_less_one(code, m, t0, t1);
  code.vaddps(t0, m, code.real(2));
  code.vdivps(m, m, t0);
  code.vandps(m, m, code.bits(~kSign));
  code.vandps(x, x, code.bits(kSign));
  code.vorps(x, x, m);
}

// The normal distribution's tail is from Abramowitz and Stegun 7.1.26, within 7.5e-8.
void gelu_erf(Assembler& code, const Vector& x, const Scratch& scratch) {
  const auto& [tail, t, series, unused] = scratch;
  code.vmulps(tail, x, code.real(-0.5));
  code.vmulps(tail, tail, x);
  exponential(code, tail, t, series);
  code.vandps(t, x, code.bits(~kSign));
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

}  // namespace

void emit_unary(Assembler& code, const PostOp& post_op, const Vector& x, const Scratch& scratch) {
  const Vector& t = scratch[0];
  switch (post_op.kind) {
    case PostOpKind::relu:
      return code.vmaxps(x, x, code.real(0));
    case PostOpKind::abs:
      return code.vandps(x, x, code.bits(~kSign));
    case PostOpKind::tanh:
      return hyperbolic_tangent(code, x, scratch);
    case PostOpKind::sigmoid:
      code.vxorps(t, x, code.bits(kSign));
      code.vmovups(x, code.real(1));
      return logistic(code, x, scratch);
    case PostOpKind::swish:
      code.vxorps(t, x, code.bits(kSign));
      return logistic(code, x, scratch);
    case PostOpKind::hardswish:
      code.vaddps(t, x, code.real(3));
      code.vmaxps(t, t, code.real(0));
      code.vminps(t, t, code.real(6));
      code.vmulps(t, t, code.real(1.0 / 6));
      return code.vmulps(x, x, t);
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
      code.vorps(t, x, code.bits(kSign));
      exponential_less_one(code, t, scratch[1], scratch[2]);
      code.vmulps(t, t, code.real(post_op.a));
      return keep_if_positive(code, x, t, scratch[1]);
    case PostOpKind::clip:
      code.vmaxps(x, x, code.real(post_op.a));
      return code.vminps(x, x, code.real(post_op.b));
    default:
      code.vmovups(t, code.real(post_op.a));
      return code.vfmadd213ps(x, t, code.real(post_op.b));
  }
}

void emit_binary(Assembler& code, const PostOp& post_op, const Vector& x, const Vector& second) {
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
    default:
      return code.vfmadd231ps(x, second, code.real(post_op.a));
  }
}

}  // namespace assay::optimized
