// Vector instructions that compute with floats, or convert them. Lanes are passed as bits, so that
// a NaN keeps its payload. MXCSR is taken to round to nearest, and its flags are not kept.
#include <cmath>

#include "harness/emulation/x86/numerics.h"

namespace assay::x86 {
namespace {

U32 difference(U32 x, U32 y) { return first_nan_or(as_bits(as_float(x) - as_float(y)), x, y); }
U32 product(U32 x, U32 y) { return first_nan_or(as_bits(as_float(x) * as_float(y)), x, y); }
U32 quotient(U32 x, U32 y) { return first_nan_or(as_bits(as_float(x) / as_float(y)), x, y); }

U32 root(U32 x) {
  if (is_nan(x)) return x | kQuietBit;
  return as_float(x) < 0 ? kDefaultNan : as_bits(std::sqrt(as_float(x)));
}

// A NaN, or a pair of zeros, gives the second operand.
U32 least(U32 x, U32 y) { return as_float(x) < as_float(y) ? x : y; }
U32 greatest(U32 x, U32 y) { return as_float(x) > as_float(y) ? x : y; }

Vector negated(const Vector& vector) {
  return make_vector<U32>([&](int i) {
    const U32 x = vector.get<U32>(i);
    return is_nan(x) ? x : x ^ kSignBit;
  });
}

// The digits of the name are the operands that are multiplied, and then the one that is added.
template <int kOrder, int kProductSign = 1, int kAddendSign = 1>
Vector fused(const Inputs& in) {
  const Vector* const operands[] = {nullptr, &in.old, &in.a, &in.b};
  const Vector &x = *operands[kOrder / 100], &y = *operands[kOrder / 10 % 10];
  const Vector& z = *operands[kOrder % 10];
  if (kProductSign < 0) return multiply_add(negated(x), y, z);
  return kAddendSign < 0 ? multiply_add(x, y, negated(z)) : multiply_add(x, y, z);
}

// Bit 4 of the predicate only chooses which NaNs signal.
Vector compare(const Inputs& in) {
  enum { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8, kAny = 15 };
  constexpr int kFirstFour[] = {kEqual, kLess, kLess | kEqual, kUnordered};
  const int accepted = kFirstFour[in.immediate & 3] ^ (in.immediate & 4 ? kAny : 0) ^
                       (in.immediate & 8 ? kUnordered : 0);
  return make_vector<U32>([&](int i) {
    const float x = in.a.get<float>(i), y = in.b.get<float>(i);
    const int relation = x < y ? kLess : x == y ? kEqual : x > y ? kGreater : kUnordered;
    return ones_if((accepted & relation) != 0);
  });
}

Rounding rounding_of(int immediate) {
  return immediate & 4 ? Rounding::nearest : static_cast<Rounding>(immediate & 3);
}

// The immediate's high four bits count the binary places that are kept.
U32 rounded_to_places(U32 x, int immediate) {
  if (is_nan(x)) return x | kQuietBit;
  const double scale = 1 << (immediate >> 4), value = as_float(x) * scale;
  const Rounding rounding = rounding_of(immediate);
  const double whole = rounding == Rounding::nearest ? std::nearbyint(value)
                       : rounding == Rounding::down  ? std::floor(value)
                       : rounding == Rounding::up    ? std::ceil(value)
                                                     : std::trunc(value);
  return as_bits(static_cast<float>(whole / scale));
}

U32 rounded(U32 x, int immediate) { return rounded_to_places(x, immediate & 15); }

float from_integer(S32 x) { return static_cast<float>(x); }

S32 truncated_to_integer(float x) {
  return std::fabs(x) < 0x1p31F ? static_cast<S32>(x) : std::numeric_limits<S32>::min();
}

S32 to_integer(float x) { return truncated_to_integer(std::nearbyint(x)); }

U16 to_f16_as_told(U32 x, int immediate) { return f32_to_f16(x, rounding_of(immediate)); }
U16 to_f16(U32 x) { return f32_to_f16(x, Rounding::nearest); }

template <U8 (*kNarrow)(U16, bool), bool kSaturate>
U8 to_f8(U16 x) {
  return kNarrow(x, kSaturate);
}

// The second source fills the low half.
template <U16 (*kNarrow)(U32)>
Vector narrow_two(const Inputs& in) {
  const int count = in.bytes / 4;
  return make_vector<U16>(
      [&](int i) { return kNarrow((i < count ? in.b : in.a).get<U32>(i % count)); });
}

template <U32 (*kWiden)(U16)>
Vector broadcast_widened(const Inputs& in) {
  const U32 value = kWiden(in.a.get<U16>(0));
  return make_vector<U32>([value](int) { return value; });
}

template <U32 (*kWiden)(U16), int kHalf>
Vector widen_alternate(const Inputs& in) {
  return widen_halves<kWiden>(in.a, kHalf);
}

// Two fused steps, the odd pair first.
template <U32 (*kWiden)(U16)>
Vector add_pair_products(const Inputs& in) {
  const FlushToZero flush;
  const auto step = [&](int half, const Vector& sum) {
    return multiply_add(widen_halves<kWiden>(in.a, half), widen_halves<kWiden>(in.b, half), sum);
  };
  return step(0, step(1, in.old));
}

constexpr Needs kNeConvert{Feature::avx_ne_convert, {}}, kBf16{{}, Feature::avx512_bf16};
constexpr Needs kFp16{{}, Feature::avx512_fp16}, kAvx10{{}, Feature::avx10_2};

constexpr Definition kTable[] = {
    {"vaddps", kBoth, each<float_sum>},
    {"vsubps", kBoth, each<difference>},
    {"vmulps", kBoth, each<product>},
    {"vdivps", kBoth, each<quotient>},
    {"vsqrtps", kBoth, each<root>},
    {"vminps", kBoth, each<least>},
    {"vmaxps", kBoth, each<greatest>},
    {"vhaddps", kVex, horizontal<U32, float_sum>},
    {"vfmadd132ps", kBoth, fused<132>},
    {"vfmadd213ps", kBoth, fused<213>},
    {"vfmadd231ps", kBoth, fused<231>},
    {"vfnmadd132ps", kBoth, fused<132, -1>},
    {"vfnmadd213ps", kBoth, fused<213, -1>},
    {"vfnmadd231ps", kBoth, fused<231, -1>},
    {"vfmsub132ps", kBoth, fused<132, 1, -1>},
    {"vfmsub213ps", kBoth, fused<213, 1, -1>},
    {"vfmsub231ps", kBoth, fused<231, 1, -1>},
    {"vcmpps", kBoth, compare},
    {"vroundps", kVex, each_with_immediate<rounded>},
    {"vrndscaleps", kEvex, each_with_immediate<rounded_to_places>},
    {"vcvtdq2ps", kBoth, each<from_integer>},
    {"vcvtps2dq", kBoth, each<to_integer>},
    {"vcvttps2dq", kBoth, each<truncated_to_integer>},

    {"vcvtph2ps", kBoth, each<f16_to_f32>, 4, 0, 2},
    {"vcvtps2ph", kBoth, each_with_immediate<to_f16_as_told>, 2, 0, 4},
    {"vcvtph2psx", kFp16, each<f16_to_f32>, 4, 0, 2},
    {"vcvtps2phx", kFp16, each<to_f16>, 2, 0, 4},
    {"vcvt2ps2phx", kAvx10, narrow_two<to_f16>, 2, kWhole},
    {"vdpphps", kAvx10, add_pair_products<f16_to_f32>},

    {"vcvtneps2bf16", {Feature::avx_ne_convert, Feature::avx512_bf16}, each<f32_to_bf16>, 2, 0, 4},
    {"vcvtne2ps2bf16", kBf16, narrow_two<f32_to_bf16>, 2, kWhole},
    {"vdpbf16ps", kBf16, add_pair_products<bf16_to_f32>},

    {"vbcstnebf162ps", kNeConvert, broadcast_widened<bf16_to_f32>},
    {"vbcstnesh2ps", kNeConvert, broadcast_widened<f16_to_f32>},
    {"vcvtneebf162ps", kNeConvert, widen_alternate<bf16_to_f32, 0>},
    {"vcvtneobf162ps", kNeConvert, widen_alternate<bf16_to_f32, 1>},
    {"vcvtneeph2ps", kNeConvert, widen_alternate<f16_to_f32, 0>},
    {"vcvtneoph2ps", kNeConvert, widen_alternate<f16_to_f32, 1>},

    {"vcvthf82ph", kAvx10, each<hf8_to_f16>, 2, kWhole, 1},
    {"vcvtph2hf8", kAvx10, each<to_f8<f16_to_hf8, false>>, 1, 0, 2},
    {"vcvtph2hf8s", kAvx10, each<to_f8<f16_to_hf8, true>>, 1, 0, 2},
    {"vcvtph2bf8", kAvx10, each<to_f8<f16_to_bf8, false>>, 1, 0, 2},
    {"vcvtph2bf8s", kAvx10, each<to_f8<f16_to_bf8, true>>, 1, 0, 2},
};

}  // namespace

std::span<const Definition> float_instructions() { return kTable; }

}  // namespace assay::x86
