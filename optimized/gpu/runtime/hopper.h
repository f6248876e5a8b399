// The `gpu` argument of the Hopper kernel, which only sm_90a can run.
#pragma once

#include <cuda.h>

#include "optimized/gpu/kernels/job.h"
#include "optimized/gpu/runtime/nvidia.h"

namespace assay::optimized::gpu {

#define ASSAY_FIRST_64                                                               \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "           \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, " \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
  "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define ASSAY_SECOND_64                                                                          \
  "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "             \
  "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "             \
  "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, " \
  "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define ASSAY_4_SUMS(i) "+r"(d[i]), "+r"(d[i + 1]), "+r"(d[i + 2]), "+r"(d[i + 3])
#define ASSAY_16_SUMS(i) \
  ASSAY_4_SUMS(i), ASSAY_4_SUMS(i + 4), ASSAY_4_SUMS(i + 8), ASSAY_4_SUMS(i + 12)
#define ASSAY_64_SUMS(i) \
  ASSAY_16_SUMS(i), ASSAY_16_SUMS(i + 16), ASSAY_16_SUMS(i + 32), ASSAY_16_SUMS(i + 48)

class HopperHardware : public Hardware {
 public:
  // The job's maps, as the driver has encoded them.
  ASSAY_DEVICE HopperHardware(const CUtensorMap& a, const CUtensorMap& b) : maps_{&a, &b} {}

  using Hardware::shared_address;

  ASSAY_DEVICE void sync_wave() const { __syncwarp(); }

  // The wave's number, which the compiler then knows to be the same in all its lanes.
  ASSAY_DEVICE int uniform_wave() const { return __shfl_sync(~0U, thread() / 32, 0); }

  // A block starts with 168 registers for each thread.
  ASSAY_DEVICE void give_registers() const { asm volatile("setmaxnreg.dec.sync.aligned.u32 56;"); }
  ASSAY_DEVICE void take_registers() const { asm volatile("setmaxnreg.inc.sync.aligned.u32 224;"); }

  ASSAY_DEVICE void init_barrier(int offset, int arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(offset)),
                 "r"(arrivals)
                 : "memory");
  }

  ASSAY_DEVICE void publish_barriers() const {
    asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::
                     : "memory");
  }

  ASSAY_DEVICE void arrive(int offset) const {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(offset))
                 : "memory");
  }

  ASSAY_DEVICE void arrive_expecting(int offset, int bytes) const {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(offset)),
        "r"(bytes)
        : "memory");
  }

  // Until the phase of that parity is complete.
  ASSAY_DEVICE void await(int offset, int parity) const {
    asm volatile(
        "{.reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; "
        "@!p bra AGAIN;}" ::"r"(shared_address(offset)),
        "r"(parity)
        : "memory");
  }

#define ASSAY_COPY(form, operands, ...)                                                          \
  asm volatile("cp.async.bulk.tensor." form ".mbarrier::complete_tx::bytes [%0], [%1, " operands \
               ";" ::"r"(shared_address(offset)),                                                \
               "l"(map), "r"(shared_address(barrier)), __VA_ARGS__                               \
               : "memory")

  ASSAY_DEVICE void copy_box(const Job& /*job*/, int side, int offset, int barrier, int x, int y,
                             int z) const {
    const CUtensorMap* map = maps_[side];
    ASSAY_COPY("3d.shared::cluster.global", "{%3, %4, %5}], [%2]", "r"(x), "r"(y), "r"(z));
  }

  ASSAY_DEVICE void copy_pixels(const Job& job, int offset, int barrier, int channel,
                                const Word (&at)[kMaxWindows], int image,
                                const Word (&tap)[kMaxWindows]) const {
    const CUtensorMap* map = maps_[0];
    const auto w = static_cast<std::uint16_t>(tap[0]), h = static_cast<std::uint16_t>(tap[1]),
               d = static_cast<std::uint16_t>(tap[2]);
    if (job.maps[0].rank == 3) {
      ASSAY_COPY("3d.shared::cluster.global.im2col", "{%3, %4, %5}], [%2], {%6}", "r"(channel),
                 "r"(at[0]), "r"(image), "h"(w));
    } else if (job.maps[0].rank == 4) {
      ASSAY_COPY("4d.shared::cluster.global.im2col", "{%3, %4, %5, %6}], [%2], {%7, %8}",
                 "r"(channel), "r"(at[0]), "r"(at[1]), "r"(image), "h"(w), "h"(h));
    } else {
      ASSAY_COPY("5d.shared::cluster.global.im2col", "{%3, %4, %5, %6, %7}], [%2], {%8, %9, %10}",
                 "r"(channel), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(image), "h"(w), "h"(h),
                 "h"(d));
    }
  }
