// Exponentials, logarithms and powers, by the same reductions and series as the x86 kernels use.
// NaN passes through each, as it does through fmin and fmax.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "optimized/cpu/neon/vectors.h"

namespace assay::optimized::neon {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kLn2High = 0.693359375;  // Short, so that its multiples are exact.

inline Floats clamp(Floats x, double least, double most) {
  return vminq_f32(vmaxq_f32(x, real(least)), real(most));
}

// From the highest power down.
template <class... Rest>
Floats polynomial(Floats x, double first, Rest... rest) {
  Floats result = real(first);
  ((result = vfmaq_f32(real(rest), result, x)), ...);
  return result;
}

inline Floats two_to_the(Ints n) { return floats((bits(n) + 127) << 23); }

// e^x - 1, for |x| up to log(2) / 2.
inline Floats near_exponential_less_one(Floats x) {
  return vfmaq_f32(x, polynomial(x, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 0.5) * x,
                   x);
}

// x = n log 2 + r
struct Reduced {
  Floats r;
  Ints n;
};

inline Reduced reduce(Floats x) {
  const Floats n = vrndnq_f32(x * real(std::numbers::log2e));
  const Floats near = vfmsq_f32(x, n, real(kLn2High));
  return {vfmsq_f32(near, n, real(std::numbers::ln2 - kLn2High)), vcvtnq_s32_f32(n)};
}

// Each half of n is in range where the whole is not.
inline Floats exponential(const Reduced& x) {
  const Ints half = x.n >> 1;
  return (near_exponential_less_one(x.r) + real(1)) * two_to_the(half) * two_to_the(x.n - half);
}

inline Floats exponential(Floats x) { return exponential(reduce(clamp(x, -105, 89))); }

inline Floats exponential_less_one(Floats x) {
  const Reduced reduced = reduce(clamp(x, -88, 89));
  const Floats scale = two_to_the(reduced.n);
  return vfmaq_f32(scale - real(1), near_exponential_less_one(reduced.r), scale);
}

// 2 atanh(s) = log((1 + s) / (1 - s)), for |s| up to 1/3.
inline Floats twice_atanh(Floats s) {
  const Floats square = s * s;
  const Floats series =
      polynomial(square, 1.0 / 15, 1.0 / 13, 1.0 / 11, 1.0 / 9, 1.0 / 7, 1.0 / 5, 1.0 / 3);
  return vfmaq_f32(s + s, s + s, series * square);
}

// For x from 0 to 1.
inline Floats logarithm_of_one_plus(Floats x) { return twice_atanh(x / (x + real(2))); }

// |x| = m 2^e, with m within a factor of sqrt 2 of 1. Both members are finite, and mean nothing for
// zero, infinity or NaN.
struct SplitLogarithm {
  Floats log_m, e;
};

inline SplitLogarithm split_logarithm(Floats x) {
  constexpr std::uint32_t kRootOfHalf = 0x3f3504f3;
  const Floats size = vabsq_f32(x);
  const Quad subnormal = vcltq_f32(size, real(0x1p-126));
  const Quad normal = bits(vbslq_f32(subnormal, size * real(0x1p24), size));
  const Ints e = ints(normal - kRootOfHalf) >> 23;
  const Floats m = floats(normal - (bits(e) << 23));
  return {twice_atanh((m - real(1)) / (m + real(1))), vcvtq_f32_s32(e - ints(subnormal & 24))};
}

inline Floats replaced(Floats x, Quad where, double value) {
  return vbslq_f32(where, real(value), x);
}

inline Floats logarithm(Floats x) {
  const auto [log_m, e] = split_logarithm(x);
  Floats result = vfmaq_f32(log_m, e, real(std::numbers::ln2 - kLn2High));
  result = vfmaq_f32(result, e, real(kLn2High));
  result = replaced(result, vceqzq_f32(x), -kInfinity);
  result = replaced(result, vceqq_f32(x, real(kInfinity)), kInfinity);
  return replaced(result, ~vcgezq_f32(x), kNotANumber);
}

// x^b = 2^n e^r, with n the integer nearest to b log2 x. The large part of r, b e - n, is rounded
// only once it is small, so the error does not grow with the logarithm.
inline Floats power(Floats x, double b) {
  if (b == 0) return real(1);
  if (b == 1) return x;
  if (b == 2) return x * x;
  if (b == -1) return real(1) / x;
  const auto [log_m, e] = split_logarithm(x);
  const Floats n = vrndnq_f32(vfmaq_f32(log_m * real(b * std::numbers::log2e), e, real(b)));
  const Floats r = vfmaq_f32(vfmaq_f32(-n, e, real(b)) * real(std::numbers::ln2), log_m, real(b));
  // r is larger only where n is out of range anyway.
  Floats result = exponential(Reduced{clamp(r, -1, 1), vcvtnq_s32_f32(clamp(n, -200, 200))});

  const bool whole = b == std::floor(b), odd = whole && b / 2 != std::floor(b / 2);
  if (!whole) result = replaced(result, vcltzq_f32(x), kNotANumber);
  result = replaced(result, vceqzq_f32(x), b > 0 ? 0 : kInfinity);
  result = replaced(result, vceqq_f32(vabsq_f32(x), real(kInfinity)), b > 0 ? kInfinity : 0);
  result = replaced(result, ~vceqq_f32(x, x), kNotANumber);
  return floats(bits(result) | (bits(x) & (odd ? kSignBit : 0U)));
}

}  // namespace assay::optimized::neon
