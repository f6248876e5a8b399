#include "problems/ops/side_tensors.h"

#include <algorithm>
#include <numeric>

#include "problems/ops/geometry/geometry.h"

namespace assay {
namespace {

constexpr std::string_view kSpatial = "spatial";

std::size_t spatial_rank(const Problem& problem) {
  if (const auto* conv = std::get_if<Convolution>(&problem.geometry)) return conv->axes.size();
  const auto* ip = std::get_if<InnerProduct>(&problem.geometry);
  return ip != nullptr ? ip->input.size() : 0;
}

// In a data file's order.
std::size_t channel_axis(const Problem& problem, TensorRole role) {
  if (problem.op == Op::gemm) return 2;
  return role == TensorRole::wei && problem.op != Op::deconv ? 0 : 1;
}

BlockSizes read_blocks(std::string_view key, const Value& per, const Problem& problem,
                       TensorRole role) {
  const std::vector<std::string_view> names = axis_names(problem, role);
  std::vector<std::string_view> choices(names.begin(), names.begin() + 2);
  if (problem.op == Op::gemm) {
    choices = names;
  } else if (role != TensorRole::wei) {
    choices.push_back(kSpatial);
  }
  BlockSizes blocks{};
  for (std::size_t i = 0; i < per.keys.size(); ++i) {
    const std::string axis = lower_case(per.keys[i]);
    const Value& size = per.items[i];
    const auto first = static_cast<std::size_t>(std::ranges::find(choices, axis) - choices.begin());
    require(first < choices.size(), key, "{}: {} has no axis '{}'; in per, name {}", key,
            name(role), per.keys[i], joined(choices));
    const auto count = static_cast<std::size_t>(std::ranges::count(names, axis));
    if (size.is_scalar()) {
      const Index block = read_integer(key, size);
      require(block >= 1, key,
              "{}: the block size along {} is {}; make it at least 1, or leave the axis out for "
              "one value along it",
              key, axis, block);
      std::fill_n(blocks.begin() + first, count, block);
      continue;
    }
    const Dims sizes = read_sizes(key, size, 0);
    if (axis != kSpatial) reject(key, size, "one block size along " + axis);
    if (sizes.size() != count) {
      reject(key, size, fmt::format("one block size, or {}: one for each spatial axis", count));
    }
    std::ranges::copy(sizes, blocks.begin() + first);
  }
  return blocks;
}

Value blocks_value(const BlockSizes& blocks, const std::vector<std::string_view>& names) {
  Value per;
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    if (blocks[axis] == 0) continue;
    Dims sizes;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == names[axis]) sizes.push_back(blocks[i]);
    }
    const bool uniform = std::ranges::count(sizes, blocks[axis]) == std::ssize(sizes);
    per.set(names[axis], uniform ? Value::of_integer(blocks[axis]) : Value::of_integers(sizes));
  }
  return per;
}

// Block sizes along the axes of the parent's view, where a convolution's channels are two axes.
Dims view_blocks(std::string_view key, const Problem& problem, TensorRole role, const Dims& shape,
                 const BlockSizes& given) {
  const auto* conv = std::get_if<Convolution>(&problem.geometry);
  if (conv == nullptr) return {given.begin(), given.begin() + std::ssize(shape)};
  const std::size_t group = role == TensorRole::wei ? 0 : 1;
  Dims blocks(given.begin(), given.begin() + std::ssize(shape) - 1);
  blocks.insert(blocks.begin() + static_cast<Index>(group), 0);
  const std::size_t channel = channel_axis(problem, role) + 1;
  const Index block = blocks[channel], width = shape[channel];
  if (block == 0 || conv->groups == 1) return blocks;
  if (width % block == 0) {
    blocks[group] = 1;
  } else {
    require(block % width == 0 || block >= width * conv->groups, key,
            "{}: a block of {} channels would straddle groups of {}; use a divisor or a multiple "
            "of {}",
            key, block, width, width);
    blocks[group] = ceil_div(block, width);
  }
  return blocks;
}

std::vector<std::size_t> memory_order(const View& view) {
  std::vector<std::size_t> order(view.shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return view.strides[i]; });
  return order;
}

}  // namespace

SideForm side_form(const Quantity& quantity, DataType usual) {
  return {quantity.type.value_or(usual),
          quantity.kind == Quantity::Kind::blocks    ? Broadcast::blocks
          : quantity.kind == Quantity::Kind::channel ? Broadcast::channel
                                                     : Broadcast::scalar,
          quantity.blocks};
}

SideForm side_form(const PostOp& post_op) {
  return {post_op.operand_type, post_op.broadcast, post_op.blocks};
}

SideForm bias_form(const Problem& problem) {
  return {problem.bias.value_or(default_bias(problem.op)),
          problem.bias_blocks ? Broadcast::blocks : Broadcast::channel,
          problem.bias_blocks.value_or(BlockSizes{})};
}

std::vector<std::string_view> axis_names(const Problem& problem, TensorRole role) {
  using Names = std::vector<std::string_view>;
  if (problem.op == Op::gemm) {
    return ByRole<Names>{{"batch", "m", "k"}, {"batch", "k", "n"}, {"batch", "m", "n"}}[role];
  }
  Names names = ByRole<Names>{{"batch", "ic"}, {"oc", "ic"}, {"batch", "oc"}}[role];
  if (role == TensorRole::wei && problem.op == Op::deconv) std::swap(names[0], names[1]);
  if (role == TensorRole::dst && problem.op == Op::ip) return names;
  names.resize(2 + spatial_rank(problem), role == TensorRole::wei ? "" : kSpatial);
  return names;
}

