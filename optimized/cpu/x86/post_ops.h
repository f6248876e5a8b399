// Each post-op on a vector of f32.
#pragma once

#include "optimized/cpu/x86/assembler.h"

namespace assay::optimized {

// For a post-op without a second value.
void emit_unary(Assembler& code, const PostOp& post_op, const Vector& x, const Scratch& scratch);

// For a binary post-op or a sum. The second value is in scratch[0], and survives.
void emit_binary(Assembler& code, const PostOp& post_op, const Vector& x, const Scratch& scratch);

}  // namespace assay::optimized
