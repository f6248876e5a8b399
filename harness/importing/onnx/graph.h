// An ONNX model as plain values. Only graph.cpp sees protobuf and libonnx, whose headers are
// slow to compile.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problems/tensor/data_type.h"
#include "problems/tensor/index.h"

namespace assay::importing {

// TensorProto.DataType's codes, for the types that matter by name.
enum OnnxType {
  kOnnxUnknown = 0,
  kOnnxFloat = 1,
  kOnnxUint8 = 2,
  kOnnxInt32 = 6,
  kOnnxInt64 = 7,
  kOnnxBool = 9
};

std::optional<DataType> data_type_of(int onnx_type);

Index to_index(double value);  // Saturates, as models write "to the end" as the largest int64.

struct OnnxTensor {
  int type = kOnnxUnknown;
  std::optional<Dims> shape;         // -1 for a size that is not known.
  std::vector<std::string> symbols;  // As declared: one for each axis, or none.
  bool is_constant = false;
  std::optional<std::vector<double>> values;  // All of them, row-major.

  bool has_sizes() const;
};

struct OnnxAttribute {
  enum class Kind { integer, integers, real, reals, text, tensor, other };
  Kind kind = Kind::other;
  Dims integers;
  std::vector<double> reals;
  std::string text;
  OnnxTensor tensor;
};

struct OnnxNode {
  std::string op, domain, name;  // The standard domain is empty.
  std::vector<std::string> inputs, outputs;
  std::map<std::string, OnnxAttribute, std::less<>> attributes;

  Index integer(std::string_view key, Index fallback) const;
  double real(std::string_view key, double fallback) const;
  Dims integers(std::string_view key, const Dims& fallback = {}) const;
  std::string input(std::size_t index) const;  // Empty where it is left out.
};

struct OnnxGraph {
  int opset = 1;
  std::vector<OnnxNode> nodes;
  std::vector<std::string> nested_ops;       // Of the nodes in subgraphs and local functions.
  std::vector<std::string> inputs, outputs;  // Inputs without the initializers.
  std::map<std::string, OnnxTensor> tensors;

  const OnnxTensor& tensor(const std::string& name) const;  // An empty one where none is known.
};

// Both throw InputError. Values in other files are never read, and large ones only `with_weights`.
OnnxGraph load_onnx_graph(const std::string& path, bool with_weights);
OnnxTensor load_onnx_tensor(const std::string& path);

// libonnx's types and shapes for the node's outputs; empty tensors where it cannot tell.
std::vector<OnnxTensor> infer_outputs(const OnnxNode& node, const OnnxGraph& graph);

// The newest operator set that every libonnx we build with knows.
inline constexpr int kKnownOpset = 17;

}  // namespace assay::importing
