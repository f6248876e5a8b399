#include "harness/importing/onnx/operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "harness/importing/import_limits.h"
#include "harness/importing/matrix_product.h"
#include "problems/ops/scalars.h"

namespace assay::importing {
namespace {

// Names of tensors; the last two may be empty.
struct Operand {
  std::string tensor, scale, zero_point;
  std::optional<Index> axis;  // Along which a list of scales runs, where the node says.
};

struct Operands {
  ByRole<Operand> main;
  Operand bias;
  std::optional<Value> activation;
};

bool is_byte(const OnnxTensor& tensor) {
  return data_type_of(tensor.type) && size_of(*data_type_of(tensor.type)) == 1;
}

Operand around(const OnnxNode& node, const std::string& tensor) {
  return {tensor, node.input(1), node.input(2), node.integer("axis", 1)};
}

const OnnxNode* dequantiser(const std::string& tensor, const OnnxLinks& links) {
  const auto found = links.producers.find(tensor);
  return found != links.producers.end() && found->second->op == "DequantizeLinear" ? found->second
                                                                                   : nullptr;
}

const OnnxNode* sole_consumer(const std::string& tensor, const OnnxLinks& links) {
  const OnnxNode* node =
      links.consumers.count(tensor) == 1 ? links.consumers.find(tensor)->second : nullptr;
  return node != nullptr && node->input(0) == tensor && !node->outputs.empty() ? node : nullptr;
}

std::optional<Value> activation_of(const OnnxNode& node, const OnnxGraph& graph) {
  if (node.op == "Relu") return Value::of_text("relu");
  if (node.op != "Clip") return std::nullopt;
  constexpr float kFar = std::numeric_limits<float>::max();
  Value bounds = Value::of_list({});
  for (const std::size_t i : {1, 2}) {
    const auto& values = graph.tensor(node.input(i)).values;
    if (!node.input(i).empty() && (!values || values->size() != 1)) return std::nullopt;
    const double bound = values   ? values->front()
                         : i == 1 ? node.real("min", -kFar)
                                  : node.real("max", kFar);
    bounds.items.push_back(
        Value::of_real(static_cast<float>(std::clamp<double>(bound, -kFar, kFar))));
  }
  return Value().set("clip", bounds);
}

// Dequantised inputs make the node an integer one; a quantised output, after a ReLU or a clip or
// at once, is then its result.
void absorb_quantisation(Operands& operands, const OnnxGraph& graph, const OnnxLinks& links,
                         Draft& draft) {
  auto& [src, wei, dst] = operands.main;
  const OnnxNode *first = dequantiser(src.tensor, links), *second = dequantiser(wei.tensor, links);
  const auto is_plain = [&](const OnnxNode* node) {
    return node != nullptr && is_byte(graph.tensor(node->input(0))) &&
           node->integer("block_size", 0) == 0;
  };
  if (!is_plain(first) || !is_plain(second)) {
    if (first == nullptr && second == nullptr) return;
    draft.notes.emplace_back(
        "the inputs are not both 8-bit without blocks, so the problem is the float one after "
        "DequantizeLinear");
    return;
  }
  src = around(*first, first->input(0));
  wei = around(*second, second->input(0));
  if (const OnnxNode* bias = dequantiser(operands.bias.tensor, links))
    operands.bias = around(*bias, bias->input(0));

  const OnnxNode* next = sole_consumer(dst.tensor, links);
  const auto activation = next != nullptr ? activation_of(*next, graph) : std::nullopt;
  if (activation) next = sole_consumer(next->outputs[0], links);
  if (next == nullptr || next->op != "QuantizeLinear" || !is_byte(graph.tensor(next->outputs[0])))
    return;
  dst = around(*next, next->outputs[0]);
  operands.activation = activation;
}

Operands operands_of(const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links,
                     Draft& draft) {
  const auto in = [&](std::size_t i) { return node.input(i); };
  const std::string& out = node.outputs[0];
  if (node.op.starts_with("QLinear")) {
    return {{{in(0), in(1), in(2)}, {in(3), in(4), in(5)}, {out, in(6), in(7)}}, {in(8)}};
  }
  if (node.op.ends_with("Integer")) return {{{in(0), "", in(2)}, {in(1), "", in(3)}, {out}}};
  Operands operands{{{in(0)}, {in(1)}, {out}}, {in(2)}};
  absorb_quantisation(operands, graph, links, draft);
  return operands;
}

class Translator {
 public:
  Translator(const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links)
      : node_(node), graph_(graph), operands_(operands_of(node, graph, links, layer_.draft)) {}

