// The kernels of `neon` are compiled ahead of time, from intrinsics. A vector of the target
// interface has eight lanes, and so is two of these quads: tiles have the shapes that AVX2's have.
#pragma once

#include <arm_neon.h>

#include <cstdint>

#include "problems/tensor/index.h"

namespace assay::optimized::neon {

inline constexpr int kLanes = 4, kQuadBytes = 16;
inline constexpr std::uint32_t kSignBit = 0x80000000, kExponent = 0x7f800000;

using Quad = uint32x4_t;  // Any four lanes of 32 bits. Its arithmetic wraps.
using Floats = float32x4_t;
using Ints = int32x4_t;

inline Floats floats(Quad x) { return vreinterpretq_f32_u32(x); }
inline Ints ints(Quad x) { return vreinterpretq_s32_u32(x); }
inline Quad bits(Floats x) { return vreinterpretq_u32_f32(x); }
inline Quad bits(Ints x) { return vreinterpretq_u32_s32(x); }
inline Floats real(double value) { return vdupq_n_f32(static_cast<float>(value)); }
inline Quad integers_to_floats(Quad x) { return bits(vcvtq_f32_s32(ints(x))); }

constexpr int quads_in(int lanes) { return (lanes + kLanes - 1) / kLanes; }

// Calls give addresses as numbers, since an origin may lie outside its buffer.
template <class T>
T* pointer_to(Index address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T>
T read(Index address) {
  T value;
  __builtin_memcpy(&value, pointer_to<const void>(address), sizeof value);
  return value;
}

template <class T>
void write(Index address, T value) {
  __builtin_memcpy(pointer_to<void>(address), &value, sizeof value);
}

// Four neighbouring codes, into the low bytes.
template <class Code>
Quad load_packed(Index address) {
  if constexpr (sizeof(Code) == 1) return Quad{read<std::uint32_t>(address)};
  if constexpr (sizeof(Code) == 2) return vcombine_u32(read<uint32x2_t>(address), uint32x2_t{});
  if constexpr (sizeof(Code) == 4) return read<Quad>(address);
}

// One to four, `pitch` bytes apart, and then zeros. No other byte is touched.
template <class Code>
Quad load_packed(Index address, int count, Index pitch = sizeof(Code)) {
  using Codes [[gnu::vector_size(kQuadBytes)]] = Code;
  Codes codes{read<Code>(address)};
  if (count > 1) codes[1] = read<Code>(address + pitch);
  if (count > 2) codes[2] = read<Code>(address + 2 * pitch);
  if (count > 3) codes[3] = read<Code>(address + 3 * pitch);
  return reinterpret_cast<Quad>(codes);
}

inline uint16x4_t low_halves(Quad packed) { return vget_low_u16(vreinterpretq_u16_u32(packed)); }
inline uint8x8_t low_bytes(Quad packed) { return vget_low_u8(vreinterpretq_u8_u32(packed)); }

}  // namespace assay::optimized::neon
