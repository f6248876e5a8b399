// One node of a graph as a problem, together with the quantise and dequantise nodes around it.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/importing/draft.h"
#include "harness/importing/onnx/links.h"
#include "harness/importing/side_tensors.h"

namespace assay::importing {

// Where a tensor of the problem gets its values.
struct OnnxSource {
  std::string tensor;
  Dims shape, expanded;  // It is read with `shape` and broadcast to `expanded`; or both are empty.
  std::string scale;     // A tensor that multiplies it, or empty.
  std::vector<std::size_t> order;  // Its axes in a data file's order, where that is another.
};

struct OnnxLayer {
  Draft draft;
  std::map<std::string, OnnxSource> sources;  // By their names in a data file.
  bool has_data = true;  // False where those tensors are not what the problem takes.
  MainTensor result;     // Without a shape where nothing can be fused into it.
};

bool is_imported(const OnnxNode& node);

struct UnknownShape : Unsupported {
  using Unsupported::Unsupported;
};

// These throw Unsupported and Malformed.
const Dims& sizes_of(const OnnxGraph& graph, const std::string& tensor);
std::string_view type_of(const OnnxGraph& graph, const std::string& tensor);
OnnxLayer matmul_nbits_layer(const OnnxNode& node, const OnnxGraph& graph);
OnnxLayer to_layer(const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links);

}  // namespace assay::importing
