// Each post-op, on quads of f32.
#pragma once

#include <span>

#include "optimized/cpu/neon/vectors.h"
#include "problems/ops/post_ops.h"

namespace assay::optimized::neon {

void apply_unary(const PostOp& post_op, std::span<Quad> values);

// `seconds` repeats until the values are used up.
void apply_binary(const PostOp& post_op, std::span<Quad> values, std::span<const Quad> seconds);

}  // namespace assay::optimized::neon
