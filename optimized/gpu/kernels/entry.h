// Every kernel by its number, for whichever build includes this.
#pragma once

#include "optimized/gpu/kernels/depthwise.h"
#include "optimized/gpu/kernels/expand.h"
#include "optimized/gpu/kernels/pack.h"
#include "optimized/gpu/kernels/tile.h"
#include "optimized/gpu/kernels/warpgroup.h"

namespace assay::optimized::gpu {

// Zeroes `count` words, rounded up to a quad, for atomics to add to.
template <class Gpu>
ASSAY_DEVICE void run_clear(Gpu& gpu, const Job& job) {
  constexpr int kThreads = threads_of({}, kClearKernel);
  const Index word = ((job.first_block + gpu.block()) * kThreads + gpu.thread()) * kQuad;
  if (word < job.count) gpu.write(address_of(job, job.output.out) + word * 4, Words{});
}

// Copies `count` of its own tensor pointers to the list of those that no argument has room for.
template <class Gpu>
ASSAY_DEVICE void run_pointers(Gpu& gpu, const Job& job) {
  if (gpu.thread() >= job.count) return;
  gpu.write(address_of(job, job.output.out) + gpu.thread() * sizeof(std::byte*),
            job.buffers[kFirstTensorSlot + gpu.thread()]);
}

template <Architecture kArchitecture, int kKernel, class Gpu>
ASSAY_DEVICE void run_kernel(Gpu& gpu, const Job& job) {
  if constexpr (kKernel == kDepthwiseKernel) {
    run_depthwise(gpu, job);
  } else if constexpr (kKernel == kPackKernel) {
    run_pack(gpu, job);
  } else if constexpr (kKernel == kClearKernel) {
    run_clear(gpu, job);
  } else if constexpr (kKernel == kPointersKernel) {
    run_pointers(gpu, job);
  } else if constexpr (kKernel == kExpandKernel) {
    run_expand(gpu, job);
  } else if constexpr (kKernel >= kFirstWarpgroupKernel) {
    WarpgroupKernel<atom_of_kernel(kKernel), columns_of_kernel(kKernel)>::run(gpu, job);
  } else if constexpr (is_built(kArchitecture, kKernel)) {
    TileKernel<kArchitecture, atom_of_kernel(kKernel), tile_of_kernel(kKernel)>::run(gpu, job);
  }
}

}  // namespace assay::optimized::gpu
