#include "graph.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <string_view>

#include <onnxruntime_c_api.h>

namespace assay::onnx {
namespace {

using plugin::Dims;
using plugin::Index;
using plugin::Problem;
using plugin::require;
using plugin::Tensor;

// ONNX has groups and channels as one axis.
Dims merged_shape(const Tensor& tensor, std::ptrdiff_t group_axis) {
  Dims shape = tensor.shape;
  const auto groups = shape.begin() + group_axis;
  groups[1] *= groups[0];
  shape.erase(groups);
  return shape;
}

Dims channels_moved_last(Dims axes) {
  std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return axes;
}

Dims axis_numbers(std::size_t rank) {
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

std::string add_channels_first(Graph& graph, const Tensor& tensor, const Dims& shape,
                               std::string_view layout) {
  if (layout == "channels_first") return add_input(graph, tensor, shape);
  Dims order = axis_numbers(shape.size());
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  const std::string stored = add_input(graph, tensor, channels_moved_last(shape));
  graph.nodes.push_back({"Transpose", {stored}, stored + "_first", {{"perm", order}}});
  return graph.nodes.back().output;
}

void add_quantities(Problem& problem, const Tensor& tensor, Graph& graph, Node& node) {
  require(problem.text(tensor.name + "_zero_point") != "channel",
          "QLinearConv takes one weight zero point for all channels");
  for (const char* suffix : {"_scale", "_zero_point"})
    add_quantity(problem, tensor, suffix, graph, node);
}

Graph convolution(Problem& problem) {
  const std::string_view op = problem.op(), layout = problem.text("layout");
  const Index groups = problem.integer("groups");
  require(layout != "groups_first" || groups == 1, "ONNX has no groups_first layout");
  const Tensor src = problem.tensor("src"), wei = problem.tensor("wei");
  const Tensor dst = problem.tensor("dst");
  const std::optional<Tensor> bias = problem.find_tensor("bias");
  const bool quantized = op == "qlinearconv";
  if (quantized) {
    require(dst.type == src.type && (src.type == ASSAY_U8 || wei.type == ASSAY_S8),
            "ONNX Runtime has QLinearConv as u8:u8:u8, u8:s8:u8 and s8:s8:s8 only");
  } else {
    require_one_float_type(src, wei, dst, bias);
  }

  Dims pads = problem.integers("pad_begin");
  for (const Index pad : problem.integers("pad_end")) pads.push_back(pad);
  Node node{.op = quantized ? "QLinearConv" : "Conv",
            .output = dst.name,
            .attributes = {{"group", groups},
                           {"strides", problem.integers("stride")},
                           {"dilations", problem.integers("dilation")},
                           {"pads", pads},
                           {"kernel_shape", Dims(wei.shape.begin() + 3, wei.shape.end())}}};
  if (op == "deconv") {
    node.op = "ConvTranspose";
    node.attributes.emplace_back("output_padding", problem.integers("output_padding"));
  }

  Graph graph;
  node.inputs.push_back(add_channels_first(graph, src, merged_shape(src, 1), layout));
  if (quantized) add_quantities(problem, src, graph, node);
  node.inputs.push_back(
      add_channels_first(graph, wei, merged_shape(wei, 0), problem.text("wei_layout")));
  if (quantized) add_quantities(problem, wei, graph, node);
  if (quantized) add_quantities(problem, dst, graph, node);
  if (bias) node.inputs.push_back(add_input(graph, *bias, bias->shape));
  graph.nodes.push_back(node);

  graph.output = {dst.name, dst.type, merged_shape(dst, 1), dst};
  if (layout != "channels_first") {
    const Dims order = channels_moved_last(axis_numbers(graph.output.shape.size()));
    graph.nodes.back().output = "dst_first";
    graph.nodes.push_back({"Transpose", {"dst_first"}, dst.name, {{"perm", order}}});
    graph.output.shape = channels_moved_last(graph.output.shape);
  }
  return graph;
}

Graph inner_product(Problem& problem) {
  const Tensor src = problem.tensor("src"), wei = problem.tensor("wei");
  const Tensor dst = problem.tensor("dst");
  const std::optional<Tensor> bias = problem.find_tensor("bias");
  require_one_float_type(src, wei, dst, bias);
  const Index depth =
      std::accumulate(src.shape.begin() + 1, src.shape.end(), Index{1}, std::multiplies());
  require(problem.text("layout") == problem.text("wei_layout") || depth == src.shape[1],
          "Gemm needs the rows of src and wei in the same order");

  Graph graph{.output = {dst.name, dst.type, dst.shape, dst}};
  Node node{.op = "Gemm", .output = dst.name, .attributes = {{"transB", Index{1}}}};
  node.inputs = {add_input(graph, src, {src.shape[0], depth}),
                 add_input(graph, wei, {wei.shape[0], depth})};
  if (bias) node.inputs.push_back(add_input(graph, *bias, bias->shape));
  graph.nodes.push_back(node);
  return graph;
}

// A column-major product is the row-major C' = B' A'.
Graph matrix_product(Problem& problem) {
  const Tensor a = problem.tensor("src"), b = problem.tensor("wei"), c = problem.tensor("dst");
  const bool is_integer = a.type == ASSAY_U8 || a.type == ASSAY_S8;
  const bool has_integer_weights =
      b.type == ASSAY_U8 || b.type == ASSAY_S8 || b.type == ASSAY_U4 || b.type == ASSAY_S4;
  if (!is_integer && has_integer_weights) return matmul_nbits(problem);
  if (is_integer || problem.integer("batch") != 1) return matmul(problem);
  const std::optional<Tensor> bias = problem.find_tensor("bias");
  require_one_float_type(a, b, c, bias);
  const auto beta = static_cast<float>(problem.real("beta"));
  require(!bias || beta == 0, "Gemm has a bias or a beta, not both");
  const bool by_columns = problem.text("order") == "col";

  const auto stored_shape = [&](const Tensor& matrix, bool transposed, std::string_view leading) {
    Dims shape = {matrix.shape[1], matrix.shape[2]};
    if (transposed != by_columns) std::swap(shape[0], shape[1]);
    require(problem.integer(leading) == shape[1] || shape[0] <= 1 || matrix.empty(),
            "ONNX has no leading dimensions");
    return shape;
  };
  const Index trans_a = problem.integer("trans_a"), trans_b = problem.integer("trans_b");
  Graph graph{.output = {c.name, c.type, stored_shape(c, false, "ldc"), c}};
  Node node{.op = "Gemm",
            .output = c.name,
            .attributes = {{by_columns ? "transB" : "transA", trans_a},
                           {by_columns ? "transA" : "transB", trans_b},
                           {"alpha", static_cast<float>(problem.real("alpha"))},
                           {"beta", bias ? 1.0F : beta}}};
  node.inputs = {add_input(graph, a, stored_shape(a, trans_a != 0, "lda")),
                 add_input(graph, b, stored_shape(b, trans_b != 0, "ldb"))};
  if (by_columns) std::swap(node.inputs[0], node.inputs[1]);
  if (bias) {
    node.inputs.push_back(add_input(graph, *bias, by_columns ? Dims{c.shape[2], 1} : bias->shape));
  }
  if (beta != 0) node.inputs.push_back(add_input(graph, c, graph.output.shape));
  graph.nodes.push_back(node);
  return graph;
}

}  // namespace

std::string add_input(Graph& graph, const Tensor& tensor, const Dims& shape) {
  const std::string name = tensor.access == ASSAY_READ ? tensor.name : tensor.name + "_in";
  graph.inputs.push_back({name, tensor.type, shape, tensor});
  return name;
}

void require_one_float_type(const Tensor& src, const Tensor& wei, const Tensor& dst,
                            const std::optional<Tensor>& bias) {
  require(src.type == ASSAY_F32 || src.type == ASSAY_F16,
          "ONNX Runtime has this operator in f32 and f16 only");
  require(wei.type == src.type && dst.type == src.type && (!bias || bias->type == src.type),
          "ONNX gives every tensor of this operator the same type");
}

void add_quantity(Problem& problem, const Tensor& tensor, const std::string& suffix, Graph& graph,
                  Node& node) {
  const std::string name = tensor.name + suffix;
  const bool is_scale = suffix == "_scale";
  const std::optional<Tensor> given = problem.find_tensor(name);
  if (!given) {
    graph.inputs.push_back({name, is_scale ? ASSAY_F32 : tensor.type});
    node.inputs.push_back(name);
    return;
  }
  const bool per_channel = tensor.name == "wei" && problem.text(name) == "channel";
  node.inputs.push_back(add_input(graph, *given, per_channel ? given->shape : Dims()));
  if (is_scale) return;
  node.inputs.back() = name + "_narrow";
  graph.nodes.push_back(
      {"Cast", {name}, node.inputs.back(), {{"to", Index{element_type(tensor.type)}}}});
}

Graph graph_of(Problem& problem) {
  require(problem.text("dir") == "fwd", "ONNX Runtime computes no gradients");
  require(problem.integer("post_ops") == 0, "ONNX's operators have no post-ops");
  const std::string_view op = problem.op();
  if (op == "conv" || op == "deconv" || op == "qlinearconv") return convolution(problem);
  if (op == "ip") return inner_product(problem);
  if (op == "gemm") return matrix_product(problem);
  throw plugin::Declined("ONNX has no " + std::string(op));
}

int element_type(AssayType type) {
  switch (type) {
    case ASSAY_F32:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
    case ASSAY_F16:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;
    case ASSAY_S8:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8;
    case ASSAY_U8:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8;
    case ASSAY_S32:
      return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32;
    default:
      throw plugin::Declined("these ONNX operators have no " + plugin::type_name(type));
  }
}

}  // namespace assay::onnx
