#include "harness/importing/onnx/shapes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "harness/importing/draft.h"
#include "harness/importing/import_limits.h"

namespace assay::importing {
namespace {

using Values = std::vector<double>;

constexpr Index kFoldedValues = 64;

// Newer than kKnownOpset, or ONNX Runtime's own, with a first output like their first input.
constexpr std::string_view kShapeKeepers =
    "Gelu Mish Swish GroupNormalization RMSNormalization LayerNormalization RotaryEmbedding "
    "BitwiseNot FastGelu BiasGelu QuickGelu SkipLayerNormalization SimplifiedLayerNormalization "
    "SkipSimplifiedLayerNormalization QLinearSigmoid QLinearLeakyRelu QLinearSoftmax";

// libonnx divides by these, or indexes with them, unchecked.
bool is_safe(const OnnxNode& node, const OnnxGraph& graph) {
  for (const char* key : {"strides", "dilations", "kernel_shape", "blocksize", "group"}) {
    for (const Index number : node.integers(key)) {
      if (number < 1 || number > (1 << 20)) return false;
    }
  }
  const auto rank = [&](std::size_t input) {
    return graph.tensor(node.input(input)).shape.value_or(Dims{}).size();
  };
  if (!contains(node.op, "Conv")) return true;
  return rank(0) >= 3 && rank(0) == rank(node.op == "QLinearConv" ? 3 : 1);
}

// The node as kKnownOpset would have it; nothing where libonnx would get its shape wrong.
std::optional<OnnxNode> as_known(OnnxNode node, const OnnxGraph& graph) {
  if (is_one_of(node.op, kShapeKeepers) && !node.outputs.empty()) {
    return OnnxNode{.op = "Identity", .inputs = {node.input(0)}, .outputs = {node.outputs[0]}};
  }
  if (node.domain == "com.microsoft") {
    if (node.op == "FusedConv")
      node = {"Conv", "", "", {node.input(0), node.input(1)}, node.outputs, node.attributes};
    if (node.op == "QLinearAdd" || node.op == "QLinearMul") {
      node = {.op = "Add", .inputs = {node.input(0), node.input(3)}, .outputs = node.outputs};
    }
  }
  if (!node.domain.empty() || !is_safe(node, graph)) return std::nullopt;
  if (graph.opset <= kKnownOpset) return node;
  if (node.op.starts_with("Reduce") && node.op != "ReduceSum" && !node.input(1).empty()) {
    const auto& axes = graph.tensor(node.inputs[1]).values;
    if (!axes) return std::nullopt;
    OnnxAttribute& attribute = node.attributes["axes"] = {OnnxAttribute::Kind::integers};
    for (const double axis : *axes) attribute.integers.push_back(to_index(axis));
    node.inputs.resize(1);
  }
  const Dims dilations = node.integers("dilations");
  const auto policy = node.attributes.find("keep_aspect_ratio_policy");
  const bool differs =
      (node.op == "Resize" &&
       (node.attributes.contains("axes") ||
        (policy != node.attributes.end() && policy->second.text != "stretch"))) ||
      (node.op == "Pad" && !node.input(3).empty()) ||
      (is_one_of(node.op, "AveragePool LpPool") && dilations != Dims(dilations.size(), 1)) ||
      (node.op == "LpPool" && node.integer("ceil_mode", 0) != 0) ||
      (node.integer("noop_with_empty_axes", 0) != 0 && node.integers("axes").empty() &&
       node.op != "ReduceSum");
  return differs ? std::nullopt : std::optional(std::move(node));
}

std::optional<double> combine(std::string_view op, double a, double b, bool is_integer) {
  if (op == "Add") return a + b;
  if (op == "Sub") return a - b;
  if (op == "Mul") return a * b;
  if (op == "Div" && b != 0) return is_integer ? std::trunc(a / b) : a / b;
  if (op == "Equal") return a == b ? 1 : 0;
  return std::nullopt;
}

// Element i of the node's first output, where the inputs are lists or scalars with known values.
std::optional<double> fold_element(const OnnxNode& node, const std::vector<const Values*>& inputs,
                                   Index i, bool is_integer) {
  const auto at = [&](std::size_t input, Index position) -> std::optional<double> {
    if (input >= inputs.size() || inputs[input] == nullptr) return std::nullopt;
    const Index size = std::ssize(*inputs[input]);
    if (position < -size || position >= size) return std::nullopt;
    return (*inputs[input])[position < 0 ? position + size : position];
  };
  const auto spread = [&](std::size_t input) { return at(input, i) ? at(input, i) : at(input, 0); };
  if (node.op == "Concat") {
    for (const Values* input : inputs) {
      if (input == nullptr) break;
      if (i < std::ssize(*input)) return (*input)[i];
      i -= std::ssize(*input);
    }
    return std::nullopt;
  }
  if (!spread(0)) return std::nullopt;
  if (node.op == "Cast") return is_integer ? std::trunc(*spread(0)) : *spread(0);
  if (node.op == "Floor") return std::floor(*spread(0));
  if (node.op == "Ceil") return std::ceil(*spread(0));
  if (node.op == "Where") return spread(*spread(0) != 0 ? 1 : 2);
  if (node.op == "Slice" && at(4, 0).value_or(1) == 1) {
    const Index start = at(1, 0) ? to_index(*at(1, 0)) : node.integer("starts", kSizeLimit);
    return at(0, std::max(start, -std::ssize(*inputs[0])) + i);
  }
  if (!spread(1)) return std::nullopt;
  if (node.op == "Gather") return at(0, to_index(*spread(1)));
  return combine(node.op, *spread(0), *spread(1), is_integer);
}

std::optional<Values> fold(const OnnxNode& node, const OnnxGraph& graph, const OnnxTensor& output) {
  const OnnxTensor& first = graph.tensor(node.input(0));
  const Index count = product(*output.shape);
  if (is_one_of(node.op, "Identity Reshape Squeeze Unsqueeze")) {
    const bool fits = first.values && std::ssize(*first.values) == count && count <= (1 << 16);
    return fits ? first.values : std::nullopt;
  }
  if (count > kFoldedValues || output.shape->size() > 1) return std::nullopt;
  if (node.op == "Shape" && first.has_sizes()) {
    const Index rank = std::ssize(*first.shape), written = node.integer("start", 0);
    const Index start = std::clamp<Index>(written < 0 ? written + rank : written, 0, rank);
    if (start + count > rank) return std::nullopt;
    return Values(first.shape->begin() + start, first.shape->begin() + start + count);
  }
  if (node.op == "ConstantOfShape") {
    const auto value = node.attributes.find("value");
    if (value == node.attributes.end()) return Values(count, 0);
    const auto& fill = value->second.tensor.values;
    return fill && fill->size() == 1 ? std::optional(Values(count, fill->front())) : std::nullopt;
  }
  std::vector<const Values*> inputs;
  for (const std::string& name : node.inputs) {
    const OnnxTensor& input = graph.tensor(name);
    if (!name.empty() && (!input.values || input.shape->size() > 1)) return std::nullopt;
    inputs.push_back(input.values ? &*input.values : nullptr);
  }
  Values values;
  for (Index i = 0; i < count; ++i) {
    const auto value =
        fold_element(node, inputs, i, output.type == kOnnxInt64 || output.type == kOnnxInt32);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

OnnxTensor constant_of(const OnnxAttribute& attribute) {
  using Kind = OnnxAttribute::Kind;
  if (attribute.kind == Kind::tensor) return attribute.tensor;
  const bool is_real = attribute.kind == Kind::real || attribute.kind == Kind::reals;
  const Values values =
      is_real ? attribute.reals : Values(attribute.integers.begin(), attribute.integers.end());
  const bool is_scalar = attribute.kind == Kind::real || attribute.kind == Kind::integer;
  return {is_real ? kOnnxFloat : kOnnxInt64,
          is_scalar ? Dims{} : Dims{std::ssize(values)},
          {},
          true,
          values};
}

// From operator set 22, pooling with ceil_mode drops a last window that starts in the padding.
void drop_padded_windows(const OnnxNode& node, const Dims& input, Dims& output) {
  const std::size_t rank = input.size() - 2;
  const Dims strides = node.integers("strides", Dims(rank, 1)),
             pads = node.integers("pads", Dims(2 * rank, 0));
  if (output.size() != input.size() || strides.size() != rank || pads.size() != 2 * rank) return;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const double start =
        static_cast<double>(output[axis + 2] - 1) * static_cast<double>(strides[axis]);
    if (start >= static_cast<double>(input[axis + 2]) + static_cast<double>(pads[axis]))
      --output[axis + 2];
  }
}

// ONNX Runtime's own products and its convolution.
OnnxTensor runtime_output(OnnxNode node, const OnnxGraph& graph) {
  const OnnxTensor& first = graph.tensor(node.input(0));
  Dims shape = first.has_sizes() ? first.shape.value_or(Dims{}) : Dims{};
  if (shape.empty()) return {};
  if (node.op == "MatMulNBits") {
    shape.back() = node.integer("N", -1);
    return {first.type, shape};
  }
  if (node.op == "QGemm") {
    const Dims second = graph.tensor(node.input(3)).shape.value_or(Dims{});
    if (shape.size() != 2 || second.size() != 2) return {};
    return {node.input(8).empty() ? kOnnxFloat : graph.tensor(node.input(8)).type,
            Dims{shape[node.integer("transA", 0) != 0 ? 1 : 0],
                 second[node.integer("transB", 0) != 0 ? 0 : 1]}};
  }
  const bool channels_last = node.integer("channels_last", 0) != 0 && shape.size() >= 3;
  if (channels_last) std::rotate(shape.begin() + 1, shape.end() - 1, shape.end());
  OnnxGraph standard{.opset = kKnownOpset};
  for (const std::string& name : node.inputs) standard.tensors[name] = graph.tensor(name);
  standard.tensors[node.input(0)] = {first.type, shape};
  node.domain.clear();
  if (!is_safe(node, standard)) return {};
  OnnxTensor output = infer_outputs(node, standard).front();
  if (channels_last && output.shape && output.shape->size() == shape.size())
    std::rotate(output.shape->begin() + 1, output.shape->begin() + 2, output.shape->end());
  return output;
}

std::vector<OnnxTensor> outputs_of(const OnnxNode& node, const OnnxGraph& graph) {
  if (node.op == "Constant" && node.attributes.size() == 1)
    return {constant_of(node.attributes.begin()->second)};

  // These two keep their input's shape, and newer operator sets give them more types.
  if (node.op == "DequantizeLinear" || node.op == "QuantizeLinear") {
    const bool is_up = node.op == "DequantizeLinear";
    const int usual =
        is_up || !node.input(2).empty() ? graph.tensor(node.input(is_up ? 1 : 2)).type : kOnnxUint8;
    const int written = static_cast<int>(node.integer("output_dtype", 0));
    return {{written != 0 ? written : usual, graph.tensor(node.input(0)).shape}};
  }
  if (node.domain == "com.microsoft" && !node.outputs.empty() &&
      is_one_of(node.op, "MatMulNBits QGemm QLinearConv"))
    return {runtime_output(node, graph)};
  const std::optional<OnnxNode> known = as_known(node, graph);
  if (!known) return {};
  std::vector<OnnxTensor> outputs = infer_outputs(*known, graph);
  const Dims input = graph.tensor(node.input(0)).shape.value_or(Dims{});
  if (graph.opset >= 22 && node.op.ends_with("Pool") && node.integer("ceil_mode", 0) != 0 &&
      input.size() > 2) {
    for (OnnxTensor& output : outputs) {
      if (output.shape && output.has_sizes()) drop_padded_windows(node, input, *output.shape);
    }
  }
  if (!outputs.empty() && outputs[0].has_sizes()) outputs[0].values = fold(node, graph, outputs[0]);
  return outputs;
}

}  // namespace

std::string infer_shapes(OnnxGraph& graph) {
  std::string disputed;
  for (const OnnxNode& node : graph.nodes) {
    std::vector<OnnxTensor> outputs = outputs_of(node, graph);
    const bool is_constant = std::all_of(
        node.inputs.begin(), node.inputs.end(),
        [&](const auto& name) { return name.empty() || graph.tensor(name).is_constant; });
    for (std::size_t i = 0; i < std::min(outputs.size(), node.outputs.size()); ++i) {
      if (!outputs[i].has_sizes()) continue;
      const OnnxTensor& declared = graph.tensor(node.outputs[i]);
      if (disputed.empty() && declared.has_sizes() && !declared.shape->empty() &&
          declared.shape != outputs[i].shape)
        disputed = node.outputs[i];
      outputs[i].is_constant = is_constant;
      graph.tensors[node.outputs[i]] = std::move(outputs[i]);
    }
  }
  return disputed;
}

}  // namespace assay::importing