#undef ASSAY_COPY

  ASSAY_DEVICE void fence_multiplies() const {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  }
  ASSAY_DEVICE void commit_multiplies() const {
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  template <int kPending>
  ASSAY_DEVICE void wait_for_multiplies() const {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
  }

  // The compiler moves no use of the sums across this.
  template <int kSums>
  ASSAY_DEVICE void pin(Word (&sums)[kSums]) const {
    ASSAY_UNROLLED
    for (Word& sum : sums) asm volatile("" : "+r"(sum)::"memory");
  }

  template <AtomKind kKind, bool kTransposedA, bool kTransposedB, int kSums>
  ASSAY_DEVICE void multiply_async(std::uint64_t a, std::uint64_t b, Word (&d)[kSums]) const {
#define ASSAY_WGMMA(kind, form, registers, operands, ...)                                     \
  if constexpr (kKind == AtomKind::kind)                                                      \
  asm volatile("{.reg .pred adds; setp.eq.b32 adds, 0, 0; wgmma.mma_async.sync.aligned." form \
               " {" registers "}, " operands ";}"                                             \
               : __VA_ARGS__                                                                  \
               : "l"(a), "l"(b), "n"(int{kTransposedA}), "n"(int{kTransposedB}))
    if constexpr (kSums == 64) {
      ASSAY_WGMMA(bf16, "m64n128k16.f32.bf16.bf16", ASSAY_FIRST_64,
                  "%64, %65, adds, 1, 1, %66, %67", ASSAY_64_SUMS(0));
      ASSAY_WGMMA(f16, "m64n128k16.f32.f16.f16", ASSAY_FIRST_64, "%64, %65, adds, 1, 1, %66, %67",
                  ASSAY_64_SUMS(0));
      ASSAY_WGMMA(s8, "m64n128k32.s32.s8.s8", ASSAY_FIRST_64, "%64, %65, adds", ASSAY_64_SUMS(0));
    } else {
      ASSAY_WGMMA(bf16, "m64n256k16.f32.bf16.bf16", ASSAY_FIRST_64 ", " ASSAY_SECOND_64,
                  "%128, %129, adds, 1, 1, %130, %131", ASSAY_64_SUMS(0), ASSAY_64_SUMS(64));
      ASSAY_WGMMA(f16, "m64n256k16.f32.f16.f16", ASSAY_FIRST_64 ", " ASSAY_SECOND_64,
                  "%128, %129, adds, 1, 1, %130, %131", ASSAY_64_SUMS(0), ASSAY_64_SUMS(64));
      ASSAY_WGMMA(s8, "m64n256k32.s32.s8.s8", ASSAY_FIRST_64 ", " ASSAY_SECOND_64,
                  "%128, %129, adds", ASSAY_64_SUMS(0), ASSAY_64_SUMS(64));
    }
#undef ASSAY_WGMMA
  }

 private:
  const CUtensorMap* maps_[2];
};

#undef ASSAY_FIRST_64
#undef ASSAY_SECOND_64
#undef ASSAY_4_SUMS
#undef ASSAY_16_SUMS
#undef ASSAY_64_SUMS

}  // namespace assay::optimized::gpu
