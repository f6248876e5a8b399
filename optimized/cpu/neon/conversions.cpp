#include "optimized/cpu/neon/conversions.h"

#include <algorithm>

namespace assay::optimized::neon {
namespace {

constexpr std::uint32_t kMantissaBits = 23, kBias = 127, kNan = 0x7fc00000;

Quad all(std::uint32_t value) { return vdupq_n_u32(value); }
Floats power_of_two(int exponent) { return floats(all((kBias + exponent) << kMantissaBits)); }
Floats smallest_normal(const FloatFormat& format) { return power_of_two(1 - format.bias); }

template <class Function>
void transform(std::span<Quad> values, Function function) {
  for (Quad& x : values) x = function(x);
}

template <class Code>
Quad extended(Quad packed) {
  if constexpr (sizeof(Code) == 1) return vmovl_u16(vget_low_u16(vmovl_u8(low_bytes(packed))));
  return sizeof(Code) == 2 ? vmovl_u16(low_halves(packed)) : packed;
}

template <class Code>
void load_line(const Line& from, Quad* to) {
  if (from.stride == 0) {
    std::fill_n(to, quads_in(from.count), all(read<Code>(from.address)));
    return;
  }
  const Index pitch = from.stride * Index{sizeof(Code)};
  int lane = 0;
  for (; from.stride == 1 && lane + kLanes <= from.count; lane += kLanes)
    *to++ = extended<Code>(load_packed<Code>(from.address + lane * pitch));
  for (; lane < from.count; lane += kLanes) {
    *to++ =
        extended<Code>(load_packed<Code>(from.address + lane * pitch, from.count - lane, pitch));
  }
}

template <class Code>
void store_line(const Line& to, const Quad* from) {
  const Index pitch = to.stride * Index{sizeof(Code)};
  int lane = 0;
  for (; to.stride == 1 && lane + kLanes <= to.count; lane += kLanes) {
    const Index address = to.address + lane * pitch;
    const Quad x = from[lane / kLanes];
    const uint16x4_t halves = vmovn_u32(x);
    if (sizeof(Code) == 4) write(address, x);
    if (sizeof(Code) == 2) write(address, halves);
    if (sizeof(Code) == 1)
      write(address,
            vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(halves, halves))), 0));
  }
  for (; lane < to.count; ++lane)
    write(to.address + lane * pitch, static_cast<Code>(from[lane / kLanes][lane % kLanes]));
}

Quad from_f16(Quad codes) { return bits(vcvt_f32_f16(vreinterpret_f16_u16(vmovn_u32(codes)))); }

// Read as if normal, a code is worth n; a subnormal one is really worth 2n less the smallest
// normal, which for it alone is the smaller of the two. For formats without an infinity.
void widen_small_floats(const FloatFormat& format, std::span<Quad> values) {
  const std::uint32_t width = format.exponent_bits + format.mantissa_bits, sign = 1U << width;
  const std::uint32_t shift = kMantissaBits - format.mantissa_bits;
  const bool top_is_nan = format.specials == Specials::top_code_is_nan;
  const std::uint32_t nan_mask = top_is_nan ? sign - 1 : ~0U;
  const std::uint32_t nan = top_is_nan ? sign - 1 : format.specials == Specials::none ? ~0U : sign;
  transform(values, [&](Quad code) {
    const Floats n =
        floats(((code & (sign - 1)) << shift) + ((kBias - format.bias) << kMantissaBits));
    const Quad size = bits(vminq_f32(n, n + n - smallest_normal(format)));
    return vbslq_u32(vceqq_u32(code & nan_mask, all(nan)), all(kNan),
                     size | (code & sign) << (31 - width));
  });
}

// Adding a large enough power of two makes the hardware round to the format's last bit, and leaves
// the count of such steps in the low bits of the sum. Magnitudes compare as integers.
void narrow_to_f8(DataType type, std::span<Quad> values) {
  const FloatFormat format = float_format(type);
  const std::uint32_t shift = kMantissaBits - format.mantissa_bits;
  const Quad most = bits(real(highest(type))), least_binade = bits(smallest_normal(format));
  transform(values, [&](Quad x) {
    const Quad size = x & ~kSignBit, limited = vminq_u32(size, most), sign = x >> 24 & 0x80;
    const Quad binade = vmaxq_u32(limited & kExponent, least_binade);
    const Quad large = binade + (shift << kMantissaBits);
    const Quad code =
        bits(floats(limited) + floats(large)) - large + ((binade - least_binade) >> shift);
    const Quad not_finite = vcgeq_u32(size, all(kExponent));
    if (format.specials == Specials::minus_zero_is_nan)
      return vbslq_u32(not_finite, all(0x80), code | (sign & vtstq_u32(code, code)));
    if (format.specials != Specials::ieee) return sign | code | (not_finite & 0x7f);
    // Infinity is the code after the highest.
    return sign | (code + (not_finite & 1)) | (vcgtq_u32(size, all(kExponent)) & 0x7f);
  });
}

}  // namespace

