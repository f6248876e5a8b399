#include "harness/importing/onednn/primitive.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "harness/importing/matrix_product.h"
#include "harness/importing/onednn/attributes.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

View matrix_view(Draft& draft, const Memory& memory, const Dims& shape) {
  if (const std::optional<View> view = view_of(memory, shape)) return *view;
  if (memory.tag != "any") draft.notes.emplace_back(kOtherLayout);
  return dense_view(shape);
}

// AXIS:GROUPS:SIZE+SIZE...[:HINT], for the sizes MxK:GxKxN.
MaskMeanings set_row_groups(Draft& draft, const Primitive& primitive) {
  const std::vector<std::string> parts = split(primitive.grouped, ':');
  if (parts.size() < 3 || parts.size() > 4) throw Malformed("--grouped must be AXIS:COUNT:SIZES");
  if (parts[0] != "0") throw Unsupported("the groups divide k, and row_groups divide only m");
  Dims rows;
  for (const std::string& size : split(parts[2], '+')) rows.push_back(read_size("a group", size));
  const Dims &a = primitive.descriptor.matrices.src, &b = primitive.descriptor.matrices.wei;
  if (a.size() != 2 || b.size() != 3 || a[1] != b[1] || b[0] != std::ssize(rows) ||
      b[0] != read_size("the number of groups", parts[1])) {
    throw Malformed("with --grouped the sizes are MxK:GxKxN, and there are G groups");
  }
  const View weights = matrix_view(draft, primitive.memory.wei, b);
  const Dims c = {a[0], b[2]};
  set_product(draft, {matrix_view(draft, primitive.memory.src, a),
                      {{b[1], b[2]}, {weights.strides[1], weights.strides[2]}},
                      matrix_view(draft, primitive.memory.dst, c)});
  draft.set("row_groups", rows);
  if (b[0] > 1 && weights.strides[0] > 0) draft.set("stride_b", weights.strides[0]);
  return {{matrices(a, "m", "k"), matrices(b, "k", "n"), matrices(c, "m", "n")},
          TensorRole::dst,
          true,
          true};
}

MaskMeanings set_matmul(Draft& draft, const Primitive& primitive) {
  draft.set("constant_weights", primitive.memory.wei.is_prepacked());
  if (!primitive.grouped.empty()) return set_row_groups(draft, primitive);
  const ByRole<Dims> shapes = product_of(primitive.descriptor);
  set_product(draft, {matrix_view(draft, primitive.memory.src, shapes.src),
                      matrix_view(draft, primitive.memory.wei, shapes.wei),
                      matrix_view(draft, primitive.memory.dst, shapes.dst)});
  return {{matrices(shapes.src, "m", "k"), matrices(shapes.wei, "k", "n"),
           matrices(shapes.dst, "m", "n")},
          TensorRole::dst,
          true};
}

// oneDNN's weights are [G,] OC, IC and the kernel, for a deconvolution too.
ByRole<MainTensor> layer_tensors(Op op, const Descriptor& layer) {
  const Index groups = std::max<Index>(layer.groups.value_or(1), 1);
  ByRole<MainTensor> tensors = {{{layer.batch, layer.ic}, {"batch", "ic"}, "ic"},
                                {{layer.oc / groups, layer.ic / groups}, {"oc", "ic"}, "oc"},
                                {{layer.batch, layer.oc}, {"batch", "oc"}, "oc"}};
  if (layer.groups) {
    tensors.wei.shape.insert(tensors.wei.shape.begin(), groups);
    tensors.wei.axes.insert(tensors.wei.axes.begin(), "oc");
  }
  const auto add = [](MainTensor& tensor, Index size, std::string_view axis) {
    tensor.shape.push_back(size);
    tensor.axes.push_back(axis);
  };
  for (const ConvAxis& axis : layer.axes) {
    add(tensors.src, axis.input, "spatial");
    add(tensors.wei, op == Op::ip ? axis.input : axis.kernel, "");
    if (op != Op::ip) add(tensors.dst, output_extent(op, axis), "spatial");
  }
  return tensors;
}

