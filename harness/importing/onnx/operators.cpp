#include "harness/importing/onnx/operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "harness/importing/import_limits.h"
#include "harness/importing/matrix_product.h"
#include "harness/importing/onnx/operands.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

class Translator {
 public:
  Translator(const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links)
      : node_(node), graph_(graph), operands_(operands_of(node, graph, links, layer_.draft)) {}

  OnnxLayer run() {
    const auto& [src, wei, dst] = operands_.main;
    Draft& draft = layer_.draft;
    draft.name = node_.name;
    layer_.sources = {{"src", {src.tensor}}, {"wei", {wei.tensor}}, {"dst", {dst.tensor}}};
    contains(node_.op, "Conv") ? convolution() : product_of_matrices();
    const bool has_type = graph_.tensor(dst.tensor).type != kOnnxUnknown;
    draft.set_types(
        type(src.tensor), type(wei.tensor),
        node_.op.ends_with("Integer") ? "s32" : type(has_type ? dst.tensor : src.tensor));
    if (operands_.activation) draft.add_post_op(*operands_.activation);
    for (const TensorRole role : kTensorRoles) quantisation(role);
    if (dst.scale.empty() && !node_.op.ends_with("Integer")) layer_.result = stored_.dst;
    return std::move(layer_);
  }

 private:
  const Dims& shape(const std::string& tensor) const { return sizes_of(graph_, tensor); }
  std::string_view type(const std::string& tensor) const { return type_of(graph_, tensor); }

  bool is_all_zero(const std::string& name) const {
    const OnnxTensor& tensor = graph_.tensor(name);
    return tensor.is_constant && tensor.values &&
           std::all_of(tensor.values->begin(), tensor.values->end(),
                       [](double v) { return v == 0; });
  }

  // A list runs along the node's axis; without one, along a matrix's rows for src, and otherwise
  // along the channels. A tensor of more axes has blocks, or is broadcast.
  Dims blocks_of(TensorRole role, const Dims& sizes) const {
    const OnnxOperand& operand = operands_.main[role];
    const MainTensor& main = stored_[role];
    const Index rank = std::ssize(main.shape);
    const std::string_view usual = main.channel.empty() ? "m" : main.channel;
    Index axis = operand.axis.value_or(std::ranges::find(main.axes, usual) - main.axes.begin());
    if (axis < 0) axis += rank;
    Dims blocks(rank), counts = sizes;
    const bool has_axis = axis >= 0 && axis < rank;
    if (sizes.size() == 1 && has_axis && operand.block_size <= 0) counts.resize(rank - axis, 1);
    if (std::ssize(counts) < rank) counts.insert(counts.begin(), rank - std::ssize(counts), 1);
    bool fits = std::ssize(counts) == rank && (has_axis || sizes.size() > 1);
    for (Index at = 0; fits && at < rank; ++at) {
      const bool is_blocked = operand.block_size > 0 && at == axis;
      blocks[at] = is_blocked ? operand.block_size : counts[at] == 1 ? 0 : 1;
      fits = blocks[at] == 0 || counts[at] == ceil_div(main.shape[at], blocks[at]);
    }
    if (fits) return blocks;
    throw Unsupported(
        fmt::format("the scales or zero points of {} follow none of its axes", name(role)));
  }

  // Without blocks, two 8-bit inputs keep the default types, which hold every value of the others.
  void quantisation(TensorRole role) {
    const OnnxOperand& operand = operands_.main[role];
    const bool is_typed = operand.block_size > 0 ||
                          operands_.main.src.scale.empty() != operands_.main.wei.scale.empty();
    const auto add = [&](const char* key, const char* suffix, const std::string& tensor) {
      const Dims& sizes = shape(tensor);
      const Value per = product(sizes) == 1 && operand.block_size <= 0
                            ? Value::of_text("tensor")
                            : per_of(layer_.draft, stored_[role], blocks_of(role, sizes));
      const bool is_default = !is_typed || is_one_of(type(tensor), "f32 s32");
      layer_.draft.set_quantity(key, name(role), side_tensor(is_default ? "" : type(tensor), per));
      OnnxSource& source = layer_.sources[fmt::format("{}{}", name(role), suffix)] = {tensor};
      if (sizes.size() == 2) source.order = layer_.sources[std::string(name(role))].order;
      if (source.order.size() != 2) source.order.clear();
    };
    if (!operand.scale.empty()) add("scales", "_scale", operand.scale);
    if (operand.zero_point.empty() || is_all_zero(operand.zero_point) ||
        (role != TensorRole::dst &&
         is_float(data_type_of(graph_.tensor(operand.tensor).type).value_or(DataType::f32)))) {
      layer_.draft.set_quantity("zero_points", name(role), Value::of_integer(0));
    } else {
      add("zero_points", "_zero_point", operand.zero_point);
    }
  }

