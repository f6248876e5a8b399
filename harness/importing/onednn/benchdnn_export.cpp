#include <fmt/core.h>

#include <tuple>

#include "harness/importing/export.h"
#include "problems/ops/defaults.h"
#include "problems/ops/extensions.h"
#include "problems/ops/signature.h"

namespace assay::importing {
namespace {

using Texts = std::vector<std::string>;

std::string join(const Texts& parts, char separator) {
  std::string text;
  for (const std::string& part : parts) (text += part) += separator;
  return text.substr(0, text.size() - (parts.empty() ? 0 : 1));
}

std::string join(const Dims& sizes) {
  Texts parts;
  for (const Index size : sizes) parts.push_back(std::to_string(size));
  return join(parts, 'x');
}

std::string type_name(DataType type) {
  if (contains(name(type), "fnuz")) throw Unsupported("oneDNN has no fnuz types");
  return std::string(name(type));
}

std::string post_op_text(const PostOp& post_op, bool is_batched_gemm) {
  const auto [kind, a, b, broadcast, sum_type] =
      std::tuple(post_op.kind, post_op.a, post_op.b, post_op.broadcast, post_op.sum_type);
  switch (kind) {
    case PostOpKind::sigmoid:
      return "logistic";
    case PostOpKind::swish:
      return "swish:1";
    case PostOpKind::hardswish:
      return fmt::format("hardswish:{}:0.5", 1.0F / 6);
    case PostOpKind::leaky_relu:
      return fmt::format("relu:{}", a);
    case PostOpKind::elu:
      return fmt::format("elu:{}", a);
    case PostOpKind::clip:
    case PostOpKind::linear:
      return fmt::format("{}:{}:{}", name(kind), a, b);
    case PostOpKind::sum:
      return fmt::format("sum:{}{}", a, sum_type ? ":0:" + type_name(*sum_type) : "");
    default:
      break;
  }
  if (!is_binary(kind)) return std::string(name(kind));
  const char* channel = is_batched_gemm ? "4" : "per_oc";
  return fmt::format("{}:f32:{}", name(kind),
                     broadcast == Broadcast::scalar ? "common"
                     : broadcast == Broadcast::full ? "per_tensor"
                                                    : channel);
}

// benchdnn wants a number where Assay would generate one.
Texts quantity_texts(const ByRole<Quantity>& quantities, bool are_scales) {
  Texts texts;
  for (const auto& [role, quantity] :
       {std::pair{"src", quantities.src}, {"wei", quantities.wei}, {"dst", quantities.dst}}) {
    const bool is_number = quantity.kind == Quantity::Kind::number;
    const double number = is_number ? quantity.number : are_scales ? 0.5 : 1;
    if (quantity.kind == Quantity::Kind::channel) {
      texts.push_back(fmt::format("{}:per_oc", role));
    } else if (quantity.present() && number != (are_scales ? 1 : 0)) {
      texts.push_back(are_scales ? fmt::format("{}:common:{}", role, static_cast<float>(number))
                                 : fmt::format("{}:common:{:.0f}", role, number));
    }
  }
  return texts;
}

template <class Layer>
void add_layer_options(const Problem& problem, const Layer& layer, Index groups, Texts& words) {
  if (layer.layout == Layout::groups_first && groups > 1)
    throw Unsupported("oneDNN has no groups_first layout");
  if (layer.ic == 0 || layer.oc == 0) throw Unsupported("benchdnn needs at least one channel");
  const bool plain_bias = problem.bias == default_bias(problem.op);
  words.push_back(problem.direction == Direction::bwd_data ? "--dir=BWD_D"
                  : problem.direction == Direction::fwd
                      ? (plain_bias ? "--dir=FWD_B" : "--dir=FWD_D")
                      : (plain_bias ? "--dir=BWD_WB" : "--dir=BWD_W"));
  if (problem.bias && !plain_bias) words.push_back("--bia-dt=" + type_name(*problem.bias));
  const std::string tag = layer.layout == Layout::channels_first ? "abx" : "axb";
  words.push_back("--stag=" + tag);
  if (problem.op != Op::ip) words.push_back("--dtag=" + tag);
  if (layer.wei_layout == Layout::channels_last) {
    words.push_back(groups > 1 ? "--wtag=abxc" : "--wtag=axb");
  } else if (!problem.constant_weights) {
    words.push_back("--wtag=abx");
  }
}

// These three add their options, and return the descriptor.
std::string describe(Problem& problem, const Convolution& conv, Exported& out) {
  add_layer_options(problem, conv, conv.groups, out.words);
  std::string text = conv.groups > 1 ? fmt::format("g{}", conv.groups) : "";
  text += fmt::format("mb{}_ic{}oc{}", conv.batch, conv.ic, conv.oc);
  for (std::size_t i = 0; i < conv.axes.size(); ++i) {
    const ConvAxis& axis = conv.axes[i];
    const Index output = output_extent(problem.op, axis);
    if (output == 0) throw Unsupported("benchdnn needs an output of at least one position");
    text += fmt::format("_i{0}{1}o{0}{2}k{0}{3}s{0}{4}d{0}{5}p{0}{6}",
                        "dhw"[3 - conv.axes.size() + i], axis.input, output, axis.kernel,
                        axis.stride, axis.dilation - 1, axis.pad_begin);
  }
  if (problem.op == Op::qlinearconv) {
    out.notes.emplace_back(
        "oneDNN has no qlinearconv: it adds an f32 bias after the scales, and may round otherwise");
  }
  return text;
}

std::string describe(Problem& problem, const InnerProduct& ip, Exported& out) {
  add_layer_options(problem, ip, 1, out.words);
  std::string text = fmt::format("mb{}ic{}", ip.batch, ip.ic);
  for (std::size_t i = 0; i < ip.input.size(); ++i) {
    text += fmt::format("i{}{}", "dhw"[3 - ip.input.size() + i], ip.input[i]);
  }
  return text + fmt::format("oc{}", ip.oc);
}

// alpha becomes a scale, and beta a sum before the other post-ops.
std::string describe(Problem& problem, const Gemm& gemm, Exported& out) {
  const bool is_batched = gemm.batch != 1;
  if (is_batched && gemm.stride_c == 0) throw Unsupported("benchdnn cannot sum a batch into one C");
  if (is_batched && gemm.stride_a == 0 && gemm.stride_b == 0)
    throw Unsupported("benchdnn cannot share both A and B");
  if (gemm.alpha != 1) {
    Quantity& scale = problem.scales.src;
    if (gemm.alpha <= 0)
      throw Unsupported("benchdnn's scales cannot stand for an alpha of 0 or less");
    scale = {Quantity::Kind::number,
             gemm.alpha * (scale.kind == Quantity::Kind::number ? scale.number : 1)};
  }
  if (gemm.beta != 0)
    problem.post_ops.insert(problem.post_ops.begin(), {PostOpKind::sum, gemm.beta});
  if (problem.bias) {
    out.words.push_back("--bia-dt=" + type_name(*problem.bias));
    out.words.emplace_back(is_batched ? "--bia_mask=4" : "--bia_mask=2");
  }
  const ByRole<View> views = main_views(problem);
  Texts shapes, strides;
  for (auto [option, view] :
       {std::pair{"--stag=", views.src}, {"--wtag=", views.wei}, {"--dtag=", views.dst}}) {
    if (view.shape[0] == 1)
      view.strides[0] = span({{view.shape[1], view.shape[2]}, {view.strides[1], view.strides[2]}});
    const bool by_rows = view == dense_view(view.shape) || element_count(view) == 0;
    const bool is_dense = by_rows || view == dense_view(view.shape, {0, 2, 1});
    if (is_dense)
      out.words.push_back(
          option + std::string(is_batched ? (by_rows ? "abc" : "acb") : (by_rows ? "ab" : "ba")));
    const auto from = is_batched ? 0 : 1;
    shapes.push_back(join(Dims(view.shape.begin() + from, view.shape.end())));
    strides.push_back(is_dense ? "" : join(Dims(view.strides.begin() + from, view.strides.end())));
  }
  if (join(strides, ':') != "::") out.words.push_back("--strides=" + join(strides, ':'));
  return shapes[0] + ":" + shapes[1];
}

}  // namespace

Exported to_benchdnn(const Problem& original) {
  if (const auto why = unimplemented_extension(original)) throw Unsupported(*why);
  Problem problem = original;
  const char* drivers[] = {"--conv", "--deconv", "--ip", "--matmul", "--conv"};
  Exported out{{"benchdnn", drivers[static_cast<int>(problem.op)]}};
  const auto& [src, wei, dst] = problem.types;
  out.words.push_back("--dt=" + join({type_name(src), type_name(wei), type_name(dst)}, ':'));
  const std::string descriptor = std::visit(
      [&](const auto& geometry) { return describe(problem, geometry, out); }, original.geometry);

  const auto add_list = [&](const std::string& option, const Texts& items) {
    if (!items.empty()) out.words.push_back(option + join(items, '+'));
  };
  const auto* gemm = std::get_if<Gemm>(&problem.geometry);
  Texts post_ops;
  for (const PostOp& post_op : problem.post_ops)
    post_ops.push_back(post_op_text(post_op, gemm && gemm->batch != 1));
  add_list("--attr-scales=", quantity_texts(problem.scales, true));
  add_list("--attr-zero-points=", quantity_texts(problem.zero_points, false));
  add_list("--attr-post-ops=", post_ops);
  if (const auto& compute = problem.compute) {
    if (compute->src != compute->wei || size_of(compute->src) == 1) {
      throw Unsupported("oneDNN's fpmath mode is one of tf32, bf16 and f16");
    }
    add_list("--attr-fpmath=", {type_name(compute->src)});
  }
  if (problem.rounding == Rounding::stochastic) {
    const char* results[] = {"dst", "diff_src", "diff_wei"};
    add_list("--attr-rounding-mode=",
             {results[static_cast<int>(problem.direction)] + std::string(":stochastic")});
  }
  if (problem.math == Math::fast && std::holds_alternative<Convolution>(problem.geometry)) {
    out.words.emplace_back("--alg=auto");
  }
  out.words.push_back(descriptor);
  return out;
}

}  // namespace assay::importing
