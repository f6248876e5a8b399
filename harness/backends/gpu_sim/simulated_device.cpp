#include "harness/backends/gpu_sim/simulated_device.h"

#include <algorithm>
#include <string>
#include <vector>

#include "optimized/gpu/kernels/shared_memory.h"

namespace assay::gpu_sim {

using emulation::gpu::Grid;
using emulation::gpu::KernelFault;
using optimized::gpu::Architecture;
using optimized::gpu::Job;

optimized::gpu::DeviceInfo simulated_info(Architecture architecture) {
  // MI210, MI300X, H100, a small GPU, A100, MI355X, RX 7900 XTX and RX 9070 XT. HIP counts the last
  // two's compute units in pairs.
  constexpr int kComputeUnits[] = {104, 304, 132, 64, 108, 256, 48, 32};
  constexpr int kSharedKibibytes[] = {64, 64, 227, 48, 163, 160, 64, 64};
  const auto number = static_cast<int>(architecture);
  return {.architecture = architecture,
          .name = "simulated " + std::string(name(architecture)),
          .compute_units = kComputeUnits[number],
          .shared_bytes = kSharedKibibytes[number] << 10,
          .has_warpgroups = architecture == Architecture::sm_90};
}

std::shared_ptr<std::byte> SimulatedDevice::allocate(Index bytes) const {
  const auto memory = std::make_shared<std::vector<std::byte>>(bytes);
  return {memory, memory->data()};
}

void SimulatedDevice::download(std::span<std::byte> target, const std::byte* source) const {
  std::copy_n(source, target.size(), target.begin());
}

std::shared_ptr<std::byte> SimulatedDevice::upload(std::span<const std::byte> bytes) const {
  launches_ = 0;  // Each plan uploads once, so a replayed case meets the same orders.
  const auto copy = std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end());
  return {copy, copy->data()};
}

void SimulatedDevice::launch(int kernel, Index blocks, const Job& job,
                             optimized::gpu::Stream /*stream*/) const {
  execute(grid_of(kernel, blocks), host_kernel(device_info_.architecture, kernel), job);
}

Grid SimulatedDevice::grid_of(int kernel, Index blocks) const {
  const Architecture architecture = device_info_.architecture;
  return {blocks, threads_of(architecture, kernel), wave_size(architecture),
          shared_bytes_of(architecture, kernel)};
}

void SimulatedDevice::execute(const Grid& grid, HostKernel kernel, const Job& job) const {
  if (kernel == nullptr) throw KernelFault("a launch of a kernel that this architecture lacks");
  if (grid.shared_bytes > device_info_.shared_bytes) {
    throw KernelFault("a launch with more shared memory than this architecture gives a block");
  }
  if (grid.blocks > device_info_.most_blocks) throw KernelFault("a launch of too many blocks");
  emulation::gpu::launch(grid, launches_++,
                         [&](emulation::gpu::Thread& thread) { kernel(thread, job); });
}

}  // namespace assay::gpu_sim
