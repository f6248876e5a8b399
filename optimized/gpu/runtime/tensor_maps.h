// Has NVIDIA's driver encode a TensorMap. Its functions come through the runtime, so that nothing
// links the driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#include "optimized/gpu/kernels/job.h"

namespace assay::optimized::gpu {

template <class Function>
Function* driver_function(const char* name) {
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  const cudaError_t status =
      cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault);
#else
  const cudaError_t status = cudaGetDriverEntryPoint(name, &found, cudaEnableDefault);
#endif
  if (status != cudaSuccess || found == nullptr) {
    throw std::runtime_error(std::string("the driver has no ") + name);
  }
  return reinterpret_cast<Function*>(found);
}

inline CUtensorMap encoded_map(const Job& job, int side) {
  static const auto by_boxes =
      driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  static const auto by_pixels =
      driver_function<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");
  const TensorMap& map = job.maps[side];
  const BufferOffset& place = job.sources[side].place;
  void* const data = job.buffers[place.slot] + place.offset + map.offset;
  const auto type =
      map.element_bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
  CUtensorMap made;
  const CUresult status =
      map.by_pixels
          ? by_pixels(&made, type, map.rank, data, map.sizes, map.strides, map.lower, map.upper,
                      map.box[0], map.box[1], map.steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                      CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)
          : by_boxes(&made, type, map.rank, data, map.sizes, map.strides, map.box, map.steps,
                     CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                     CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status == CUDA_SUCCESS) return made;
  throw std::runtime_error("cannot encode a tensor map: error " + std::to_string(status));
}

}  // namespace assay::optimized::gpu
