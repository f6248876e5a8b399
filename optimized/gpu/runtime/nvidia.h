// The kernels' `gpu` argument on NVIDIA's devices.
#pragma once

#include "optimized/gpu/runtime/hardware.h"

namespace assay::optimized::gpu {

class Hardware : public CommonHardware {
 public:
  template <DataType kType>
  ASSAY_DEVICE Word narrow_pair(float low, float high) const {
    Word pair;
    if constexpr (kType == DataType::f16) {
      asm("{.reg .b16 l, h; cvt.rn.f16.f32 l, %1; cvt.rn.f16.f32 h, %2; mov.b32 %0, {l, h};}"
          : "=r"(pair)
          : "f"(low), "f"(high));
    } else if constexpr (kCompiledFor == Architecture::generic) {
      pair = bf16_pair_by_integers(low, high);
    } else {
      asm("cvt.rn.bf16x2.f32 %0, %2, %1;" : "=r"(pair) : "f"(low), "f"(high));
    }
    return pair;
  }

  ASSAY_DEVICE float widen_f16(std::uint16_t code) const {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(code));
    return value;
  }

  // Unless it `reads`, it writes zeros. A predicate, unlike a branch, lets the copies go between
  // matrix instructions.
  ASSAY_DEVICE void copy_async(int offset, const std::byte* address, bool reads,
                               bool wanted) const {
    asm volatile(
        "{.reg .pred p; setp.ne.b32 p, %3, 0; "
        "@p cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;}" ::"r"(shared_address(offset)),
        "l"(address), "r"(reads ? 16 : 0), "r"(int{wanted})
        : "memory");
  }

  ASSAY_DEVICE void wait_for_reads() const {}

  ASSAY_DEVICE void commit_copies() const { asm volatile("cp.async.commit_group;" ::: "memory"); }

  // For all but the latest groups.
  template <int kPending>
  ASSAY_DEVICE void wait_for_copies() const {
    asm volatile("cp.async.wait_group %0;" ::"n"(kPending) : "memory");
  }

  ASSAY_DEVICE Words load_matrices(int offset, bool transposed) const {
    Words words;
#define ASSAY_LOAD(form)                                                                    \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];"   \
               : "=r"(words.at[0]), "=r"(words.at[1]), "=r"(words.at[2]), "=r"(words.at[3]) \
               : "r"(shared_address(offset))                                                \
               : "memory")
    if (transposed) {
      ASSAY_LOAD(".trans");
    } else {
      ASSAY_LOAD("");
    }
#undef ASSAY_LOAD
    return words;
  }

  template <AtomKind kKind, class Sum>
  ASSAY_DEVICE void mma(const Words& a, Word b0, Word b1, Sum* d) const {
#define ASSAY_MMA(kind, form, sum)                                                               \
  if constexpr (kKind == AtomKind::kind)                                                         \
  asm volatile("mma.sync.aligned." form " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : sum(d[0]), sum(d[1]), sum(d[2]), sum(d[3])                                      \
               : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b0), "r"(b1))
    ASSAY_MMA(bf16, "m16n8k16.row.col.f32.bf16.bf16.f32", "+f");
    ASSAY_MMA(f16, "m16n8k16.row.col.f32.f16.f16.f32", "+f");
    ASSAY_MMA(tf32, "m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
    ASSAY_MMA(s8, "m16n8k32.row.col.s32.s8.s8.s32", "+r");
    ASSAY_MMA(e4m3_e4m3, "m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f");
    ASSAY_MMA(e4m3_e5m2, "m16n8k32.row.col.f32.e4m3.e5m2.f32", "+f");
    ASSAY_MMA(e5m2_e4m3, "m16n8k32.row.col.f32.e5m2.e4m3.f32", "+f");
    ASSAY_MMA(e5m2_e5m2, "m16n8k32.row.col.f32.e5m2.e5m2.f32", "+f");
#undef ASSAY_MMA
  }

 protected:
  static ASSAY_DEVICE Word shared_address(int offset) {
    return static_cast<Word>(__cvta_generic_to_shared(shared_memory)) + offset;
  }
};

}  // namespace assay::optimized::gpu
