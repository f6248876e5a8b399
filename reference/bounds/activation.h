// The interval that each post-op maps an interval to. Their definitions are in ../post_ops.cpp.
#pragma once

#include "problems/ops/post_ops.h"
#include "reference/bounds/interval.h"

namespace assay::reference {

// For a step of one argument.
Interval activate(const PostOp& post_op, Interval x);

// For a step with an operand t. For `sum`, t is the whole term that is added.
Interval combine(const PostOp& post_op, Interval x, Interval t);

}  // namespace assay::reference
