// Conversions between f32 and every stored type, in integer arithmetic: the same on each device,
// whichever types its hardware and headers know.
#pragma once

#include <cmath>

#include "optimized/gpu/kernels/job.h"
#include "optimized/gpu/kernels/source.h"

namespace assay::optimized::gpu {

inline constexpr Word kF32Sign = 0x80000000, kF32Infinity = 0x7f800000, kF32Nan = 0x7fc00000;
inline constexpr Word kF32HalfSmallestNormal = 0x00400000;

ASSAY_DEVICE std::int32_t integer_of(const Format& format, Word code) {
  return static_cast<std::int32_t>((code ^ format.sign) - format.sign);
}

// Of a float type that is narrower than f32.
ASSAY_DEVICE float widen(const Format& format, Word code) {
  const Word rest = code & (format.sign - 1), sign = code == rest ? 0 : kF32Sign;
  const float rebias = bits_as<float>(static_cast<Word>(254 - format.bias) << 23);
  Word bits = bits_as<Word>(bits_as<float>(rest << (23 - format.mantissa_bits)) * rebias);
  if (rest > format.largest) bits = rest == format.infinity ? kF32Infinity : kF32Nan;
  return bits_as<float>(code == format.nan ? kF32Nan : bits | sign);
}

// To nearest, ties to even; or, if `stochastic`, away from zero as often as `random` is below the
// share of the way there.
ASSAY_DEVICE Word narrow(const Format& format, float value, bool stochastic = false,
                         Word random = 0) {
  const Word magnitude = bits_as<Word>(value) & ~kF32Sign;
  const Word sign = magnitude == bits_as<Word>(value) ? 0 : format.sign;
  const int exponent = greatest(static_cast<int>(magnitude >> 23), 1);
  const Word significand = magnitude - (static_cast<Word>(exponent - 1) << 23);
  const int field = exponent - 127 + format.bias;
  const int dropped = least(23 - format.mantissa_bits + greatest(1 - field, 0), 31);
  const Word nudge = stochastic ? random >> (32 - dropped)
                                : (1U << (dropped - 1)) - 1 + (significand >> dropped & 1);
  const Word code = (static_cast<Word>(greatest(field, 1) - 1) << format.mantissa_bits) +
                    ((significand + nudge) >> dropped);
  if (magnitude >= kF32Infinity) {
    return magnitude == kF32Infinity && format.infinity != 0 ? sign | format.infinity : format.nan;
  }
  if (code == 0 && format.nan == format.sign) return 0;
  return sign | least(code, format.overflow);
}

// Each of these takes four codes to the bits of four f32 values, or back.
ASSAY_DEVICE void decode(const Format& format, Words& quad) {
  if (!format.is_float) {
    ASSAY_UNROLLED
    for (Word& word : quad.at) word = bits_as<Word>(static_cast<float>(integer_of(format, word)));
  } else if (format.bytes < 4) {
    ASSAY_UNROLLED
    for (Word& word : quad.at) {
      const bool least_e8m0 = format.mantissa_bits == 0 && word == 0;  // It has no zero.
      word = least_e8m0 ? kF32HalfSmallestNormal : bits_as<Word>(widen(format, word));
    }
  }
}

// The draw is a hash of the value and its place, so that runs repeat.
ASSAY_DEVICE Word draw(Word value, Word place) {
  Word hash = place * 0x9e3779b1U ^ value;
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  return (hash ^ hash >> 13) * 0xc2b2ae35U;
}

ASSAY_DEVICE void encode(const Format& format, Words& quad, bool stochastic = false, Word place = 0,
                         Word stride = 0) {
  if (!format.is_float) {
    const Word mask = format.bytes == 1 ? 0xff : ~0U;
    ASSAY_UNROLLED
    for (Word& word : quad.at) {
      const float clamped = fminf(fmaxf(bits_as<float>(word), format.lowest), format.highest);
      word = static_cast<Word>(static_cast<std::int32_t>(rintf(clamped))) & mask;
    }
  } else if (format.bytes < 4) {
    ASSAY_UNROLLED
    for (int i = 0; i < kQuad; ++i) {
      const Word random = stochastic ? draw(quad.at[i], place + i * stride) : 0;
      quad.at[i] = narrow(format, bits_as<float>(quad.at[i]), stochastic, random);
    }
  }
}

}  // namespace assay::optimized::gpu
