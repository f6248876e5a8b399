// A gemm in a BLAS's own, column-major, terms.
#pragma once

#include <stdexcept>
#include <string>

#include "assay/plugin.hpp"
#include "blas.h"

namespace assay::gpu_blas {

inline void require_success(BLAS(Status_t) status) {
  plugin::require(status != BLAS_CONSTANT(STATUS_NOT_SUPPORTED),
                  "the library does not support this gemm");
  if (status == BLAS_CONSTANT(STATUS_SUCCESS)) return;
  throw std::runtime_error(std::string(kBlasName) + " returned status " + std::to_string(status));
}

struct Matrix {
  plugin::Tensor tensor;
  BlasType type{};
  int leading = 0;
  plugin::Index batch_stride = 0;
  BLAS(Operation_t) operation = BLAS_CONSTANT(OP_N);
  std::optional<plugin::Tensor> scale;  // Of an f8 factor: one f32.
};

struct Gemm {
  Matrix a, b, c;
  int m = 0, n = 0, k = 0, batch = 1;
  float alpha = 1, beta = 0;
};

}  // namespace assay::gpu_blas
