// conv, deconv and qlinearconv in every direction.
#pragma once

#include <vector>

#include "optimized/lowering/contraction.h"
#include "problems/ops/problem.h"

namespace assay::optimized {

// In bwd_weights, `a` is the tensor that the windows slide over: src for a convolution and
// diff_dst for a deconvolution. Otherwise `b` is the weights.
std::vector<Contraction> lower_convolution(const Problem& problem, const Convolution& conv,
                                           const ByRole<TensorAxes>& tensors);

}  // namespace assay::optimized
