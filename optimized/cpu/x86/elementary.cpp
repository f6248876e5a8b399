#include "optimized/cpu/x86/elementary.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace assay::optimized {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kLn2High = 0.693359375;  // Short, so that its multiples are exact.

// vminps and vmaxps pass on a NaN in their last operand.
void clamp(Assembler& code, const Vector& x, double least, double most, const Vector& t) {
  code.vmovups(t, code.real(most));
  code.vminps(x, t, x);
  code.vmovups(t, code.real(least));
  code.vmaxps(x, t, x);
}

// Splits x into n log 2 + r, leaving r in x, and n as an integer.
void reduce(Assembler& code, const Vector& x, const Vector& n) {
  code.vmulps(n, x, code.real(std::numbers::log2e));
  code.round(n, kToNearest);
  code.vfnmadd231ps(x, n, code.real(kLn2High));
  code.vfnmadd231ps(x, n, code.real(std::numbers::ln2 - kLn2High));
  code.vcvtps2dq(n, n);
}

// e^x - 1, for |x| up to log(2) / 2.
void near_exponential_less_one(Assembler& code, const Vector& x, const Vector& t) {
  polynomial(code, t, x, {1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5});
  code.vmulps(t, t, x);
  code.vfmadd231ps(x, t, x);
}

void to_power_of_two(Assembler& code, const Vector& n) {
  code.vpaddd(n, n, code.bits(127));
  code.vpslld(n, n, 23);
}

// Splits e^x into scale * (1 + rest), leaving the rest in x. The scale is 0 or infinite where it
// is out of range.
void split_exponential(Assembler& code, const Vector& x, const Vector& scale, const Vector& t) {
  clamp(code, x, -88, 89, t);
  reduce(code, x, scale);
  to_power_of_two(code, scale);
  near_exponential_less_one(code, x, t);
}

// e^x 2^n for such an x. Each half of n is in range where the whole is not.
void scaled_exponential(Assembler& code, const Vector& x, const Vector& n, const Vector& t) {
  near_exponential_less_one(code, x, t);
  code.vaddps(x, x, code.real(1));
  code.vpsrad(t, n, 1);
  code.vpsubd(n, n, t);
  for (const Vector& half : {t, n}) {
    to_power_of_two(code, half);
    code.vmulps(x, x, half);
  }
}

// 2 atanh(s) = log((1 + s) / (1 - s)), for |s| up to 1/3.
void twice_atanh(Assembler& code, const Vector& s, const Vector& square, const Vector& series) {
  code.vmulps(square, s, s);
  polynomial(code, series, square,
             {1.0 / 15, 1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3});
  code.vmulps(series, series, square);
  code.vaddps(s, s, s);
  code.vfmadd231ps(s, s, series);
}

// With |x| = m 2^e and m within a factor of sqrt 2 of 1, leaves log m in scratch[0] and e in
// scratch[1]. Both are finite, and mean nothing for zero, infinity or NaN.
void split_logarithm(Assembler& code, const Vector& x, const Scratch& scratch) {
  constexpr std::uint32_t kRootOfHalf = 0x3f3504f3;
  const auto& [m, e, t, subnormal] = scratch;
  code.vandps(m, x, code.bits(~kSignBit));
  code.compare_floats(subnormal, m, code.real(0x1p-126), kLess);
  code.vmulps(t, m, code.real(0x1p24));
  code.select(m, m, t, subnormal);
  code.vpsubd(e, m, code.bits(kRootOfHalf));
  code.vpsrad(e, e, 23);
  code.vpslld(t, e, 23);
  code.vpsubd(m, m, t);
  code.bit_and(subnormal, subnormal, code.bits(24));
  code.vpsubd(e, e, subnormal);
  code.vcvtdq2ps(e, e);
  code.vaddps(t, m, code.real(1));
  code.vsubps(m, m, code.real(1));
  code.vdivps(m, m, t);
  twice_atanh(code, m, t, subnormal);
}

