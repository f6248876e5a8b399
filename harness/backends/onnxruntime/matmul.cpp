// The gemms that ONNX's Gemm is not: batched, integer, and with weights in blocks.
#include <bit>
#include <cstring>

#include "graph.h"

namespace assay::onnx {
namespace {

using plugin::Call;
using plugin::Dims;
using plugin::Index;
using plugin::Problem;
using plugin::require;
using plugin::Tensor;

bool is_dense(const Tensor& tensor, std::size_t outer, std::size_t inner) {
  const auto steps = [&](std::size_t axis, Index stride) {
    return tensor.shape[axis] <= 1 || tensor.strides[axis] == stride;
  };
  return tensor.empty() || (steps(inner, 1) && steps(outer, tensor.shape[inner]) &&
                            steps(0, tensor.shape[1] * tensor.shape[2]));
}

// A matrix that all batches share has two axes, as an exporter writes it.
std::string add_matrices(Graph& graph, const Tensor& tensor) {
  const bool by_rows = is_dense(tensor, 1, 2), is_batch = tensor.shape[0] != 1;
  require(by_rows || is_dense(tensor, 2, 1), "ONNX has no leading dimensions or batch strides");
  Dims shape = {tensor.shape[by_rows ? 1 : 2], tensor.shape[by_rows ? 2 : 1]};
  if (is_batch) shape.insert(shape.begin(), tensor.shape[0]);
  const std::string stored = add_input(graph, tensor, shape);
  if (!by_rows) {
    graph.nodes.push_back({"Transpose",
                           {stored},
                           stored + "_rows",
                           {{"perm", is_batch ? Dims{0, 2, 1} : Dims{1, 0}}}});
  }
  return by_rows ? stored : graph.nodes.back().output;
}

Graph with_output(Problem& problem, const Tensor& a, const Tensor& b, const Tensor& c) {
  require(problem.real("alpha") == 1 && problem.real("beta") == 0, "MatMul has no alpha or beta");
  const Index batch = problem.integer("batch");
  require(c.shape[0] == batch && (a.shape[0] == batch || b.shape[0] == batch),
          "MatMul neither sums a batch nor repeats a product");
  require(is_dense(c, 1, 2), "MatMul's result is dense and row-major");
  return {
      .output = {c.name, c.type, Dims(c.shape.begin() + (batch == 1 ? 1 : 0), c.shape.end()), c}};
}

bool is_integer(AssayType type) { return type == ASSAY_U8 || type == ASSAY_S8; }

// As MatMulNBits has it: unsigned, which adds half the range to a signed value.
int unsigned_code(const Call& call, const Tensor& tensor, Index offset) {
  const auto* bytes = static_cast<const std::uint8_t*>(call.data(tensor));
  if (is_integer(tensor.type)) return bytes[offset] ^ (tensor.type == ASSAY_S8 ? 0x80 : 0);
  return (bytes[offset / 2] >> (offset % 2 * 4) & 15) ^ (tensor.type == ASSAY_S4 ? 8 : 0);
}

// `rows` rows of `length` codes, each row padded to `padded` codes and to whole bytes.
Port packed_rows(const std::string& name, Index rows, Index length, Index padded, Index bits,
                 std::function<int(const Call&, Index, Index)> code) {
  const Index row_bytes = (padded * bits + 7) / 8;
  return {name,
          ASSAY_U8,
          {rows, row_bytes},
          {},
          [=, code = std::move(code)](const Call& call, void* data) {
            auto* bytes = static_cast<std::uint8_t*>(data);
            std::memset(bytes, 0, rows * row_bytes);
            for (Index row = 0; row < rows; ++row) {
              for (Index at = 0; at < length; ++at) {
                bytes[row * row_bytes + at * bits / 8] |= code(call, row, at) << (at * bits % 8);
              }
            }
          }};
}

// The blocks of a side tensor of the weights, which must be one column wide.
Index block_size(Problem& problem, const Tensor& side, const Tensor& wei) {
  const AssayAttribute* blocks = problem.find_attribute(side.name + "_blocks");
  require(blocks != nullptr && side.shape[0] == 1 && side.shape[2] == wei.shape[2],
          "MatMulNBits has a scale for each block along k in each column");
  problem.find_attribute(side.name);
  problem.find_attribute(side.name + "_type");
  return blocks->integers[1];
}

std::optional<Port> zero_points_of(Problem& problem, const Tensor& wei, Index bits, Index block) {
  const Index n = wei.shape[2], blocks = (wei.shape[1] + block - 1) / block,
              middle = Index{1} << (bits - 1);
  const std::optional<Tensor> given = problem.find_tensor("wei_zero_point");
  if (given && problem.text(given->name) != "number") {
    require(given->type == wei.type && block_size(problem, *given, wei) == block,
            "MatMulNBits' zero points have the weights' type and the scales' blocks");
    return packed_rows(given->name, n, blocks, blocks, bits,
                       [zero = *given, n](const Call& call, Index column, Index at) {
                         return unsigned_code(call, zero, at * n + column);
                       });
  }
  const bool is_signed = wei.type == ASSAY_S4 || wei.type == ASSAY_S8;
  const int code = static_cast<int>((given ? static_cast<Index>(problem.real(given->name)) : 0) +
                                    (is_signed ? middle : 0));
  if (code == middle) return std::nullopt;
  return packed_rows("wei_zero_point", n, blocks, blocks, bits,
                     [code](const Call&, Index, Index) { return code; });
}

}  // namespace

Graph matmul(Problem& problem) {
  const Tensor a = problem.tensor("src"), b = problem.tensor("wei"), c = problem.tensor("dst");
  Graph graph = with_output(problem, a, b, c);
  Node node{.op = "MatMul", .inputs = {add_matrices(graph, a)}, .output = c.name};
  const std::optional<Tensor> bias = problem.find_tensor("bias");
  require(b.shape[0] == 1 || (problem.text("wei_scale") != "channel" &&
                              problem.text("wei_zero_point") != "channel"),
          "ONNX Runtime shares no per-channel scale or zero point among a batch of weights");
  if (!is_integer(a.type)) {
    require_one_float_type(a, b, c, bias);
    node.inputs.push_back(add_matrices(graph, b));
    if (bias) {
      node.output = "product";
      graph.nodes.push_back(node);
      node = {"Add", {"product", add_input(graph, *bias, bias->shape)}, c.name};
    }
  } else if (c.type == ASSAY_S32) {
    require(!bias && (a.type == ASSAY_U8 || b.type == ASSAY_S8),
            "ONNX Runtime's MatMulInteger has no bias, and no s8:u8");
    node.op = "MatMulInteger";
    node.inputs.push_back(add_matrices(graph, b));
    for (const Tensor* factor : {&a, &b})
      add_quantity(problem, *factor, "_zero_point", graph, node);
  } else {
    require(
        !bias && c.type == a.type && (a.type == ASSAY_U8 || b.type == ASSAY_S8),
        "ONNX Runtime has QLinearMatMul as u8:u8:u8, u8:s8:u8 and s8:s8:s8 only, without a bias");
    node.op = "QLinearMatMul";
    for (const Tensor* tensor : {&a, &b, &c}) {
      if (tensor == &b) node.inputs.push_back(add_matrices(graph, b));
      for (const char* suffix : {"_scale", "_zero_point"})
        add_quantity(problem, *tensor, suffix, graph, node);
    }
  }
  graph.nodes.push_back(node);
  return graph;
}

Graph matmul_nbits(Problem& problem) {
  const Tensor a = problem.tensor("src"), b = problem.tensor("wei"), c = problem.tensor("dst");
  const std::optional<Tensor> bias = problem.find_tensor("bias"),
                              scale = problem.find_tensor("wei_scale");
  problem.find_attribute("wei_type");
  if (!scale)
    throw plugin::Declined("MatMulNBits has a scale for each block along k in each column");
  require_one_float_type(a, *scale, c, bias);
  require(b.constant && b.shape[0] == 1, "MatMulNBits takes one matrix of constant weights");
  require(!a.empty() && !b.empty(), "MatMulNBits takes no empty matrix");
  const Index k = b.shape[1], n = b.shape[2], bits = is_integer(b.type) ? 8 : 4;
  const Index block = block_size(problem, *scale, b), blocks = scale->shape[1];
  require(16 <= block && block <= 256 && std::has_single_bit(static_cast<std::uint64_t>(block)),
          "MatMulNBits' blocks are powers of two from 16 to 256");

  Graph graph = with_output(problem, a, b, c);
  Node node{"MatMulNBits",
            {add_matrices(graph, a), b.name, scale->name, "", "", ""},
            c.name,
            {{"K", k}, {"N", n}, {"bits", bits}, {"block_size", block}},
            "com.microsoft"};
  graph.inputs.push_back(packed_rows(
      b.name, n, k, blocks * block, bits, [b](const Call& call, Index column, Index at) {
        return unsigned_code(call, b, at * b.strides[1] + column * b.strides[2]);
      }));
  graph.inputs.back().shape = {n, blocks, block * bits / 8};
  graph.inputs.push_back({scale->name,
                          scale->type,
                          {n, blocks},
                          {},
                          [=, given = *scale](const Call& call, void* data) {
                            const std::size_t size = given.type == ASSAY_F32 ? 4 : 2;
                            for (Index at = 0; at < n * blocks; ++at) {
                              std::memcpy(static_cast<char*>(data) + at * size,
                                          static_cast<const char*>(call.data(given)) +
                                              (at % blocks * n + at / blocks) * size,
                                          size);
                            }
                          }});
  if (std::optional<Port> zero_points = zero_points_of(problem, b, bits, block)) {
    node.inputs[3] = zero_points->name;
    graph.inputs.push_back(std::move(*zero_points));
  }
  if (bias) node.inputs[5] = add_input(graph, *bias, bias->shape);
  while (node.inputs.back().empty()) node.inputs.pop_back();
  graph.nodes.push_back(node);
  return graph;
}

}  // namespace assay::onnx
