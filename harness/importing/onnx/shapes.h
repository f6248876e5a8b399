// Gives every tensor of a graph its type and shape. libonnx does so one node at a time; between
// nodes we work out the small tensors that exporters compute shapes with, which it does not.
#pragma once

#include "harness/importing/onnx/graph.h"

namespace assay::importing {

// Where a node's outputs cannot be inferred, they stay as the model declares them. Returns a
// tensor that the model declares in other sizes than were inferred, or "".
std::string infer_shapes(OnnxGraph& graph);

}  // namespace assay::importing
