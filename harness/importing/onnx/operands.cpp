#include "harness/importing/onnx/operands.h"

#include "harness/importing/onnx/activations.h"

namespace assay::importing {
namespace {

bool is_narrow(const OnnxTensor& tensor) {
  const std::optional<DataType> type = data_type_of(tensor.type);
  return type && bits_of(*type) <= 8;
}

OnnxOperand around(const OnnxNode& node, const std::string& tensor) {
  return {tensor, node.input(1), node.input(2), node.integer("axis", 1),
          node.integer("block_size", 0)};
}

const OnnxNode* dequantiser(const std::string& tensor, const OnnxLinks& links) {
  const OnnxNode* node = links.producer(tensor);
  return node != nullptr && node->op == "DequantizeLinear" ? node : nullptr;
}

// A quantised output, after an activation or at once, is the node's result.
void absorb_output(OnnxOperands& operands, const OnnxGraph& graph, const OnnxLinks& links,
                   Draft& draft) {
  const auto activation = activation_after(operands.main.dst.tensor, graph, links);
  const std::string result = activation ? activation->last->outputs[0] : operands.main.dst.tensor;
  const OnnxNode* next = links.sole_consumer(result);
  if (next == nullptr || next->op != "QuantizeLinear" || next->input(0) != result) return;
  const std::optional<DataType> type = data_type_of(graph.tensor(next->outputs[0]).type);
  if (!type || bits_of(*type) != 8) return;
  operands.main.dst = around(*next, next->outputs[0]);
  if (activation) operands.activation = activation->post_op;
  if (is_float(*type) && next->integer("saturate", 1) == 0) {
    draft.notes.emplace_back(
        "QuantizeLinear has saturate=0, and the problem's stores saturate; for a kernel that does "
        "not, declare the contract saturates: false");
  }
}

// Dequantised weights make the node a quantised one.
void absorb_quantisation(OnnxOperands& operands, const OnnxNode& node, const OnnxGraph& graph,
                         const OnnxLinks& links, Draft& draft) {
  OnnxOperand &src = operands.main.src, &wei = operands.main.wei;
  const OnnxNode *first = dequantiser(src.tensor, links), *second = dequantiser(wei.tensor, links);
  if (first == nullptr && second == nullptr) return;
  const auto fits = [&](const OnnxNode* one) {
    return one != nullptr && is_narrow(graph.tensor(one->input(0))) &&
           (one->integer("block_size", 0) == 0 || !contains(node.op, "Conv"));
  };
  if (!fits(second) || (first != nullptr && !fits(first))) {
    draft.notes.emplace_back(
        "the weights are not quantised to 4 or 8 bits, or a convolution has blocks, so the problem "
        "is the float one after DequantizeLinear");
    return;
  }
  // DequantizeLinear rounds to its output's type.
  const std::optional<DataType> wide = data_type_of(graph.tensor(wei.tensor).type);
  if (first == nullptr && wide && bits_of(*wide) == 16) draft.set("compute", name(*wide));
  if (first != nullptr) src = around(*first, first->input(0));
  wei = around(*second, second->input(0));
  if (const OnnxNode* bias = dequantiser(operands.bias.tensor, links))
    operands.bias = around(*bias, bias->input(0));
  if (first != nullptr) absorb_output(operands, graph, links, draft);
}

}  // namespace

OnnxOperands operands_of(const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links,
                         Draft& draft) {
  const auto in = [&](std::size_t i) { return node.input(i); };
  const std::string& out = node.outputs[0];
  if (node.op.starts_with("QLinear")) {
    return {{{in(0), in(1), in(2)}, {in(3), in(4), in(5)}, {out, in(6), in(7)}}, {in(8)}};
  }
  if (node.op == "QGemm") {
    return {{{in(0), in(1), in(2)}, {in(3), in(4), in(5)}, {out, in(7), in(8)}}, {in(6), in(4)}};
  }
  if (node.op.ends_with("Integer")) return {{{in(0), "", in(2)}, {in(1), "", in(3)}, {out}}};
  OnnxOperands operands{{{in(0)}, {in(1)}, {out}}, {in(2)}};
  absorb_quantisation(operands, node, graph, links, draft);
  return operands;
}

}  // namespace assay::importing