  OnnxLayer run() {
    const auto& [src, wei, dst] = operands_.main;
    Draft& draft = layer_.draft;
    draft.name = node_.name;
    layer_.sources = {{"src", {src.tensor}}, {"wei", {wei.tensor}}, {"dst", {dst.tensor}}};
    const std::optional<Index> channel_axis =
        contains(node_.op, "Conv") ? convolution() : product_of_matrices();
    const bool is_wide = node_.op.ends_with("Integer");
    draft.set_types(
        type(src.tensor), type(wei.tensor),
        is_wide ? "s32"
                : type(graph_.tensor(dst.tensor).type != kOnnxUnknown ? dst.tensor : src.tensor));
    if (operands_.activation) draft.add_post_op(*operands_.activation);
    quantisation("src", src, std::nullopt);
    quantisation("wei", wei, channel_axis);
    quantisation("dst", dst, std::nullopt);
    return std::move(layer_);
  }

 private:
  const Dims& shape(const std::string& name) const {
    if (name.empty()) throw Malformed("an input is missing");
    if (graph_.tensor(name).has_sizes()) return *graph_.tensor(name).shape;
    throw UnknownShape(
        "the shape of an input is not known; ONNX Runtime's symbolic_shape_infer "
        "can write it into the model");
  }

  std::string_view type(const std::string& tensor) const {
    const int code = graph_.tensor(tensor).type;
    if (const auto known = data_type_of(code)) return name(*known);
    throw Unsupported(fmt::format("there is no type for ONNX's element type {}", code));
  }

  bool is_all_zero(const std::string& name) const {
    const OnnxTensor& tensor = graph_.tensor(name);
    return tensor.is_constant && tensor.values &&
           std::all_of(tensor.values->begin(), tensor.values->end(),
                       [](double v) { return v == 0; });
  }

  void quantisation(const std::string& role, const Operand& operand,
                    std::optional<Index> channel_axis) {
    const auto add = [&](const char* key, const char* suffix, const std::string& tensor) {
      const Dims& sizes = shape(tensor);
      const bool single = product(sizes) == 1;
      const Dims& whole = single ? sizes : shape(operand.tensor);
      Index axis = operand.axis.value_or(channel_axis.value_or(0));
      if (axis < 0) axis += std::ssize(whole);
      if (!single &&
          (axis != channel_axis || sizes.back() != product(sizes) || sizes.back() != whole[axis])) {
        throw Unsupported(
            fmt::format("the {} of {} are neither one value nor the weights' by "
                        "output channel",
                        key, role));
      }
      layer_.draft.set_quantity(key, role, single ? "tensor" : "channel");
      layer_.sources[role + suffix] = {tensor};
    };
    if (!operand.scale.empty()) add("scales", "_scale", operand.scale);
    if (operand.zero_point.empty() || is_all_zero(operand.zero_point)) {
      layer_.draft.set_quantity("zero_points", role, "0");
    } else {
      add("zero_points", "_zero_point", operand.zero_point);
    }
  }

  // A quantised bias is kept as the real numbers that it stands for.
  OnnxSource addend() const {
    const Operand& bias = operands_.bias;
    if (!bias.zero_point.empty() && graph_.tensor(bias.zero_point).is_constant &&
        !is_all_zero(bias.zero_point)) {
      throw Unsupported("the bias has a zero point");
    }
    return {.tensor = bias.tensor, .scale = bias.scale};
  }

  void set_bias() {
    layer_.draft.set("bias", operands_.bias.scale.empty() ? type(operands_.bias.tensor) : "f32");
    layer_.sources["bias"] = addend();
  }

