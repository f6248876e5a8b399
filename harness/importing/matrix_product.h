// Matrix products with any number of batch axes, as oneDNN and ONNX have them, as one gemm.
#pragma once

#include "harness/importing/draft.h"
#include "problems/ops/problem.h"
#include "problems/tensor/view.h"

namespace assay::importing {

// The result's shape. The operands have one rank, and a batch axis of 1 stands for any extent.
// Throws Malformed.
Dims product_shape(const Dims& a, const Dims& b);

// Sets the sizes, transposes and strides. An operand whose batches no one stride reaches is
// expanded to a matrix for each batch.
void set_product(Draft& draft, const ByRole<View>& views);

// Throws Malformed. A list such as 2x3x4.
Dims read_dims(std::string_view what, std::string_view text);

// The products of a grouped call: one gemm with row_groups where they differ only in m, and
// otherwise each as it is, with a note.
std::vector<Draft> join_groups(std::vector<Draft> products);

}  // namespace assay::importing
