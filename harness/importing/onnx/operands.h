// What a node multiplies, with the scales and zero points that it takes or that lie around it.
#pragma once

#include <optional>
#include <string>

#include "harness/importing/draft.h"
#include "harness/importing/onnx/links.h"
#include "problems/ops/problem.h"

namespace assay::importing {

// Names of tensors; the scale and the zero point may be empty.
struct OnnxOperand {
  std::string tensor, scale, zero_point;
  std::optional<Index> axis;  // Along which a list of scales runs, where the node says.
  Index block_size = 0;       // Along that axis; 0 is no blocks.
};

struct OnnxOperands {
  ByRole<OnnxOperand> main;
  OnnxOperand bias;
  std::optional<Value> activation;  // Before the result is quantised.
};

// Adds notes to the draft.
OnnxOperands operands_of(const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links,
                         Draft& draft);

}  // namespace assay::importing
