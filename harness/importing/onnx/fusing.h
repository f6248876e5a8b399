// The element-wise nodes after an operator, as the bias and post-ops that a runtime would fuse.
#pragma once

#include "harness/importing/onnx/operators.h"

namespace assay::importing {

// Adds them to the layer of `node`, and returns whether there were any.
bool fuse(OnnxLayer& layer, const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links);

}  // namespace assay::importing
