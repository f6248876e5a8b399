// The element-wise nodes after an operator, as the bias and post-ops that a runtime would fuse.
#pragma once

#include <optional>

#include "harness/importing/onnx/operators.h"

namespace assay::importing {

// Nothing for a node that is no function of its first input alone.
std::optional<Value> activation_of(const OnnxNode& node, const OnnxGraph& graph);

// Adds them to the layer of `node`, and returns whether there were any.
bool fuse(OnnxLayer& layer, const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links);

}  // namespace assay::importing