std::span<Quad> load_codes(const Line& from, Quad* to) {
  if (from.size == 4) load_line<std::uint32_t>(from, to);
  if (from.size == 2) load_line<std::uint16_t>(from, to);
  if (from.size == 1) load_line<std::uint8_t>(from, to);
  return {to, to + quads_in(from.count)};
}

void store_codes(const Line& to, const Quad* from) {
  if (to.size == 4) store_line<std::uint32_t>(to, from);
  if (to.size == 2) store_line<std::uint16_t>(to, from);
  if (to.size == 1) store_line<std::uint8_t>(to, from);
}

void widen(DataType type, std::span<Quad> values) {
  switch (type) {
    case DataType::f32:
    case DataType::s32:
    case DataType::u8:
    case DataType::u4:
      return;
    case DataType::s8:
      return transform(values, [](Quad x) { return bits(ints(x << 24) >> 24); });
    case DataType::s4:
      return transform(values, [](Quad x) { return bits(ints(x << 28) >> 28); });
    case DataType::bf16:
      return transform(values, [](Quad x) { return x << 16; });
    case DataType::f16:
      return transform(values, [](Quad x) { return from_f16(x); });
    case DataType::f8_e5m2:  // The high byte of an f16.
      return transform(values, [](Quad x) { return from_f16(x << 8); });
    case DataType::e8m0:  // An f32's exponent field, but for the least and for NaN.
      return transform(values, [](Quad x) {
        return vmaxq_u32(x << kMantissaBits, bits(real(0x1p-127))) |
               (vceqq_u32(x, all(0xff)) & kNan);
      });
    default:
      return widen_small_floats(float_format(type), values);
  }
}

void narrow(DataType type, std::span<Quad> values) {
  const auto to_integers = [&](std::int32_t least, std::int32_t most) {
    transform(values, [&](Quad x) {
      return bits(
          vminq_s32(vmaxq_s32(vcvtnq_s32_f32(floats(x)), vdupq_n_s32(least)), vdupq_n_s32(most)));
    });
  };
  switch (type) {
    case DataType::f32:
      return;
    case DataType::s32:
      return to_integers(INT32_MIN, INT32_MAX);
    case DataType::s8:
      return to_integers(INT8_MIN, INT8_MAX);
    case DataType::u8:
      return to_integers(0, UINT8_MAX);
    case DataType::f16:
      return transform(
          values, [](Quad x) { return vmovl_u16(vreinterpret_u16_f16(vcvt_f16_f32(floats(x)))); });
    case DataType::bf16:
      return transform(values, [](Quad x) {
        return vbslq_u32(vceqq_f32(floats(x), floats(x)), x + 0x7fff + (x >> 16 & 1), all(kNan)) >>
               16;
      });
    default:
      return narrow_to_f8(type, values);
  }
}

std::span<Quad> load_as_stored(DataType type, const Line& from, Quad* to) {
  const std::span values(to, to + quads_in(from.count));
  if (from.size == 1 && bits_of(type) == 4) {
    for (Index i = 0; i < std::ssize(values); ++i)
      to[i] = vshlq_u32(all(read<std::uint16_t>(from.address + 2 * i)), Ints{0, -4, -8, -12}) & 0xf;
  } else {
    load_codes(from, to);
  }
  widen(type, values);
  return values;
}

// floor(value / step + draw) * step, with the draw in (0, 1) and coarse enough for an exact sum.
void round_stochastically(DataType type, std::span<Quad> values, Index first, Index stride) {
  const FloatFormat format = float_format(type);
  // A finite value stays finite here, so that an f8 store still saturates it.
  const Floats largest_step = size_of(type) == 1 ? real(highest(type)) : power_of_two(127);
  const auto apart = static_cast<std::uint32_t>(stride);
  Quad places = Quad{0, 1, 2, 3} * apart + static_cast<std::uint32_t>(first);
  for (Quad& x : values) {
    Quad hash = places * 0x9e3779b1U ^ x;
    hash = (hash ^ hash >> 15) * 0x85ebca6bU;
    const Floats draw = vcvtq_f32_u32(hash >> 21 | 1) * real(0x1p-11);
    const Floats binade =
        vminq_f32(vmaxq_f32(floats(x & kExponent), smallest_normal(format)), power_of_two(127));
    const Floats step = binade * power_of_two(-format.mantissa_bits);
    x = bits(vrndmq_f32(floats(x) / step + draw) * vminq_f32(step, largest_step));
    places += kLanes * apart;
  }
}

}  // namespace assay::optimized::neon
