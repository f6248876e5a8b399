#include "optimized/gpu/runtime/runtime.h"

#include <stdexcept>
#include <string>

#include "optimized/gpu/kernels/shared_memory.h"
#include "optimized/gpu/runtime/device_kernels.h"
#include "optimized/gpu/runtime/hip_or_cuda.h"

#if defined(ASSAY_CUDA)
#include "optimized/gpu/runtime/tensor_maps.h"
#endif

namespace assay::optimized::gpu {
namespace {

void require(hipError_t status, const char* action) {
  if (status == hipSuccess) return;
  throw std::runtime_error(std::string("cannot ") + action + ": " + hipGetErrorString(status));
}

std::string architecture_name(const hipDeviceProp_t& properties) {
#if defined(ASSAY_CUDA)
  return "sm_" + std::to_string(10 * properties.major + properties.minor);
#else
  const std::string with_features = properties.gcnArchName;
  return with_features.substr(0, with_features.find(':'));
#endif
}

DeviceInfo describe_current_device() {
  int number = 0;
  hipDeviceProp_t properties{};
  require(hipGetDevice(&number), "find a GPU");
  require(hipGetDeviceProperties(&properties, number), "find a GPU");

  // Launching without code for the device would abort the process in HIP.
  const std::string found = architecture_name(properties);
  const std::string built = " " ASSAY_GPU_ARCHITECTURES " ";
  if (built.find(" " + found + " ") == std::string::npos) {
    throw std::runtime_error("the GPU is a " + found + ", and the kernels were built for" + built +
                             "only; configure with -D" ASSAY_GPU_OPTION "=" + found);
  }
  DeviceInfo device{architecture_named(found), properties.name, properties.multiProcessorCount};
#if defined(ASSAY_CUDA)
  device.shared_bytes = static_cast<int>(properties.sharedMemPerBlockOptin);
  device.has_warpgroups = found == "sm_90";
#else
  device.shared_bytes = static_cast<int>(properties.sharedMemPerBlock);
#endif
  return device;
}

class RuntimeDevice final : public Device {
 public:
  // On NVIDIA, a kernel must ask for shared memory past 48 KiB.
  RuntimeDevice() {
    if (!copies_asynchronously(device_info_.architecture)) return;
    for (int kernel = 0; kernel < kKernels; ++kernel) {
      const int bytes = shared_bytes_of(device_info_.architecture, kernel);
      if (!is_built(device_info_.architecture, kernel) || bytes > device_info_.shared_bytes)
        continue;
      require(hipFuncSetAttribute(device_kernel(kernel), hipFuncAttributeMaxDynamicSharedMemorySize,
                                  bytes),
              "load the kernels");
    }
  }

  const DeviceInfo& info() const override { return device_info_; }

  std::shared_ptr<std::byte> allocate(Index bytes) const override {
    if (bytes == 0) return nullptr;
    void* memory = nullptr;
    require(hipMalloc(&memory, bytes), "reserve device memory");
    return {static_cast<std::byte*>(memory),
            [](std::byte* held) { static_cast<void>(hipFree(held)); }};
  }

  void wait(Stream stream) const override {
    require(hipStreamSynchronize(static_cast<hipStream_t>(stream)), "finish the work on a stream");
  }

  void download(std::span<std::byte> target, const std::byte* source) const override {
    if (target.empty()) return;
    require(hipMemcpy(target.data(), source, target.size(), hipMemcpyDeviceToHost),
            "copy from the device");
  }

  std::shared_ptr<std::byte> upload(std::span<const std::byte> bytes) const override {
    if (bytes.empty()) return nullptr;
    std::shared_ptr<std::byte> copy = allocate(std::ssize(bytes));
    require(hipMemcpy(copy.get(), bytes.data(), bytes.size(), hipMemcpyHostToDevice),
            "copy to the device");
    // The copy may still be on its way, and the caller's stream does not wait for the default one.
    wait(nullptr);
    return copy;
  }

  void launch(int kernel, Index blocks, const Job& job, Stream stream) const override {
#if defined(ASSAY_CUDA)
    CUtensorMap maps[2];
    for (int side = 0; side < 2 && kernel >= kFirstWarpgroupKernel; ++side)
      maps[side] = encoded_map(job, side);
    void* arguments[] = {const_cast<Job*>(&job), &maps[0], &maps[1]};
#else
    void* arguments[] = {const_cast<Job*>(&job)};
#endif
    require(hipLaunchKernel(device_kernel(kernel), dim3(blocks),
                            dim3(threads_of(device_info_.architecture, kernel)), arguments,
                            shared_bytes_of(device_info_.architecture, kernel),
                            static_cast<hipStream_t>(stream)),
            "launch a kernel");
  }

 private:
  DeviceInfo device_info_ = describe_current_device();
};

}  // namespace

std::unique_ptr<Device> open_device() { return std::make_unique<RuntimeDevice>(); }

}  // namespace assay::optimized::gpu
