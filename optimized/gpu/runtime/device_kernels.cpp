// The only file that HIP's clang or nvcc compiles: once for the host, and once for each
// architecture. A kernel that an architecture lacks is empty there, and is never launched.
#include "optimized/gpu/runtime/device_kernels.h"

#include <utility>

#include "optimized/gpu/kernels/entry.h"

#if defined(ASSAY_CUDA)
#include "optimized/gpu/runtime/hopper.h"
#else
#include "optimized/gpu/runtime/amd.h"
#endif

// Without this, nvcc copies an argument whose address is taken into each thread's own memory.
#if defined(ASSAY_CUDA)
#define ASSAY_IN_PLACE __grid_constant__
#else
#define ASSAY_IN_PLACE
#endif

namespace assay::optimized::gpu {

template <int kKernel>
inline constexpr int kThreadsOf = threads_of(kCompiledFor, kKernel);

// The second launch bound, which sets how many registers a thread may have. On NVIDIA it is blocks
// for each SM. On AMD it is waves for each SIMD: with 2, the sums stay in the ordinary registers,
// and are not copied to and from the accumulation registers at every step.
template <int kKernel>
constexpr int least_resident() {
#if defined(ASSAY_CUDA)
  const bool large = kKernel >= kFirstTileKernel && (tile_of(tile_of_kernel(kKernel)).rows >= 128 ||
                                                     atom_of_kernel(kKernel) < AtomKind::s8);
  return large ? 1 : 384 / kThreadsOf<kKernel>;
#else
  return 2;
#endif
}

template <int kKernel>
inline constexpr int kResident = least_resident<kKernel>();

template <int kKernel>
__global__ void __launch_bounds__(kThreadsOf<kKernel>, kResident<kKernel>)
    numbered(const ASSAY_IN_PLACE Job job) {
  Hardware gpu;
  run_kernel<kCompiledFor, kKernel>(gpu, job);
}

#if defined(ASSAY_CUDA)
template <int kKernel>
__global__ void __launch_bounds__(kThreadsOf<kKernel>, 1)
    hopper_numbered(const ASSAY_IN_PLACE Job job, const ASSAY_IN_PLACE CUtensorMap a,
                    const ASSAY_IN_PLACE CUtensorMap b) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  HopperHardware gpu(a, b);
  run_kernel<kCompiledFor, kKernel>(gpu, job);
#endif
}
#endif

template <int kKernel>
const void* handle() {
#if defined(ASSAY_CUDA)
  constexpr Architecture kFullest = Architecture::sm_90;
#else
  constexpr Architecture kFullest = Architecture::gfx942;
#endif
  if constexpr (is_built(kFullest, kKernel)) {
    if constexpr (kKernel < kFirstWarpgroupKernel) {
      return reinterpret_cast<const void*>(&numbered<kKernel>);
    } else {
#if defined(ASSAY_CUDA)
      return reinterpret_cast<const void*>(&hopper_numbered<kKernel>);
#endif
    }
  }
  return nullptr;
}

template <int... kNumbers>
const void* find_handle(int kernel, std::integer_sequence<int, kNumbers...> /*numbers*/) {
  static const void* const handles[] = {handle<kNumbers>()...};
  return handles[kernel];
}

const void* device_kernel(int kernel) {
  return find_handle(kernel, std::make_integer_sequence<int, kKernels>());
}

}  // namespace assay::optimized::gpu
