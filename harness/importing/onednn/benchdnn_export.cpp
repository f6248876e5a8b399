#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/importing/export.h"
#include "harness/importing/onednn/memory.h"
#include "problems/ops/defaults.h"
#include "problems/ops/extensions.h"
#include "problems/ops/side_tensors.h"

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

bool has_batch_axis(const Problem& problem, TensorRole role) {
  const auto* gemm = std::get_if<Gemm>(&problem.geometry);
  if (!problem.row_groups.empty()) return role == TensorRole::wei;
  return gemm == nullptr || gemm->batch != 1;
}

// A mask, and for a matmul the block sizes along the last two axes where either is not 1.
struct Mask {
  Index bits = 0;
  std::string groups;
};

Mask mask_of(const Problem& problem, TensorRole role, const SideForm& form) {
  const BlockSizes given = block_sizes(problem, role, form);
  Dims blocks(given.begin(), given.begin() + std::ssize(axis_names(problem, role)));
  Mask mask;
  if (problem.op == Op::gemm) {
    if (blocks[1] > 1 || blocks[2] > 1)
      mask.groups = join(Dims{std::max<Index>(blocks[1], 1), std::max<Index>(blocks[2], 1)});
    for (const std::size_t axis : {1, 2}) blocks[axis] = std::min<Index>(blocks[axis], 1);
    if (!has_batch_axis(problem, role)) blocks.erase(blocks.begin());
  } else if (const auto* conv = std::get_if<Convolution>(&problem.geometry);
             conv != nullptr && role == TensorRole::wei) {
    if (problem.op == Op::deconv) std::swap(blocks[0], blocks[1]);
    if (conv->groups > 1) blocks.insert(blocks.begin(), Index{blocks[0]});
  }
  for (std::size_t axis = 0; axis < blocks.size(); ++axis) {
    if (blocks[axis] > 1)
      throw Unsupported("oneDNN has blocks only along a matmul's last two axes");
    mask.bits |= blocks[axis] << axis;
  }
  return mask;
}

// With row groups, oneDNN gives each group its own bias and its own single value, and no other.
Index operand_mask(const Problem& problem, const SideForm& form, bool is_bias) {
  const TensorRole role = roles_in(problem.direction)[kResult];
  const Mask mask = mask_of(problem, role, form);
  if (!mask.groups.empty()) throw Unsupported("oneDNN's biases and operands have no blocks");
  const bool by_group = block_sizes(problem, role, form)[0] != 0;
  if (!problem.row_groups.empty() &&
      (by_group != (is_bias || mask.bits == 0) || (is_bias && mask.bits != 2))) {
    throw Unsupported("oneDNN divides a bias or an operand among the groups in another way");
  }
  return mask.bits;
}

std::string post_op_text(const PostOp& step, const Problem& problem) {
  using enum PostOpKind;
  if (step.kind == sigmoid) return "logistic";
  if (step.kind == swish) return "swish:1";
  if (step.kind == hardswish) return fmt::format("hardswish:{}:0.5", 1.0F / 6);
  const std::string word(step.kind == leaky_relu ? "relu" : traits_of(step.kind).word);
  switch (traits_of(step.kind).form) {
    case PostOpForm::plain:
      return word;
    case PostOpForm::number:
      return fmt::format("{}:{}", word, step.a);
    case PostOpForm::pair:
      return fmt::format("{}:{}:{}", word, step.a, step.b);
    case PostOpForm::sum:
      if (!step.sum_type && step.sum_zero_point == 0) return fmt::format("sum:{}", step.a);
      return fmt::format("sum:{}:{}{}", step.a, step.sum_zero_point,
                         step.sum_type ? ":" + type_name(*step.sum_type) : "");
    case PostOpForm::operand:
      break;
  }
  const Index mask = operand_mask(problem, side_form(step), false);
  const std::string policy = mask == 0                           ? "common"
                             : mask == 2                         ? "per_oc"
                             : step.broadcast == Broadcast::full ? "per_tensor"
                                                                 : std::to_string(mask);
  if (step.kind != prelu)
    return fmt::format("{}:{}:{}", word, type_name(step.operand_type), policy);
  if (step.operand_type != DataType::f32) throw Unsupported("the operand of oneDNN's prelu is f32");
  return "prelu:" + policy;
}

