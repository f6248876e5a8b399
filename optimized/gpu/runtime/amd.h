// The kernels' `gpu` argument on AMD's devices.
#pragma once

#include "optimized/gpu/runtime/hardware.h"

namespace assay::optimized::gpu {

class Hardware : public CommonHardware {
  template <class T, int kCount>
  using Vector = T __attribute__((ext_vector_type(kCount)));

 public:
  template <DataType kType>
  ASSAY_DEVICE Word narrow_pair(float low, float high) const {
    const Vector<float, 2> pair = {low, high};
    if constexpr (kType == DataType::f16) {
      return bits_as<Word>(__builtin_convertvector(pair, Vector<_Float16, 2>));
    }
#if defined(__gfx950__)
    return bits_as<Word>(__builtin_convertvector(pair, Vector<__bf16, 2>));
#else
    return bf16_pair_by_integers(low, high);
#endif
  }

  ASSAY_DEVICE float widen_f16(std::uint16_t code) const { return bits_as<_Float16>(code); }

  // Two hints. One wait for all reads, where the compiler would put one before each use.
  ASSAY_DEVICE void wait_for_reads() const {
#if defined(__GFX9__)
    __builtin_amdgcn_s_waitcnt(0x0070);
#endif
  }

  // Since the last barrier, this many chunks were stored and read anew. A wave issues in order, so
  // each goes between matrix instructions.
  template <int kChunks>
  ASSAY_DEVICE void interleave() const {
#if defined(__GFX9__)
    constexpr int kVector = 0x2, kMatrix = 0x8, kGlobalRead = 0x20, kSharedWrite = 0x200;
    ASSAY_UNROLLED
    for (int i = 0; i < kChunks; ++i) {
      __builtin_amdgcn_sched_group_barrier(kSharedWrite, 1, 0);
      __builtin_amdgcn_sched_group_barrier(kMatrix, 1, 0);
      __builtin_amdgcn_sched_group_barrier(kGlobalRead, 1, 0);
      __builtin_amdgcn_sched_group_barrier(kVector, 4, 0);
      __builtin_amdgcn_sched_group_barrier(kMatrix, 2, 0);
    }
#endif
  }

#define ASSAY_FORM(kind, form, ...)      \
  if constexpr (kKind == AtomKind::kind) \
  d = __builtin_amdgcn_##form(operand<__VA_ARGS__>(a), operand<__VA_ARGS__>(b), d ASSAY_MODIFIERS)

  template <Architecture kArchitecture, AtomKind kKind, class Sum>
  ASSAY_DEVICE void mfma(const Word* a, const Word* b, Sum* sums) const {
    Vector<Sum, 4> d = {sums[0], sums[1], sums[2], sums[3]};
#define ASSAY_MODIFIERS , 0, 0, 0
    ASSAY_FORM(f32, mfma_f32_16x16x4f32, float);
#if defined(__gfx950__)
    ASSAY_FORM(f16, mfma_f32_16x16x32_f16, Vector<_Float16, 8>);
    ASSAY_FORM(bf16, mfma_f32_16x16x32_bf16, Vector<__bf16, 8>);
    ASSAY_FORM(s8, mfma_i32_16x16x64_i8, Vector<int, 4>);
#else
    ASSAY_FORM(f16, mfma_f32_16x16x16f16, Vector<_Float16, 4>);
    ASSAY_FORM(bf16, mfma_f32_16x16x16bf16_1k, Vector<short, 4>);
#endif
#if defined(__gfx90a__)
    ASSAY_FORM(s8, mfma_i32_16x16x16i8, int);
#elif defined(__gfx942__)
    ASSAY_FORM(s8, mfma_i32_16x16x32_i8, long);
#endif
#if defined(__gfx942__) || defined(__gfx950__)
    ASSAY_FORM(e4m3_e4m3, mfma_f32_16x16x32_fp8_fp8, long);
    ASSAY_FORM(e4m3_e5m2, mfma_f32_16x16x32_fp8_bf8, long);
    ASSAY_FORM(e5m2_e4m3, mfma_f32_16x16x32_bf8_fp8, long);
    ASSAY_FORM(e5m2_e5m2, mfma_f32_16x16x32_bf8_bf8, long);
#endif
#undef ASSAY_MODIFIERS
    ASSAY_UNROLLED
    for (int i = 0; i < 4; ++i) sums[i] = d[i];
  }

  // The integer forms are told that both factors are signed, and not to saturate.
  template <Architecture kArchitecture, AtomKind kKind, class Sum>
  ASSAY_DEVICE void wmma(const Word* a, const Word* b, Sum* sums) const {
    Vector<Sum, 8> d = {sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6], sums[7]};
#define ASSAY_MODIFIERS
#if defined(__GFX11__)
    ASSAY_FORM(f16, wmma_f32_16x16x16_f16_w32, Vector<_Float16, 16>);
    ASSAY_FORM(bf16, wmma_f32_16x16x16_bf16_w32, Vector<short, 16>);
    if constexpr (kKind == AtomKind::s8) {
      d = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, operand<Vector<int, 4>>(a), true,
                                                     operand<Vector<int, 4>>(b), d, false);
    }
#elif defined(__gfx1200__) || defined(__gfx1201__)
    ASSAY_FORM(f16, wmma_f32_16x16x16_f16_w32_gfx12, Vector<_Float16, 8>);
    ASSAY_FORM(bf16, wmma_f32_16x16x16_bf16_w32_gfx12, Vector<short, 8>);
    ASSAY_FORM(e4m3_e4m3, wmma_f32_16x16x16_fp8_fp8_w32_gfx12, Vector<int, 2>);
    ASSAY_FORM(e4m3_e5m2, wmma_f32_16x16x16_fp8_bf8_w32_gfx12, Vector<int, 2>);
    ASSAY_FORM(e5m2_e4m3, wmma_f32_16x16x16_bf8_fp8_w32_gfx12, Vector<int, 2>);
    ASSAY_FORM(e5m2_e5m2, wmma_f32_16x16x16_bf8_bf8_w32_gfx12, Vector<int, 2>);
    if constexpr (kKind == AtomKind::s8) {
      d = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, operand<Vector<int, 2>>(a), true,
                                                           operand<Vector<int, 2>>(b), d, false);
    }
#endif
#undef ASSAY_MODIFIERS
    ASSAY_UNROLLED
    for (int i = 0; i < 8; ++i) sums[i] = d[i];
  }
#undef ASSAY_FORM

 private:
  template <class T>
  static ASSAY_DEVICE T operand(const Word* words) {
    T value;
    __builtin_memcpy(&value, words, sizeof value);
    return value;
  }
};

}  // namespace assay::optimized::gpu
