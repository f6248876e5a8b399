// Activations, whether a model has them as one node or spells out their formula.
#pragma once

#include <optional>
#include <string>

#include "harness/importing/onnx/links.h"
#include "problems/ops/value.h"

namespace assay::importing {

// Nothing for a node that is no function of its first input alone.
std::optional<Value> activation_of(const OnnxNode& node, const OnnxGraph& graph);

struct OnnxActivation {
  Value post_op;
  const OnnxNode* last = nullptr;  // Its first output is the result.
};

// Nothing where any other node, or the graph's output, needs the tensor or a value on the way.
std::optional<OnnxActivation> activation_after(const std::string& tensor, const OnnxGraph& graph,
                                               const OnnxLinks& links);

}  // namespace assay::importing
