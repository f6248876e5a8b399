// One spelling for cuBLAS and hipBLAS, whose calls differ only in their names.
#pragma once

#if defined(ASSAY_CUDA)
#include <cublas_v2.h>

#define BLAS(name) cublas##name
#define BLAS_CONSTANT(name) CUBLAS_##name
#define BLAS_TYPE(name) CUDA_R_##name
using BlasType = cudaDataType;
inline constexpr const char* kBlasName = "cuBLAS";
inline constexpr auto kBlasTf32 = CUBLAS_COMPUTE_32F_FAST_TF32;
inline constexpr int kBlasVersion[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};

// Sums stay in f32, and are added in a fixed order.
inline cublasStatus_t make_strict(cublasHandle_t handle) {
  return cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}
#else
#define HIPBLAS_V2  // Before ROCm 7, this selects the calls that match cuBLAS's.
#include <hipblas/hipblas.h>

#define BLAS(name) hipblas##name
#define BLAS_CONSTANT(name) HIPBLAS_##name
#define BLAS_TYPE(name) HIP_R_##name
using BlasType = hipDataType;
inline constexpr const char* kBlasName = "hipBLAS";
inline constexpr auto kBlasTf32 = HIPBLAS_COMPUTE_32F;  // AMD's back end rejects FAST_TF32.
inline constexpr int kBlasVersion[] = {hipblasVersionMajor, hipblasVersionMinor,
                                       hipblasVersionPatch};

inline hipblasStatus_t make_strict(hipblasHandle_t handle) {
  return hipblasSetAtomicsMode(handle, HIPBLAS_ATOMICS_NOT_ALLOWED);
}
#endif
