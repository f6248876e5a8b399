// The written form of a list of post-ops or pre-ops.
#pragma once

#include <string_view>
#include <vector>

#include "problems/ops/problem.h"
#include "problems/ops/value.h"

namespace assay {

// The problem's geometry gives an operand's axes. Throws ProblemError for `key`.
std::vector<PostOp> read_steps(std::string_view key, const Value& list, const Problem& problem);
Value steps_value(const std::vector<PostOp>& steps, const Problem& problem);

}  // namespace assay