  // A quantised bias is kept as the real numbers that it stands for.
  OnnxSource addend() const {
    const OnnxOperand& bias = operands_.bias;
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

  // A grouped ConvTranspose's second axis is not the output's channels, but those of one group.
  void name_axes(const Dims& x, const Dims& w) {
    const auto activations = [](const Dims& sizes, std::string_view channels) {
      MainTensor main{sizes, {"batch", channels}, channels};
      main.axes.resize(sizes.size(), "spatial");
      return main;
    };
    stored_ = {activations(x, "ic"), {w, {"oc", "ic"}, "oc"}};
    stored_.src.channel = "";
    const OnnxTensor& result = graph_.tensor(node_.outputs[0]);
    if (result.has_sizes()) stored_.dst = activations(result.shape.value_or(Dims{}), "oc");
    if (node_.op == "ConvTranspose")
      stored_.wei.axes = {"ic", node_.integer("group", 1) == 1 ? "oc" : ""};
    stored_.wei.axes.resize(w.size());
  }

  void convolution() {
    Dims x = shape(operands_.main.src.tensor);
    const Dims& w = shape(operands_.main.wei.tensor);
    if (x.size() < 3 || x.size() != w.size())
      throw Malformed("the input and the weights differ in rank");
    if (x.size() > 5) throw Unsupported("a convolution has more than three axes");
    const bool channels_last = node_.integer("channels_last", 0) != 0;
    if (channels_last) {
      std::vector<std::size_t> order(x.size());
      std::iota(order.begin(), order.end(), 0);
      std::rotate(order.begin() + 1, order.end() - 1, order.end());
      std::rotate(x.begin() + 1, x.end() - 1, x.end());
      layer_.sources["src"].order = layer_.sources["dst"].order = order;
    }
    name_axes(x, w);
    const bool transposed = node_.op == "ConvTranspose";
    const Index groups = node_.integer("group", 1);
    if (x[1] != (transposed ? w[0] : checked_multiply(w[1], groups))) {
      throw Malformed("the input and the weights differ in channels");
    }
    const Dims input(x.begin() + 2, x.end()), kernel(w.begin() + 2, w.end());
    const std::size_t rank = input.size();
    Draft& draft = layer_.draft;
    draft.set("op", transposed ? "deconv" : node_.op == "QLinearConv" ? "qlinearconv" : "conv");
    draft.set("batch", x[0])
        .set("groups", groups)
        .set("ic", x[1])
        .set("layout", channels_last ? "channels_last" : "channels_first");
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
  }

  void product_of_matrices() {
    const auto& [src, wei, dst] = operands_.main;
    Dims a = shape(src.tensor), b = shape(wei.tensor);
    const bool is_gemm = node_.op.ends_with("Gemm");
    if (a.empty() || b.empty() || (is_gemm && (a.size() != 2 || b.size() != 2))) {
      throw Malformed("an input is not a matrix");
    }
    const bool has_vector = a.size() == 1 || b.size() == 1;
    stored_.src = matrix_axes(a, "transA", "m", "k");
    stored_.wei = matrix_axes(b, "transB", "k", "n");
    if (b.size() == 1) b.push_back(1);
    const std::size_t rank = std::max({a.size(), b.size()});
    a.insert(a.begin(), rank - a.size(), 1);
    b.insert(b.begin(), rank - b.size(), 1);
    const auto view = [&](const Dims& stored, const char* key) {
      return is_transposed(key) ? dense_view({stored[1], stored[0]}, {1, 0}) : dense_view(stored);
    };
    const View first = view(a, "transA"), second = view(b, "transB");
    const Dims result = product_shape(first.shape, second.shape);
    Draft& draft = layer_.draft;
    set_product(draft, {first, second, dense_view(result)});
    draft.set("constant_weights", graph_.tensor(wei.tensor).is_constant);
    set_matrix_source("src", "a", a, result);
    set_matrix_source("wei", "b", b, result);
    if (is_gemm) set_gemm(result);
    if (!has_vector) stored_.dst = matrices(result, "m", "n");
  }

  bool is_transposed(const char* key) const {
    return node_.op.ends_with("Gemm") && node_.integer(key, 0) != 0;
  }

  MainTensor matrix_axes(const Dims& sizes, const char* key, std::string_view rows,
                         std::string_view columns) const {
    if (sizes.size() == 1) return {Dims{sizes[0]}, {"k"}, ""};
    MainTensor main = matrices(sizes, rows, columns);
    if (is_transposed(key)) std::swap(main.axes[0], main.axes[1]);
    return main;
  }

  void set_matrix_source(const std::string& role, const std::string& letter, const Dims& stored,
                         const Dims& result) {
    OnnxSource& source = layer_.sources[role];
    source.shape = source.expanded = stored;
    if (is_transposed(role == "src" ? "transA" : "transB")) source.order = {1, 0};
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
    if (node_.op == "QGemm") layer_.has_data = false;  // Its C counts in units of both scales.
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
  OnnxOperands operands_;
  ByRole<MainTensor> stored_;  // With the axes that the model has.
};

}  // namespace

const Dims& sizes_of(const OnnxGraph& graph, const std::string& tensor) {
  if (tensor.empty()) throw Malformed("an input is missing");
  if (graph.tensor(tensor).has_sizes()) return *graph.tensor(tensor).shape;
  throw UnknownShape(
      "the shape of an input is not known; ONNX Runtime's symbolic_shape_infer can write it into "
      "the model");
}

std::string_view type_of(const OnnxGraph& graph, const std::string& tensor) {
  const int code = graph.tensor(tensor).type;
  if (const auto known = data_type_of(code)) return name(*known);
  throw Unsupported(fmt::format("there is no type for ONNX's element type {}", code));
}

bool is_imported(const OnnxNode& node) {
  if (node.outputs.empty()) return false;
  if (node.domain == "com.microsoft") return is_one_of(node.op, "MatMulNBits QGemm QLinearConv");
  return node.domain.empty() &&
         is_one_of(
             node.op,
             "Conv ConvTranspose Gemm MatMul QLinearConv QLinearMatMul ConvInteger MatMulInteger");
}

OnnxLayer to_layer(const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links) {
  return node.op == "MatMulNBits" ? matmul_nbits_layer(node, graph)
                                  : Translator(node, graph, links).run();
}

}  // namespace assay::importing
