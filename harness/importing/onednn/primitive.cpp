#include "harness/importing/onednn/primitive.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "harness/importing/matrix_product.h"
#include "harness/importing/onednn/attributes.h"

namespace assay::importing {
namespace {

// A tag lists the axes, a for the first, from outermost to innermost; x is all the others.
View matrix_view(Draft& draft, const Memory& memory, const Dims& shape) {
  if (!memory.strides.empty()) {
    View view{shape, read_dims("a stride", memory.strides)};
    if (view.strides.size() != shape.size())
      throw Malformed("the strides are not one for each axis");
    return view;
  }
  std::vector<std::size_t> order, all(shape.size());
  std::iota(all.begin(), all.end(), 0);
  for (const char letter : memory.tag) {
    if (letter != 'x') order.push_back(letter - 'a');
    for (const std::size_t axis : all) {
      const bool is_named = memory.tag.find(static_cast<char>('a' + axis)) != std::string::npos;
      if (letter == 'x' && !is_named) order.push_back(axis);
    }
  }
  if (std::is_permutation(order.begin(), order.end(), all.begin(), all.end())) {
    return dense_view(shape, order);
  }
  if (memory.tag != "any") draft.notes.emplace_back(kOtherLayout);
  return dense_view(shape);
}

std::optional<Layout> layout_of(Draft& draft, const Memory& memory, bool has_group_axis) {
  if (memory.strides.empty()) {
    if (memory.tag == "any") return std::nullopt;
    const bool is_last =
        has_group_axis ? is_one_of(memory.tag, "abxc abdc abdec abdefc gowi gohwi godhwi")
                       : is_one_of(memory.tag, "axb acb acdb acdeb nwc nhwc ndhwc owi ohwi odhwi");
    if (is_last) return Layout::channels_last;
    if (std::string_view("abcdef").starts_with(memory.tag) ||
        is_one_of(memory.tag, "abx abcx nc ncw nchw ncdhw oi oiw oihw oidhw goiw goihw goidhw")) {
      return Layout::channels_first;
    }
  }
  draft.notes.emplace_back(kOtherLayout);
  return std::nullopt;
}

void set_layouts(Draft& draft, const Primitive& primitive) {
  const bool is_ip = primitive.op == Op::ip;
  const auto src = layout_of(draft, primitive.memory.src, false);
  const auto dst = layout_of(draft, primitive.memory.dst, false);
  const auto wei = layout_of(draft, primitive.memory.wei, primitive.descriptor.groups.has_value());
  if (primitive.descriptor.axes.empty()) return;
  if (!is_ip && src && dst && src != dst) {
    draft.notes.emplace_back(kMixedLayouts);
  }
  if (src || (dst && !is_ip)) draft.set("layout", name(src ? *src : *dst));
  if (wei) draft.set("wei_layout", name(*wei));
}

MaskMeanings set_geometry(Draft& draft, const Primitive& primitive) {
  const Descriptor& descriptor = primitive.descriptor;
  if (primitive.op == Op::gemm) {
    const auto& [a, b, c] = descriptor.matrices;
    set_product(draft, {matrix_view(draft, primitive.memory.src, a),
                        matrix_view(draft, primitive.memory.wei, b),
                        matrix_view(draft, primitive.memory.dst, c)});
    return {c, c.size() - 1, Index{1} << (c.size() - 1)};
  }
  set_layer(draft, primitive.op, descriptor);
  set_layouts(draft, primitive);
  const bool of_src = primitive.direction == Direction::bwd_data;
  Dims result = {descriptor.batch, of_src ? descriptor.ic : descriptor.oc};
  for (const ConvAxis& axis : descriptor.axes) {
    if (of_src) result.push_back(axis.input);
    if (!of_src && primitive.op != Op::ip) result.push_back(output_extent(primitive.op, axis));
  }
  return {result, 1, descriptor.groups ? 3 : 1};
}

void set_bias(Draft& draft, const Primitive& primitive, const MaskMeanings& meanings) {
  if (primitive.bias_type == "undef" || primitive.direction == Direction::bwd_data) return;
  if (!parse_data_type(primitive.bias_type)) {
    throw Unsupported("there is no type " + excerpt(primitive.bias_type));
  }
  // It must vary along the columns, and along nothing else.
  for (std::size_t axis = 0; primitive.op == Op::gemm && axis < meanings.result.size(); ++axis) {
    const bool varies = (primitive.bias_mask >> axis & 1) != 0;
    if (meanings.result[axis] == 1 || varies == (axis == meanings.channel_axis)) continue;
    throw Unsupported("the bias mask is not one value for each column");
  }
  draft.set("bias", primitive.bias_type);
}

}  // namespace

Draft to_draft(const Primitive& primitive) {
  Draft draft{.name = primitive.descriptor.name, .count = primitive.descriptor.count};
  draft.set("dir", name(primitive.direction));
  draft.set_types(primitive.memory.src.type, primitive.memory.wei.type, primitive.memory.dst.type);
  const MaskMeanings meanings = set_geometry(draft, primitive);
  set_bias(draft, primitive, meanings);
  if (contains(primitive.algorithm, "wino") || contains(primitive.algorithm, "auto")) {
    draft.set("math", "fast");
  }
  // In the order of their names, which puts oscale before post-ops, as the arithmetic has it.
  for (const auto& [key, value] : primitive.attributes) set_attribute(draft, key, value, meanings);
  return draft;
}

}  // namespace assay::importing
