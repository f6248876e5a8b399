// Where the kernels run: a GPU through its vendor's runtime, or the host executor.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "optimized/gpu/instances.h"

namespace assay::optimized::gpu {

struct Job;

// A hipStream_t or a cudaStream_t.
using Stream = void*;

struct DeviceInfo {
  Architecture architecture = Architecture::generic;
  std::string name;  // The device's key in a tuning database.
  int compute_units = 1;

  // HIP counts a launch's threads in 32 bits, and a block has up to 512.
  Index most_blocks = (Index{1} << 23) - 1;

  int shared_bytes = 64 << 10;  // The most that a block may have.
  bool has_warpgroups = false;  // It is a Hopper: later GPUs have no wgmma.
};

// The calls throw std::runtime_error, and two threads may make them at once.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;

  // Device memory, freed with its last owner.
  virtual std::shared_ptr<std::byte> allocate(Index bytes) const = 0;

  virtual void wait(Stream stream) const = 0;
  virtual void download(std::span<std::byte> target, const std::byte* source) const = 0;

  // A copy in device memory, complete when this returns and freed with its last owner.
  virtual std::shared_ptr<std::byte> upload(std::span<const std::byte> bytes) const = 0;

  // Queues the kernel on the stream.
  virtual void launch(int kernel, Index blocks, const Job& job, Stream stream) const = 0;
};

}  // namespace assay::optimized::gpu
