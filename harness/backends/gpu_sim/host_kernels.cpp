// The host's build of the kernel source, for every architecture.
#include <array>
#include <utility>

#include "harness/backends/gpu_sim/simulated_device.h"
#include "harness/backends/gpu_sim/simulated_hopper.h"

namespace assay::gpu_sim {
namespace {

using optimized::gpu::kKernels;

template <Architecture kArchitecture, int kKernel>
void run(Thread& thread, const optimized::gpu::Job& job) {
  std::conditional_t<(kKernel < optimized::gpu::kFirstWarpgroupKernel), SimulatedGpu,
                     SimulatedHopper>
      gpu(thread);
  optimized::gpu::run_kernel<kArchitecture, kKernel>(gpu, job);
}

// The kernels of sm_80 are those of sm_90, less some.
template <Architecture kArchitecture, int kKernel>
constexpr HostKernel entry() {
  if constexpr (is_built(kArchitecture, kKernel)) {
    return run < kArchitecture == Architecture::sm_80 ? Architecture::sm_90 : kArchitecture,
           kKernel > ;
  }
  return nullptr;
}

template <int... kNumbers>
constexpr std::array<HostKernel, sizeof...(kNumbers)> entries(
    std::integer_sequence<int, kNumbers...> /*numbers*/) {
  return {entry<static_cast<Architecture>(kNumbers / kKernels), kNumbers % kKernels>()...};
}

}  // namespace

HostKernel host_kernel(Architecture architecture, int kernel) {
  constexpr int kAll = optimized::gpu::kArchitectures.size() * kKernels;
  static constexpr auto kEntries = entries(std::make_integer_sequence<int, kAll>());
  return kEntries.at(static_cast<int>(architecture) * kKernels + kernel);
}

}  // namespace assay::gpu_sim
