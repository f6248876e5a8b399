// The post-ops of one argument: their definitions, and the interval that each maps an interval to.
#pragma once

#include "problems/ops/post_ops.h"
#include "reference/bounds/interval.h"

namespace assay::reference {

// For every kind but `sum` and the binary ones.
double activate(const PostOp& post_op, double x);
Interval activate(const PostOp& post_op, Interval x);

}  // namespace assay::reference