  Dims along_axes(std::string_view key, std::size_t count, Index fallback) const {
    const Dims numbers = node_.integers(key, Dims(count, fallback));
    const auto is_sane = [](Index number) { return -kSizeLimit < number && number < kSizeLimit; };
    if (numbers.size() == count && std::all_of(numbers.begin(), numbers.end(), is_sane))
      return numbers;
    throw Malformed(fmt::format("{} must be {} sizes", key, count));
  }

  // ONNX gives the output's size in place of the pads. What padding cannot supply is added at the
  // end.
  void fit_output(const Dims& input, const Dims& kernel, bool is_upper) {
    const std::size_t rank = input.size();
    Dims output = node_.integers("output_shape"), begin(rank), end(rank);
    if (output.size() == rank + 2) output.erase(output.begin(), output.begin() + 2);
    if (output.size() != rank) throw Malformed("output_shape must be one size for each axis");
    const Dims stride = along_axes("strides", rank, 1), dilation = along_axes("dilations", rank, 1);
    Dims extra = along_axes("output_padding", rank, 0);
    for (std::size_t i = 0; i < rank; ++i) {
      const ConvAxis axis{input[i], kernel[i], stride[i], dilation[i], 0, 0, extra[i]};
      const Index excess =
          checked_add(output_extent(Op::deconv, axis), -std::max<Index>(output[i], 0));
      const Index total = std::max<Index>(excess, 0);
      extra[i] += total - excess;
      begin[i] = is_upper ? total / 2 : total - total / 2;
      end[i] = total - begin[i];
    }
    layer_.draft.set("pad_begin", begin).set("pad_end", end).set("output_padding", extra);
  }

  // This and the next return the axis of the weights that runs over the output's channels.
  std::optional<Index> convolution() {
    const Dims &x = shape(operands_.main.src.tensor), &w = shape(operands_.main.wei.tensor);
    if (x.size() < 3 || x.size() != w.size())
      throw Malformed("the input and the weights differ in rank");
    if (x.size() > 5) throw Unsupported("a convolution has more than three axes");
    const bool transposed = node_.op == "ConvTranspose";
    const Index groups = node_.integer("group", 1);
    if (x[1] != (transposed ? w[0] : checked_multiply(w[1], groups))) {
      throw Malformed("the input and the weights differ in channels");
    }
    const Dims input(x.begin() + 2, x.end()), kernel(w.begin() + 2, w.end());
    const std::size_t rank = input.size();
    Draft& draft = layer_.draft;
    draft.set("op", transposed ? "deconv" : node_.op == "QLinearConv" ? "qlinearconv" : "conv");
    draft.set("batch", x[0]).set("groups", groups).set("ic", x[1]).set("layout", "channels_first");
    draft.set("oc", transposed ? checked_multiply(w[1], groups) : w[0]);
    draft.set("input", input).set("kernel", kernel).set("stride", along_axes("strides", rank, 1));
    draft.set("dilation", along_axes("dilations", rank, 1));
    if (transposed) draft.set("output_padding", along_axes("output_padding", rank, 0));

    const auto automatic = node_.attributes.find("auto_pad");
    const std::string mode =
        automatic == node_.attributes.end() ? "" : lower_case(automatic->second.text);
    if (transposed && !node_.integers("output_shape").empty()) {
      fit_output(input, kernel, mode == "same_upper");
    } else if (!is_one_of(mode, " notset")) {
      draft.set("auto_pad", mode);
    } else {
      const Dims pads = along_axes("pads", 2 * rank, 0);
      const auto middle = pads.begin() + std::ssize(input);
      draft.set("pad_begin", Dims(pads.begin(), middle)).set("pad_end", Dims(middle, pads.end()));
    }
    if (!operands_.bias.tensor.empty()) set_bias();
    if (transposed && groups != 1) return std::nullopt;
    return transposed ? 1 : 0;
  }