// benchdnn wants a number where Assay would generate one.
Texts quantity_texts(const Problem& problem, bool are_scales) {
  Texts texts;
  for (const TensorRole role : kTensorRoles) {
    const Quantity& quantity = (are_scales ? problem.scales : problem.zero_points)[role];
    const bool is_number = quantity.kind == Quantity::Kind::number;
    const double number = is_number ? quantity.number : are_scales ? 0.5 : 1;
    if (!quantity.present() || (is_number && number == (are_scales ? 1 : 0))) continue;
    const SideForm form = side_form(quantity, are_scales ? DataType::f32 : DataType::s32);
    if (!has_batch_axis(problem, role) && !problem.row_groups.empty() && form.blocks[0] != 0) {
      throw Unsupported("only the weights' scales and zero points differ by group in oneDNN");
    }
    const Mask mask = mask_of(problem, role, form);
    Texts parts = {std::string(name(role)),
                   form.per == Broadcast::channel ? "per_oc" : std::to_string(mask.bits)};
    if (mask.bits == 0) {
      parts[1] = are_scales ? fmt::format("common:{}", static_cast<float>(number))
                            : fmt::format("common:{:.0f}", number);
    }
    if (quantity.type || !mask.groups.empty()) parts.push_back(type_name(form.type));
    if (!mask.groups.empty()) parts.push_back(mask.groups);
    texts.push_back(join(parts, ':'));
  }
  return texts;
}

// oneDNN's activations have one axis of channels. Its weights have OC before IC, and an axis of
// groups only where there are several.
View onednn_view(const Problem& problem, TensorRole role) {
  View view = main_views(problem)[role];
  const auto erase = [&view](Index axis) {
    view.shape.erase(view.shape.begin() + axis);
    view.strides.erase(view.strides.begin() + axis);
  };
  if (role == TensorRole::wei) {
    if (problem.op == Op::deconv) std::swap(view.shape[1], view.shape[2]);
    if (problem.op == Op::deconv) std::swap(view.strides[1], view.strides[2]);
    if (view.shape[0] == 1) erase(0);
    return view;
  }
  if (view.shape[2] == 1 && view.shape[1] > 1) view.strides[2] = view.strides[1];
  if (view.shape[1] > 1 && view.shape[2] > 1 &&
      view.strides[1] != view.shape[2] * view.strides[2]) {
    throw Unsupported("oneDNN has no groups_first layout, nor a stride of its own for groups");
  }
  view.shape[2] *= view.shape[1];
  erase(1);
  return view;
}

const char* plain_tag(Layout layout) { return layout == Layout::channels_first ? "abx" : "axb"; }

void add_layouts(const Problem& problem, const Convolution& conv, Texts& words) {
  ByRole<std::string> tags = {plain_tag(conv.layout), plain_tag(conv.wei_layout),
                              plain_tag(conv.dst_layout.value_or(conv.layout))},
                      strides;
  if (conv.groups > 1 && conv.wei_layout == Layout::channels_last) tags.wei = "abxc";
  for (const TensorRole role : kTensorRoles) {
    const View view = onednn_view(problem, role);
    if (conv.strides[role].empty() && (role != TensorRole::wei || problem.op != Op::deconv))
      continue;
    tags[role] = tag_of(view).value_or("");
    if (tags[role].empty()) strides[role] = join(view.strides);
    if (tags[role].empty() && problem.op == Op::deconv)
      throw Unsupported("benchdnn's deconv has no strides");
  }
  if (problem.constant_weights && conv.wei_layout == Layout::channels_first &&
      conv.strides.wei.empty())
    tags.wei = "";
  const auto is_named = [](const std::string& tag) { return tag.empty() || contains(tag, "x"); };
  if (!is_named(tags.src) || !is_named(tags.wei) || !is_named(tags.dst))
    words.emplace_back("--allow-enum-tags-only=0");
  for (const auto& [option, tag] :
       {std::pair{"--stag=", tags.src}, {"--dtag=", tags.dst}, {"--wtag=", tags.wei}}) {
    if (!tag.empty()) words.push_back(option + tag);
  }
  if (strides != ByRole<std::string>{})
    words.push_back("--strides=" + join({strides.src, strides.wei, strides.dst}, ':'));
}

template <class Layer>
void add_layer_options(const Problem& problem, const Layer& layer, Texts& words) {
  if (layer.ic == 0 || layer.oc == 0) throw Unsupported("benchdnn needs at least one channel");
  if (problem.bias_blocks) throw Unsupported("only a matmul's bias has other axes in oneDNN");
  const bool plain_bias = problem.bias == default_bias(problem.op);
  words.push_back(problem.direction == Direction::bwd_data ? "--dir=BWD_D"
                  : problem.direction == Direction::fwd
                      ? (plain_bias ? "--dir=FWD_B" : "--dir=FWD_D")
                      : (plain_bias ? "--dir=BWD_WB" : "--dir=BWD_W"));
  if (problem.bias && !plain_bias) words.push_back("--bia-dt=" + type_name(*problem.bias));
}

