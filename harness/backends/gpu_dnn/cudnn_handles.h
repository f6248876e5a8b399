// cuDNN's statuses as exceptions, and its descriptors as owned values.
#pragma once

#include <cudnn.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "assay/gpu.hpp"
#include "assay/plugin.hpp"

namespace assay::gpu_dnn {

inline void require_success(cudnnStatus_t status) {
  plugin::require(CUDNN_STATUS_CATEGORY(status) != CUDNN_STATUS_NOT_SUPPORTED,
                  "cuDNN does not support this convolution");
  if (status == CUDNN_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuDNN returned ") + cudnnGetErrorString(status));
}

// A handle has one stream, so each calling thread has its own. It is never destroyed: at exit, the
// runtime may be gone already.
inline cudnnHandle_t handle_on(void* stream) {
  thread_local cudnnHandle_t handle = nullptr;
  if (handle == nullptr) require_success(cudnnCreate(&handle));
  require_success(cudnnSetStream(handle, static_cast<plugin::gpu::Stream>(stream)));
  return handle;
}

template <class Struct, cudnnStatus_t (*kCreate)(Struct**), cudnnStatus_t (*kDestroy)(Struct*)>
class Descriptor {
 public:
  Descriptor() {
    Struct* made = nullptr;
    require_success(kCreate(&made));
    held_.reset(made);
  }

  operator Struct*() const { return held_.get(); }

 private:
  std::unique_ptr<Struct, decltype(kDestroy)> held_{nullptr, kDestroy};
};

using TensorDescriptor =
    Descriptor<cudnnTensorStruct, cudnnCreateTensorDescriptor, cudnnDestroyTensorDescriptor>;
using FilterDescriptor =
    Descriptor<cudnnFilterStruct, cudnnCreateFilterDescriptor, cudnnDestroyFilterDescriptor>;
using ConvolutionDescriptor = Descriptor<cudnnConvolutionStruct, cudnnCreateConvolutionDescriptor,
                                         cudnnDestroyConvolutionDescriptor>;

}  // namespace assay::gpu_dnn