// result = x `predicate` bound ? value : result
void replace_where(Assembler& code, const Vector& result, const Vector& x, std::uint8_t predicate,
                   double bound, double value, const Vector& t) {
  code.compare_floats(t, x, code.real(bound), predicate);
  code.select(result, result, code.real(value), t);
}

// x^b = 2^n e^r, with n the integer nearest to b log2 x. The large part of r, b e - n, is rounded
// only once it is small, so the error does not grow with the logarithm.
void general_power(Assembler& code, const Vector& x, double b, const Scratch& scratch) {
  const auto& [r, e, n, t] = scratch;
  split_logarithm(code, x, scratch);
  code.vmulps(n, r, code.real(b * std::numbers::log2e));
  code.vfmadd231ps(n, e, code.real(b));
  code.round(n, kToNearest);
  code.vfmsub132ps(e, n, code.real(b));
  code.vmulps(e, e, code.real(std::numbers::ln2));
  code.vfmadd132ps(r, e, code.real(b));
  clamp(code, r, -1, 1, t);  // It is larger only where n is out of range anyway.
  clamp(code, n, -200, 200, t);
  code.vcvtps2dq(n, n);
  scaled_exponential(code, r, n, t);

  const bool whole = b == std::floor(b);
  if (!whole) replace_where(code, r, x, kLess, 0, kNan, t);
  code.vandps(e, x, code.bits(~kSignBit));
  replace_where(code, r, e, kEqual, 0, b > 0 ? 0 : kInfinity, t);
  replace_where(code, r, e, kEqual, kInfinity, b > 0 ? kInfinity : 0, t);
  replace_where(code, r, e, kUnordered, 0, kNan, t);
  code.vandps(x, x, code.bits(whole && std::fmod(b, 2) != 0 ? kSignBit : 0));
  code.vorps(x, x, r);
}

}  // namespace

void polynomial(Assembler& code, const Vector& result, const Vector& x,
                std::initializer_list<double> coefficients) {
  code.vmovups(result, code.real(*coefficients.begin()));
  for (const auto* c = coefficients.begin() + 1; c != coefficients.end(); ++c) {
    code.vfmadd213ps(result, x, code.real(*c));
  }
}

void exponential(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1) {
  clamp(code, x, -105, 89, t1);
  reduce(code, x, t0);
  scaled_exponential(code, x, t0, t1);
}

void short_exponential(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1) {
  split_exponential(code, x, t0, t1);
  code.vaddps(x, x, code.real(1));
  code.vmulps(x, x, t0);
}

void exponential_less_one(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1) {
  split_exponential(code, x, t0, t1);
  code.vsubps(t1, t0, code.real(1));
  code.vfmadd213ps(x, t0, t1);
}

void logarithm(Assembler& code, const Vector& x, const Scratch& scratch) {
  const auto& [result, e, t, unused] = scratch;
  split_logarithm(code, x, scratch);
  code.vfmadd231ps(result, e, code.real(std::numbers::ln2 - kLn2High));
  code.vfmadd231ps(result, e, code.real(kLn2High));
  replace_where(code, result, x, kEqual, 0, -kInfinity, t);
  replace_where(code, result, x, kEqual, kInfinity, kInfinity, t);
  code.compare_floats(t, x, code.real(0), kLessOrUnordered);
  code.bit_or(x, result, t);
}

void logarithm_of_one_plus(Assembler& code, const Vector& x, const Vector& t0, const Vector& t1) {
  code.vaddps(t0, x, code.real(2));
  code.vdivps(x, x, t0);
  twice_atanh(code, x, t0, t1);
}

void power(Assembler& code, const Vector& x, float exponent, const Scratch& scratch) {
  if (exponent == 0) return code.vmovups(x, code.real(1));
  if (exponent == 1) return;
  if (exponent == 2) return code.vmulps(x, x, x);
  if (exponent != -1) return general_power(code, x, exponent, scratch);
  code.vmovups(scratch[0], code.real(1));
  code.vdivps(x, scratch[0], x);
}

}  // namespace assay::optimized
