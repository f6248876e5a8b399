#include "optimized/cpu/x86/conversions.h"

#include <cmath>
#include <vector>

namespace assay::optimized {
namespace {

constexpr std::uint32_t kExponent = 0x7f800000;
constexpr int kMantissaBits = 23, kBias = 127;

double smallest_normal(const FloatFormat& format) { return std::ldexp(1, 1 - format.bias); }

// `x` holds sign-extended codes. Read as if normal, a code is worth n; a subnormal one is really
// worth 2n less the smallest normal, which for it alone is the smaller of the two.
void widen_f8(Assembler& code, const FloatFormat& format, const Vector& x, const Vector& size,
              const Vector& t) {
  code.bit_and(size, x, code.bits(0x7f));
  if (format.specials == Specials::minus_zero_is_nan) {
    code.equal_integers(t, x, code.bits(0xffffff80));
  } else {
    code.equal_integers(t, size, code.bits(0x7f));
  }
  code.bit_and(x, x, code.bits(kSignBit));
  code.bit_or(x, x, t);
  code.vpslld(size, size, kMantissaBits - format.mantissa_bits);
  code.vpaddd(size, size, code.bits((kBias - format.bias) << kMantissaBits));
  code.vaddps(t, size, size);
  code.vsubps(t, t, code.real(smallest_normal(format)));
  code.vminps(size, size, t);
  code.bit_or(x, x, size);
}

// A whole vector of them. Each arrives in the top bits of its lane.
void load_nibbles(Assembler& code, const Vector& x, const Elements& from) {
  const Xmm bytes = low_xmm(x);
  code.wide() ? code.vmovq(bytes, code.ptr[from.address])
              : code.vmovd(bytes, code.ptr[from.address]);
  code.vpunpcklbw(bytes, bytes, bytes);
  code.vpmovzxbd(x, bytes);
  std::vector<std::uint32_t> shifts(code.lanes());
  for (std::size_t lane = 0; lane < shifts.size(); ++lane) shifts[lane] = lane % 2 == 0 ? 28 : 24;
  code.vpsllvd(x, x, code.table(shifts));
}

// The code is an f32's exponent field, but for the least, which is subnormal, and for NaN.
void widen_e8m0(Assembler& code, const Vector& x, const Vector& is_nan) {
  code.equal_integers(is_nan, x, code.bits(0xff));
  code.vpslld(x, x, kMantissaBits);
  code.vpmaxsd(x, x, code.real(0x1p-127));
  code.bit_or(x, x, is_nan);
}

// Adding a large enough power of two makes the hardware round to the format's last bit, and leaves
// the count of such steps in the low bits of the sum.
void narrow_to_f8(Assembler& code, DataType type, const Vector& x, const Scratch& scratch) {
  const FloatFormat format = float_format(type);
  const int shift = kMantissaBits - format.mantissa_bits;
  const auto& [size, result, binade, t] = scratch;
  code.bit_and(size, x, code.bits(~kSignBit));
  code.vminps(result, size, code.real(highest(type)));
  code.bit_and(binade, result, code.bits(kExponent));
  code.vmaxps(binade, binade, code.real(smallest_normal(format)));
  code.vpaddd(t, binade, code.bits(shift << kMantissaBits));
  code.vaddps(result, result, t);
  code.vpsubd(result, result, t);
  code.vpsubd(binade, binade, code.real(smallest_normal(format)));
  code.vpsrld(binade, binade, shift);
  code.vpaddd(result, result, binade);

  code.vpsrld(x, x, 24);
  code.bit_and(x, x, code.bits(0x80));
  code.greater_integers(t, size, code.bits(kExponent - 1));  // Infinite or NaN.
  if (format.specials == Specials::minus_zero_is_nan) {
    code.greater_integers(binade, result, code.bits(0));
    code.bit_and(x, x, binade);
    code.bit_or(x, x, result);
    code.select(x, x, code.bits(0x80), t);
    return;
  }
  if (format.specials == Specials::ieee) {
    code.vpsubd(result, result, t);  // Infinity is the code after the highest.
    code.greater_integers(t, size, code.bits(kExponent));
  }
  code.bit_or(x, x, result);
  code.bit_or(x, x, t);
}

void narrow_to_bf16(Assembler& code, const Vector& x, const Vector& odd, const Vector& is_nan) {
  code.compare_floats(is_nan, x, x, kUnordered);
  code.vpsrld(odd, x, 16);
  code.bit_and(odd, odd, code.bits(1));
  code.vpaddd(x, x, code.bits(0x7fff));
  code.vpaddd(x, x, odd);
  code.bit_or(x, x, is_nan);
  code.vpsrld(x, x, 16);
}

// Into the low half, where the ISA has the instruction.
bool convert_to_bf16(Assembler& code, const Vector& x) {
  if (!code.has(Feature::avx512_bf16) && !code.has(Feature::avx_ne_convert)) return false;
  code.vcvtneps2bf16(code.packed(x, 2), x,
                     code.has(Feature::avx512_bf16) ? Xbyak::EvexEncoding : Xbyak::VexEncoding);
  code.flushes_subnormals = true;
  return true;
}

bool broadcast_as_f32(Assembler& code, const Vector& target, DataType type, const RegExp& address) {
  if (size_of(type) != 2 || !broadcasts_as_f32(code.isa(), type)) return false;
  if (type == DataType::bf16) {
    code.vbcstnebf162ps(target, code.ptr[address]);
    code.flushes_subnormals = true;
  } else if (code.has(Feature::avx512_fp16)) {
    code.vcvtph2psx(target, code.ptr_b[address]);
  } else {
    code.vbcstnesh2ps(target, code.ptr[address]);
  }
  return true;
}

// vcvtps2dq gives the lowest s32 for anything out of range, which is right at the low end only.
void to_small_integer(Assembler& code, const Vector& x) {
  code.vminps(x, x, code.real(255));
  code.vcvtps2dq(x, x);
}

void pack_to_bytes(Assembler& code, DataType type, const Xmm& low, const Xmm& high) {
  type == DataType::u8 ? code.vpackuswb(low, low, high) : code.vpacksswb(low, low, high);
}

}  // namespace

// A float's three bits of magnitude index a table.
void widen_nibbles(Assembler& code, DataType type, const Vector& x, const Vector& scratch) {
  if (!is_float(type)) return lowest(type) < 0 ? code.vpsrad(x, x, 28) : code.vpsrld(x, x, 28);
  std::vector<std::uint32_t> magnitudes(code.lanes());
  for (std::uint32_t i = 0; i < magnitudes.size(); ++i)
    magnitudes[i] = encode(DataType::f32, decode(type, i % 8));
  code.vpsrld(scratch, x, 28);
  code.vpermps(scratch, scratch, code.table(magnitudes));
  code.bit_and(x, x, code.bits(kSignBit));
  code.bit_or(x, x, scratch);
}

void load_as_stored(Assembler& code, const Vector& target, DataType type, const Elements& from,
                    const Vector& scratch0, const Vector& scratch1) {
  if (bits_of(type) == 4) {
    load_nibbles(code, target, from);
    return widen_nibbles(code, type, target, scratch0);
  }
  const Xmm half = code.packed(target, 2);
  if (from.stride == 0 && broadcast_as_f32(code, target, type, from.address)) return;
#if ASSAY_ENCODES_AVX10_2
  if (type == DataType::f8_e4m3 && code.has(Feature::avx10_2)) {
    load_packed(code, target, from, scratch0);
    code.vcvthf82ph(half, low_xmm(target));
    return code.vcvtph2ps(target, half);
  }
#endif
  switch (type) {
    case DataType::f16:
      if (from.fill(code)) return code.vcvtph2ps(target, code.ptr[from.address]);
      load_packed(code, target, from, scratch0);
      return code.vcvtph2ps(target, half);
    case DataType::bf16:
      load_widened(code, target, from, Extend::with_zeros, scratch0);
      return code.vpslld(target, target, 16);
    case DataType::f8_e5m2:  // The high byte of an f16.
      load_packed(code, target, from, scratch0);
      code.vpmovzxbw(half, low_xmm(target));
      code.vpsllw(half, half, 8);
      return code.vcvtph2ps(target, half);
    case DataType::e8m0:
      load_widened(code, target, from, Extend::with_zeros, scratch0);
      return widen_e8m0(code, target, scratch0);
    default:
      load_widened(code, target, from,
                   type == DataType::u8 ? Extend::with_zeros : Extend::with_sign, scratch0);
      if (is_float(type) && from.size == 1) {
        widen_f8(code, float_format(type), target, scratch0, scratch1);
      }
  }
}

void load_as_float(Assembler& code, const Vector& target, DataType type, const Elements& from,
                   const Vector& scratch0, const Vector& scratch1) {
  load_as_stored(code, target, type, from, scratch0, scratch1);
  if (!is_float(type)) code.vcvtdq2ps(target, target);
}

void store_float(Assembler& code, DataType type, const Elements& to, const Vector& value,
                 const Scratch& scratch) {
  const Xmm half = code.packed(value, 2);
  switch (type) {
    case DataType::f32:
      break;
    case DataType::f16:
      code.vcvtps2ph(half, value, 0);
      break;
    case DataType::bf16:
      if (convert_to_bf16(code, value)) break;
      narrow_to_bf16(code, value, scratch[0], scratch[1]);
      return store_truncated(code, to, value, scratch[0]);
    case DataType::s32:
      code.compare_floats(scratch[0], value, code.real(0x1p31), kAtLeast);
      code.vcvtps2dq(value, value);
      code.bit_xor(value, value, scratch[0]);
      break;
    case DataType::u8:
    case DataType::s8:
      to_small_integer(code, value);
      if (code.wide()) {
        if (type == DataType::u8) code.vpmaxsd(value, value, code.bits(0));
        type == DataType::u8 ? code.vpmovdb(low_xmm(value), value)
                             : code.vpmovsdb(low_xmm(value), value);
        break;
      }
      code.vextracti128(low_xmm(scratch[0]), value, 1);
      code.vpackssdw(half, half, low_xmm(scratch[0]));
      pack_to_bytes(code, type, half, half);
      break;
    default:
      narrow_to_f8(code, type, value, scratch);
      return store_truncated(code, to, value, scratch[0]);
  }
  store_packed(code, to, value);
}

void narrow_in_lanes(Assembler& code, DataType type, const Vector& value, const Scratch& scratch) {
  const Xmm half = code.packed(value, 2);
  if (type == DataType::f16) {
    code.vcvtps2ph(half, value, 0);
  } else if (!convert_to_bf16(code, value)) {
    return narrow_to_bf16(code, value, scratch[0], scratch[1]);
  }
  code.vpmovzxwd(value, half);
}

void store_sixteen_bytes(Assembler& code, DataType type, const RegExp& address, const Vector& first,
                         const Vector& second) {
  to_small_integer(code, first);
  to_small_integer(code, second);
  code.vpackssdw(first, first, second);
  code.vextracti128(low_xmm(second), first, 1);
  pack_to_bytes(code, type, low_xmm(first), low_xmm(second));
  code.vpshufd(low_xmm(first), low_xmm(first), 0b11'01'10'00);
  code.vmovups(code.ptr[address], low_xmm(first));
}

// floor(value / step + draw) * step, with the draw in (0, 1) and coarse enough for an exact sum.
void round_stochastically(Assembler& code, DataType type, const Vector& value, const Vector& places,
                          const Vector& scratch) {
  const FloatFormat format = float_format(type);
  const Vector &draw = places, &step = scratch;
  code.vpmulld(draw, places, code.bits(0x9e3779b1));
  code.bit_xor(draw, draw, value);
  code.vpsrld(scratch, draw, 15);
  code.bit_xor(draw, draw, scratch);
  code.vpmulld(draw, draw, code.bits(0x85ebca6b));
  code.vpsrld(draw, draw, 21);
  code.bit_or(draw, draw, code.bits(1));
  code.vcvtdq2ps(draw, draw);
  code.vmulps(draw, draw, code.real(0x1p-11));

  code.bit_and(step, value, code.bits(kExponent));
  code.vmaxps(step, step, code.real(smallest_normal(format)));
  code.vminps(step, step, code.real(0x1p127));
  code.vmulps(step, step, code.real(std::ldexp(1, -format.mantissa_bits)));
  code.vdivps(value, value, step);
  code.vaddps(value, value, draw);
  code.round(value, kDown);
  // A finite value stays finite here, so that an f8 store still saturates it.
  if (size_of(type) == 1) code.vminps(step, step, code.real(highest(type)));
  code.vmulps(value, value, step);
}

}  // namespace assay::optimized
