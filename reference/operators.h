// One function for each operator, in the file of its name.
#pragma once

#include "reference/tensors.h"

namespace assay::reference {

void convolution(const Problem& problem, const Tensors& tensors);  // conv and deconv
void inner_product(const Problem& problem, const Tensors& tensors);
void gemm(const Problem& problem, const Tensors& tensors);
void qlinear_conv(const Problem& problem, const Tensors& tensors);

// A forward convolution's sums, before anything is applied to them.
Array convolution_sums(const Problem& problem, const Tensors& tensors);

}  // namespace assay::reference