BlockSizes block_sizes(const Problem& problem, TensorRole role, const SideForm& form) {
  if (form.per == Broadcast::blocks) return form.blocks;
  BlockSizes blocks{};
  if (form.per == Broadcast::channel) blocks[channel_axis(problem, role)] = 1;
  if (form.per != Broadcast::full) return blocks;
  const std::vector<std::string_view> names = axis_names(problem, role);
  for (std::size_t axis = 0; axis < names.size(); ++axis)
    blocks[axis] = names[axis].empty() ? 0 : 1;
  if (!problem.row_groups.empty() && role != TensorRole::wei) blocks[0] = 0;
  return blocks;
}

SideForm read_side(std::string_view key, const Value& value, const Problem& problem,
                   TensorRole role, SideForm usual, TypeUse use) {
  static const words::Table<Broadcast> short_forms = {{"tensor", Broadcast::scalar},
                                                      {"scalar", Broadcast::scalar},
                                                      {"channel", Broadcast::channel},
                                                      {"full", Broadcast::full}};
  const Value* per = value.kind == Value::Kind::map ? nullptr : &value;
  for (std::size_t i = 0; i < value.keys.size(); ++i) {
    if (read_word(key, Value::of_text(value.keys[i]), {"dtype", "per"}) == 0) {
      usual.type = read_type(key, value.items[i], use);
    } else {
      per = &value.items[i];
    }
  }
  if (per == nullptr) return usual;
  if (per->kind != Value::Kind::map) return {usual.type, words::read(key, *per, short_forms)};
  return {usual.type, Broadcast::blocks, read_blocks(key, *per, problem, role)};
}

Value side_value(const SideForm& form, const Problem& problem, TensorRole role, DataType usual,
                 std::string_view one_value) {
  Value per = form.per == Broadcast::blocks
                  ? blocks_value(form.blocks, axis_names(problem, role))
                  : Value::of_text(form.per == Broadcast::scalar ? one_value : name(form.per));
  if (per.is_scalar() && form.type == usual) return per;
  return Value().set("dtype", Value::of_text(name(form.type))).set("per", per);
}

TensorSpec side_tensor(std::string_view key, const Problem& problem, const Signature& main,
                       TensorRole role, const SideForm& form) {
  const std::array roles = roles_in(problem.direction);
  BlockMap map{static_cast<std::size_t>(std::ranges::find(roles, role) - roles.begin())};
  const TensorSpec& parent = main[map.parent];
  const BlockSizes given = block_sizes(problem, role, form);
  Dims extents = parent.view.shape, file = parent.file_shape;
  if (!problem.row_groups.empty()) extents[0] = file[0] = std::ssize(problem.row_groups);
  if (problem.op == Op::deconv && role == TensorRole::wei) file[1] *= extents[0];

  const auto counts = [](Dims sizes, const auto& blocks) {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      sizes[i] = blocks[i] == 0 ? 1 : ceil_div(sizes[i], blocks[i]);
    }
    return sizes;
  };
  map.blocks = view_blocks(key, problem, role, extents, given);
  const Dims shape = counts(extents, map.blocks);
  const bool is_short = form.per == Broadcast::scalar || form.per == Broadcast::channel;
  TensorSpec side{.type = form.type, .view = dense_view(shape), .file_shape = counts(file, given)};
  if (!is_short && map.parent == kResult) {
    const View full = post_operand_view(problem);
    side.view = shape == full.shape ? full : dense_view(shape, memory_order(full));
  }
  map.strides = side.view.strides;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) map.strides[axis] = 0;
    if (map.blocks[axis] == 0) map.blocks[axis] = std::max<Index>(extents[axis], 1);
  }
  if (is_short) {
    side.file_shape = {product(shape)};
    side.view = dense_view(side.file_shape);
  }
  side.beside = std::move(map);
  return side;
}

View post_operand_view(const Problem& problem) {
  const TensorRole role =
      problem.direction == Direction::bwd_data ? TensorRole::src : TensorRole::dst;
  View result = main_views(problem)[role];
  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry)) {
    return gemm->order == Order::row ? dense_view(result.shape)
                                     : dense_view(result.shape, {0, 2, 1});
  }
  const auto* conv = std::get_if<Convolution>(&problem.geometry);
  if (conv == nullptr || conv->strides[role].empty()) return result;
  return dense_view(result.shape, memory_order(result));
}

bool varies_within_sum(const Problem& problem, const TensorSpec& side) {
  if (!side.beside || side.beside->parent == kResult) return false;
  const Dims& strides = side.beside->strides;
  const bool of_src = side.beside->parent == kFirstFactor;
  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry)) {
    return strides[of_src ? 2 : 1] != 0 || (gemm->stride_c == 0 && strides[0] != 0);
  }
  const auto varies_from = [&](Index axis) {
    return std::any_of(strides.begin() + axis, strides.end(), [](Index step) { return step != 0; });
  };
  if (problem.op == Op::ip) return varies_from(1);
  return of_src ? varies_from(2) : strides[problem.op == Op::deconv ? 1 : 2] != 0;
}

}  // namespace assay
