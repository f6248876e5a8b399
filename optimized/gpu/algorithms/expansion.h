// Copies each dequantised factor, and each gathered operand, to a dense tensor that the kernels
// read by strides, and rewrites the product to read the copy. Constant weights are copied by
// `prepare`.
#pragma once

#include "optimized/gpu/algorithms/program.h"

namespace assay::optimized::gpu {

void expand(Program& program, const Stage& stage, Product& product);

}  // namespace assay::optimized::gpu