  std::optional<Index> product_of_matrices() {
    const auto& [src, wei, dst] = operands_.main;
    Dims a = shape(src.tensor), b = shape(wei.tensor);
    const bool is_gemm = node_.op == "Gemm";
    if (a.empty() || b.empty() || (is_gemm && (a.size() != 2 || b.size() != 2))) {
      throw Malformed("an input is not a matrix");
    }
    const Index stored_rank = std::ssize(b);
    if (b.size() == 1) b.push_back(1);
    const std::size_t rank = std::max({a.size(), b.size()});
    a.insert(a.begin(), rank - a.size(), 1);
    b.insert(b.begin(), rank - b.size(), 1);
    const auto view = [&](const Dims& stored, const char* key) {
      const bool transposed = is_gemm && node_.integer(key, 0) != 0;
      return transposed ? dense_view({stored[1], stored[0]}, {1, 0}) : dense_view(stored);
    };
    const View first = view(a, "transA"), second = view(b, "transB");
    const Dims result = product_shape(first.shape, second.shape);
    Draft& draft = layer_.draft;
    set_product(draft, {first, second, dense_view(result)});
    draft.set("constant_weights", graph_.tensor(wei.tensor).is_constant);
    set_matrix_source("src", "a", a, result);
    set_matrix_source("wei", "b", b, result);
    if (is_gemm) set_gemm(result);
    if (stored_rank == 1) return std::nullopt;
    return is_gemm && node_.integer("transB", 0) != 0 ? 0 : stored_rank - 1;
  }

  void set_matrix_source(const std::string& role, const std::string& letter, const Dims& stored,
                         const Dims& result) {
    OnnxSource& source = layer_.sources[role];
    source.shape = source.expanded = stored;
    source.transposed =
        node_.op == "Gemm" && node_.integer(role == "src" ? "transA" : "transB", 0) != 0;
    const Value* stride = layer_.draft.fields.find("stride_" + letter);
    if (stride == nullptr || stride->text != "0")
      std::copy(result.begin(), result.end() - 2, source.expanded.begin());
  }

  // One value for each column, added as it is, is a bias. Any other C is the output's prior
  // contents.
  void set_gemm(const Dims& result) {
    const auto beta = static_cast<float>(node_.real("beta", 1));
    layer_.draft.fields.set("alpha", Value::of_real(static_cast<float>(node_.real("alpha", 1))));
    if (operands_.bias.tensor.empty() || beta == 0) return;
    Dims c = shape(operands_.bias.tensor);
    if (c.size() < 2) c.insert(c.begin(), 2 - c.size(), 1);
    if (c.size() != 2 || (c[0] != 1 && c[0] != result[0]) || (c[1] != 1 && c[1] != result[1])) {
      throw Malformed("C does not broadcast to the result");
    }
    const bool is_bias = beta == 1 && c[0] == 1;
    if (!is_bias && !operands_.main.dst.scale.empty())
      throw Unsupported("a quantised Gemm adds more than a bias");
    if (is_bias) set_bias();
    if (!is_bias) layer_.draft.fields.set("beta", Value::of_real(beta));
    OnnxSource& source = layer_.sources[is_bias ? "bias" : "dst_in"] = addend();
    source.shape = c;
    source.expanded = {is_bias ? 1 : result[0], result[1]};
  }

  const OnnxNode& node_;
  const OnnxGraph& graph_;
  OnnxLayer layer_;
  Operands operands_;
};

}  // namespace

OnnxLinks::OnnxLinks(const OnnxGraph& graph) {
  for (const OnnxNode& node : graph.nodes) {
    for (const std::string& name : node.inputs) consumers.emplace(name, &node);
    for (const std::string& name : node.outputs) producers.emplace(name, &node);
  }
  for (const std::string& name : graph.outputs) consumers.emplace(name, nullptr);
  producers.erase("");
}

bool is_imported(const OnnxNode& node) {
  return node.domain.empty() && !node.outputs.empty() &&
         is_one_of(
             node.op,
             "Conv ConvTranspose Gemm MatMul QLinearConv QLinearMatMul ConvInteger MatMulInteger");
}

OnnxLayer to_layer(const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links) {
  return Translator(node, graph, links).run();
}

}  // namespace assay::importing
