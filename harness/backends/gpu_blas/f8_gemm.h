// An f8 gemm, which only cuBLASLt has.
#pragma once

#include <cublasLt.h>

#include <memory>

#include "assay/gpu.hpp"
#include "matrix.h"

namespace assay::gpu_blas {

class F8Gemm {
 public:
  static constexpr std::uint64_t kWorkspaceBytes = 32 << 20;

  // Declines what the library has no algorithm for, as on Hopper any but a transposed A.
  explicit F8Gemm(const Gemm& gemm)
      : gemm_(gemm),
        a_(layout_of(gemm.a, gemm.m, gemm.k)),
        b_(layout_of(gemm.b, gemm.k, gemm.n)),
        c_(layout_of(gemm.c, gemm.m, gemm.n)) {
    cublasLtMatmulPreference_t made = nullptr;
    require_success(cublasLtMatmulPreferenceCreate(&made));
    const Owned<cublasLtMatmulPreference_t> preference(made, cublasLtMatmulPreferenceDestroy);
    const std::uint32_t reductions = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    require_success(cublasLtMatmulPreferenceSetAttribute(
        made, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &kWorkspaceBytes, sizeof kWorkspaceBytes));
    require_success(cublasLtMatmulPreferenceSetAttribute(
        made, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &reductions, sizeof reductions));
    int count = 0;
    require_success(cublasLtMatmulAlgoGetHeuristic(handle(), operation(nullptr, nullptr).get(),
                                                   a_.get(), b_.get(), c_.get(), c_.get(), made, 1,
                                                   &choice_, &count));
    plugin::require(count > 0, "the library does not support this gemm");
  }

  void run(const plugin::Call& call) const {
    const auto scale = [&](const Matrix& matrix) {
      return matrix.scale ? call.data(*matrix.scale) : nullptr;
    };
    void* c = call.data(gemm_.c.tensor);
    require_success(cublasLtMatmul(handle(), operation(scale(gemm_.a), scale(gemm_.b)).get(),
                                   &gemm_.alpha, call.data(gemm_.a.tensor), a_.get(),
                                   call.data(gemm_.b.tensor), b_.get(), &gemm_.beta, c, c_.get(), c,
                                   c_.get(), &choice_.algo, call.workspace(), kWorkspaceBytes,
                                   static_cast<plugin::gpu::Stream>(call.stream())));
  }

 private:
  template <class Handle>
  using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cublasStatus_t (*)(Handle)>;
  using Layout = Owned<cublasLtMatrixLayout_t>;

  static cublasLtHandle_t handle() {
    static const cublasLtHandle_t shared = [] {
      cublasLtHandle_t made = nullptr;
      require_success(cublasLtCreate(&made));
      return made;
    }();
    return shared;
  }

  // The sizes are those after the matrix's operation.
  Layout layout_of(const Matrix& matrix, int rows, int columns) const {
    if (matrix.operation == CUBLAS_OP_T) std::swap(rows, columns);
    cublasLtMatrixLayout_t made = nullptr;
    require_success(cublasLtMatrixLayoutCreate(&made, matrix.type, rows, columns, matrix.leading));
    Layout layout(made, cublasLtMatrixLayoutDestroy);
    require_success(cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                                     &gemm_.batch, sizeof gemm_.batch));
    require_success(
        cublasLtMatrixLayoutSetAttribute(made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                         &matrix.batch_stride, sizeof matrix.batch_stride));
    return layout;
  }

  // It holds the scales' addresses, so each call has its own.
  Owned<cublasLtMatmulDesc_t> operation(const void* scale_a, const void* scale_b) const {
    cublasLtMatmulDesc_t made = nullptr;
    require_success(cublasLtMatmulDescCreate(&made, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    Owned<cublasLtMatmulDesc_t> owned(made, cublasLtMatmulDescDestroy);
    const auto set = [&](cublasLtMatmulDescAttributes_t key, const auto& value) {
      require_success(cublasLtMatmulDescSetAttribute(made, key, &value, sizeof value));
    };
    set(CUBLASLT_MATMUL_DESC_TRANSA, gemm_.a.operation);
    set(CUBLASLT_MATMUL_DESC_TRANSB, gemm_.b.operation);
    set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, scale_a);
    set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, scale_b);
    return owned;
  }

  Gemm gemm_;
  Layout a_, b_, c_;
  cublasLtMatmulHeuristicResult_t choice_{};
};

}  // namespace assay::gpu_blas
