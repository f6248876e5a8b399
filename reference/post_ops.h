// The definition of each post-op and pre-op.
#pragma once

#include "problems/ops/post_ops.h"

namespace assay::reference {

// `t` is the step's operand, or for `sum` the output's prior contents.
double apply(const PostOp& step, double x, double t = 0);

}  // namespace assay::reference
