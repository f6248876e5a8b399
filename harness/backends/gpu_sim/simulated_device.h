// A device whose memory is the host's and whose launches run at once, in the executor.
#pragma once

#include <atomic>

#include "harness/emulation/gpu/executor.h"
#include "optimized/gpu/device.h"

namespace assay::gpu_sim {

using HostKernel = void (*)(emulation::gpu::Thread&, const optimized::gpu::Job&);

// Null where the architecture has no such kernel.
HostKernel host_kernel(optimized::gpu::Architecture architecture, int kernel);

// With as many compute units as a real one, so that it gets the same schedules.
optimized::gpu::DeviceInfo simulated_info(optimized::gpu::Architecture architecture);

class SimulatedDevice : public optimized::gpu::Device {
 public:
  explicit SimulatedDevice(optimized::gpu::DeviceInfo device) : device_info_(std::move(device)) {}

  const optimized::gpu::DeviceInfo& info() const override { return device_info_; }
  std::shared_ptr<std::byte> allocate(Index bytes) const override;
  void wait(optimized::gpu::Stream /*stream*/) const override {}
  void download(std::span<std::byte> target, const std::byte* source) const override;
  std::shared_ptr<std::byte> upload(std::span<const std::byte> bytes) const override;
  void launch(int kernel, Index blocks, const optimized::gpu::Job& job,
              optimized::gpu::Stream stream) const override;

 protected:
  emulation::gpu::Grid grid_of(int kernel, Index blocks) const;
  void execute(const emulation::gpu::Grid& grid, HostKernel kernel,
               const optimized::gpu::Job& job) const;

 private:
  optimized::gpu::DeviceInfo device_info_;
  mutable std::atomic<std::uint64_t> launches_ = 0;  // Since the last upload: the executor's seed.
};

}  // namespace assay::gpu_sim
