// One node of a graph as a problem, together with the quantise and dequantise nodes around it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/importing/draft.h"
#include "harness/importing/onnx/graph.h"

namespace assay::importing {

// Which node makes each tensor, and which read it.
struct OnnxLinks {
  explicit OnnxLinks(const OnnxGraph& graph);

  std::map<std::string, const OnnxNode*> producers;
  std::multimap<std::string, const OnnxNode*> consumers;  // Null for an output of the graph.
};

// Where a tensor of the problem gets its values.
struct OnnxSource {
  std::string tensor;
  Dims shape, expanded;  // It is read with `shape` and broadcast to `expanded`; or both are empty.
  std::string scale;     // A tensor that multiplies it, or empty.
  bool transposed = false;  // Of a matrix, after that.
};

struct OnnxLayer {
  Draft draft;
  std::map<std::string, OnnxSource> sources;  // By their names in a data file.
};

bool is_imported(const OnnxNode& node);

struct UnknownShape : Unsupported {
  using Unsupported::Unsupported;
};

// Throws Unsupported and Malformed.
OnnxLayer to_layer(const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links);

}  // namespace assay::importing
