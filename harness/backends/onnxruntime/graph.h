// A problem as the ONNX graph that an exporter would write: one operator, with a Transpose around
// each tensor that is not channels first.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "assay/plugin.hpp"

namespace assay::onnx {

// An input or the output of the graph. All are dense.
struct Port {
  std::string name;
  AssayType type = ASSAY_F32;
  plugin::Dims shape;                    // In memory order.
  std::optional<plugin::Tensor> tensor;  // Absent for a neutral scale or zero point: 1 or 0.

  // In place of `tensor`: writes a constant that ONNX holds in another form than the problem.
  std::function<void(const plugin::Call&, void*)> write;

  bool constant() const { return !tensor || tensor->constant; }
  bool holds_prior_output() const { return tensor && tensor->access != ASSAY_READ; }
};

using Attribute = std::pair<std::string, std::variant<plugin::Index, float, plugin::Dims>>;

struct Node {
  std::string op;
  std::vector<std::string> inputs;
  std::string output;
  std::vector<Attribute> attributes;
  std::string domain;
};

struct Graph {
  std::vector<Port> inputs;
  Port output;
  std::vector<Node> nodes;
};

// Declines what those operators, on ONNX Runtime's CPU provider, cannot express.
Graph graph_of(plugin::Problem& problem);

Graph matmul(plugin::Problem& problem);  // MatMul, MatMulInteger or QLinearMatMul.
Graph matmul_nbits(plugin::Problem& problem);

// Returns the input's name.
std::string add_input(Graph& graph, const plugin::Tensor& tensor, const plugin::Dims& shape);

// Appends a tensor's "_scale" or "_zero_point" to the node. A zero point has the tensor's own type.
void add_quantity(plugin::Problem& problem, const plugin::Tensor& tensor, const std::string& suffix,
                  Graph& graph, Node& node);

void require_one_float_type(const plugin::Tensor& src, const plugin::Tensor& wei,
                            const plugin::Tensor& dst, const std::optional<plugin::Tensor>& bias);

// The number that stands for the type in a model and in the C API.
int element_type(AssayType type);

}  // namespace assay::onnx