// These three add their options, and return the descriptor.
std::string describe(Problem& problem, const Convolution& conv, Exported& out) {
  add_layer_options(problem, conv, out.words);
  add_layouts(problem, conv, out.words);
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
  add_layer_options(problem, ip, out.words);
  out.words.push_back(std::string("--stag=") + plain_tag(ip.layout));
  if (ip.wei_layout == Layout::channels_last || !problem.constant_weights) {
    out.words.push_back(std::string("--wtag=") + plain_tag(ip.wei_layout));
  }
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
    if (scale.kind == Quantity::Kind::blocks) {
      out.notes.emplace_back("alpha is left out, as benchdnn fills the scales of src itself");
    } else {
      scale = {Quantity::Kind::number,
               gemm.alpha * (scale.kind == Quantity::Kind::number ? scale.number : 1)};
    }
  }
  if (gemm.beta != 0)
    problem.post_ops.insert(problem.post_ops.begin(), {PostOpKind::sum, gemm.beta});
  if (problem.bias) {
    out.words.push_back("--bia-dt=" + type_name(*problem.bias));
    out.words.push_back(
        fmt::format("--bia_mask={}", operand_mask(problem, bias_form(problem), true)));
  }
  if (const Dims& rows = problem.row_groups; !rows.empty()) {
    std::string sizes = join(rows);
    std::ranges::replace(sizes, 'x', '+');
    out.words.push_back(fmt::format("--grouped=0:{}:{}", rows.size(), sizes));
  }
  const ByRole<View> views = main_views(problem);
  Texts shapes, strides;
  for (const TensorRole role : kTensorRoles) {
    View view = views[role];
    if (view.shape[0] == 1)
      view.strides[0] = span({{view.shape[1], view.shape[2]}, {view.strides[1], view.strides[2]}});
    const bool by_rows = view == dense_view(view.shape) || element_count(view) == 0;
    const bool is_dense = by_rows || view == dense_view(view.shape, {0, 2, 1});
    const Index from = has_batch_axis(problem, role) ? 0 : 1;
    const char* tag = from == 0 ? (by_rows ? "abc" : "acb") : (by_rows ? "ab" : "ba");
    if (role == TensorRole::wei && problem.constant_weights && by_rows) tag = "any";
    if (is_dense) out.words.push_back(fmt::format("--{}tag={}", name(role)[0], tag));
    shapes.push_back(join(Dims(view.shape.begin() + from, view.shape.end())));
    strides.push_back(is_dense ? "" : join(Dims(view.strides.begin() + from, view.strides.end())));
  }
  if (join(strides, ':') != "::") out.words.push_back("--strides=" + join(strides, ':'));
  return shapes[0] + ":" + shapes[1];
}

void add_math_mode(const Problem& problem, Texts& words) {
  const bool dequantises = is_float(problem.types.src) != is_float(problem.types.wei) ||
                           (problem.compute && bits_of(problem.types.wei) <= 8);
  if (!problem.compute && !dequantises) return;
  if (problem.compute &&
      (problem.compute->src != problem.compute->wei || size_of(problem.compute->src) == 1)) {
    throw Unsupported("oneDNN's fpmath mode is one of tf32, bf16 and f16");
  }
  words.push_back(fmt::format("--attr-fpmath={}{}",
                              problem.compute ? type_name(problem.compute->src) : "strict",
                              dequantises ? ":true" : ""));
}

}  // namespace

Exported to_benchdnn(const Problem& original) {
  using enum Extension;
  const Extensions spelt = {
      four_bit_types, weight_only, typed_side_tensors,   blocked_side_tensors, row_groups,
      more_post_ops,  strides,     changing_quantisation};
  if (const auto why = unimplemented_extension(original, spelt))
    throw Unsupported("benchdnn has " + *why);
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
  Texts post_ops;
  for (const PostOp& step : problem.post_ops) post_ops.push_back(post_op_text(step, problem));
  add_list("--attr-scales=", quantity_texts(problem, true));
  add_list("--attr-zero-points=", quantity_texts(problem, false));
  add_list("--attr-post-ops=", post_ops);
  add_math_mode(problem, out.words);
  if (problem.rounding == Rounding::stochastic) {
    if (problem.direction != Direction::fwd)
      throw Unsupported("benchdnn cannot round a gradient stochastically");
    out.words.emplace_back("--attr-rounding-mode=dst:stochastic");
  }
  if (problem.math == Math::fast && problem.op == Op::deconv) {
    out.notes.emplace_back("benchdnn's deconv has no --alg=auto, so it uses the direct method");
  } else if (problem.math == Math::fast && std::holds_alternative<Convolution>(problem.geometry)) {
    out.words.emplace_back("--alg=auto");
  }
  out.words.push_back(descriptor);
  return out;
}

}  // namespace assay::importing