// Sets `strides` where the tensor lies in neither of the two layouts.
std::optional<Layout> layout_of(Draft& draft, const Primitive& primitive, TensorRole role,
                                const Dims& shape) {
  const Memory& memory = primitive.memory[role];
  std::optional<View> view = view_of(memory, shape);
  const auto other = [&]() -> std::optional<Layout> {
    if (memory.tag != "any" && !memory.is_chosen) draft.notes.emplace_back(kOtherLayout);
    return std::nullopt;
  };
  if (!view) return other();

  const bool has_groups = role == TensorRole::wei && primitive.descriptor.groups;
  const std::size_t inner = has_groups ? 2 : 1;
  if (role == TensorRole::wei && primitive.op == Op::deconv) {
    std::swap(view->shape[inner - 1], view->shape[inner]);
    std::swap(view->strides[inner - 1], view->strides[inner]);
  }
  std::vector<std::size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + static_cast<Index>(inner),
              order.begin() + static_cast<Index>(inner) + 1, order.end());
  const View first = dense_view(view->shape), last = dense_view(view->shape, order);

  // With one channel or one pixel the two are the same, and only the tag tells what was meant.
  const bool ends_in_channels =
      memory.tag.ends_with('b') || is_one_of(memory.tag, "nwc nhwc ndhwc owi ohwi odhwi");
  if (ends_in_channels && same_places(*view, last)) return Layout::channels_last;
  if (same_places(*view, first)) return Layout::channels_first;
  if (same_places(*view, last)) return Layout::channels_last;
  if (primitive.op == Op::ip || memory.is_chosen) return other();

  Dims strides = view->strides;
  if (role != TensorRole::wei) {
    const Index width = shape[1] / std::max<Index>(primitive.descriptor.groups.value_or(1), 1);
    strides.insert(strides.begin() + 1, checked_multiply(width, strides[1]));
  } else if (!has_groups) {
    strides.insert(strides.begin(), span(*view));
  }
  draft.set_quantity("strides", name(role), Value::of_integers(strides));
  return std::nullopt;
}

MaskMeanings set_layer(Draft& draft, const Primitive& primitive) {
  set_layer(draft, primitive.op, primitive.descriptor);
  const MaskMeanings meanings = {layer_tensors(primitive.op, primitive.descriptor),
                                 roles_in(primitive.direction).back()};
  ByRole<std::optional<Layout>> layouts;
  for (const TensorRole role : kTensorRoles) {
    layouts[role] = layout_of(draft, primitive, role, meanings.tensors[role].shape);
  }
  if (primitive.descriptor.axes.empty()) return meanings;
  if (primitive.op == Op::ip || !layouts.dst) layouts.dst = layouts.src;
  if (layouts.dst) draft.set_layouts(layouts.src.value_or(*layouts.dst), *layouts.dst);
  if (layouts.wei) draft.set("wei_layout", name(*layouts.wei));
  return meanings;
}

void set_bias(Draft& draft, const Primitive& primitive, const MaskMeanings& meanings) {
  if (primitive.bias_type == "undef" || primitive.direction == Direction::bwd_data) return;
  const Dims& result = meanings.tensors.dst.shape;
  bool by_channel = true;
  for (std::size_t axis = 0; meanings.is_matmul && axis < result.size(); ++axis) {
    const bool varies = (primitive.bias_mask >> axis & 1) != 0;
    by_channel = by_channel && (result[axis] == 1 || varies == (axis + 1 == result.size()));
  }
  const Value bias = by_channel
                         ? side_tensor(primitive.bias_type, Value::of_text("channel"))
                         : operand_of(draft, primitive.bias_type, primitive.bias_mask, meanings);
  draft.fields.set("bias", meanings.has_row_groups ? for_each_batch(bias) : bias);
}

}  // namespace

Draft to_draft(const Primitive& primitive) {
  Draft draft{.name = primitive.descriptor.name, .count = primitive.descriptor.count};
  draft.set("dir", name(primitive.direction));
  draft.set_types(primitive.memory.src.type, primitive.memory.wei.type, primitive.memory.dst.type);
  if (primitive.op != Op::gemm && !primitive.grouped.empty()) {
    throw Malformed("only matmul has --grouped");
  }
  const MaskMeanings meanings =
      primitive.op == Op::gemm ? set_matmul(draft, primitive) : set_layer(draft, primitive);
  set_bias(draft, primitive, meanings);
  if (contains(primitive.algorithm, "wino") || contains(primitive.algorithm, "auto")) {
    draft.set("math", "fast");
  }
  set_attributes(draft, primitive.attributes, meanings);
  return draft;
}

}  // namespace assay::importing
