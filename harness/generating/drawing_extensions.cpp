// The extensions (problems/ops/extensions.h), laid over a problem that has been drawn without them.
#include <algorithm>
#include <numeric>

#include "harness/generating/drawing.h"
#include "problems/ops/extensions.h"
#include "problems/ops/side_tensors.h"
#include "problems/ops/text/scalars.h"

namespace assay::drawing {
namespace {

using enum DataType;

// The percentage of problems that have an extension, unless the ranges say otherwise.
constexpr Index kUsualShare = 14;

DataType any_type_for(TypeUse use) {
  const std::vector<DataType> types = data_types(use);
  return types[between(0, std::ssize(types) - 1)];
}

bool is_convolution(const Problem& problem) {
  return std::holds_alternative<Convolution>(problem.geometry);
}

bool is_summed(const Problem& problem, TensorRole role, std::string_view axis) {
  if (role == TensorRole::dst || problem.direction != Direction::fwd) return false;
  return axis == "k" || axis == "ic" || axis == "spatial";
}

// `depth` is the block size along the sum that the problem's side tensors mostly share.
BlockSizes draw_blocks(const Problem& problem, TensorRole role, Index depth) {
  BlockSizes blocks{};
  const std::vector<std::string_view> axes = axis_names(problem, role);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].empty()) continue;
    if (!is_summed(problem, role, axes[i])) {
      blocks[i] = weighted<Index>({{58, 1}, {28, 0}, {5, 2}, {3, 3}, {6, 16}});
    } else if (!is_convolution(problem) && (axes[i] != "spatial" || percent(20))) {
      blocks[i] = percent(85) ? depth : one_of<Index>({0, 1, 5, 16, 64});
    }
  }
  return blocks;
}

ByRole<DataType> draw_quantised_types(DataType result) {
  const DataType real = one_of({f32, bf16, f16, f16}), small = one_of({s4, u4, s4, u4, s8, u8});
  const DataType f8 = one_of({f8_e4m3, f8_e4m3, f8_e5m2, f8_e4m3_fnuz});
  if (percent(75)) result = one_of({f32, f32, bf16, f16});
  return weighted<ByRole<DataType>>({{40, {real, small, result}},
                                     {22, {one_of({s8, u8}), small, result}},
                                     {6, {one_of({s4, u4}), small, result}},
                                     {12, {f8, f8, result}},
                                     {12, {one_of({real, f8}), f4_e2m1, result}},
                                     {8, {f4_e2m1, one_of({f4_e2m1, f4_e2m1, f8}), result}}});
}

Quantity draw_side(const Problem& problem, TensorRole role, Index depth, DataType type) {
  Quantity side{Quantity::Kind::blocks};
  if (type != f32 && type != s32) side.type = type;
  if (percent(12)) {
    side.kind =
        role != TensorRole::src && percent(60) ? Quantity::Kind::channel : Quantity::Kind::tensor;
  } else {
    side.blocks = draw_blocks(problem, role, depth);
  }
  return side;
}

void draw_extended_quantisation(Problem& problem) {
  const auto depth =
      weighted<Index>({{34, 32}, {16, 16}, {12, 8}, {12, 128}, {8, 64}, {6, 3}, {12, 0}});
  const DataType scale = percent(40) ? f32 : any_type_for(TypeUse::scale);
  for (const TensorRole role : kTensorRoles) {
    const DataType type = problem.types[role];
    const Index chance = role == TensorRole::wei   ? 88
                         : role == TensorRole::dst ? 8
                         : size_of(type) == 1      ? 70
                                                   : 10;
    Quantity &scales = problem.scales[role], &zero_points = problem.zero_points[role];
    if (percent(chance)) scales = draw_side(problem, role, depth, percent(85) ? scale : f32);
    if (role != TensorRole::dst) zero_points = {};
    if (is_float(type) || !percent(role == TensorRole::dst ? 20 : lowest(type) == 0 ? 70 : 25))
      continue;
    zero_points = draw_side(problem, role, depth,
                            percent(55)   ? type
                            : percent(50) ? s32
                                          : any_type_for(TypeUse::zero_point));
    if (scales.kind == Quantity::Kind::blocks && zero_points.kind == scales.kind && percent(75)) {
      zero_points.blocks = scales.blocks;
    }
    if (role == TensorRole::src && is_convolution(problem) && percent(60)) {
      zero_points = {.kind = Quantity::Kind::channel, .type = zero_points.type};
    }
  }
}

void draw_row_groups(Problem& problem, Gemm& gemm) {
  gemm.batch = 1;
  for (Index* stride : {&gemm.stride_a, &gemm.stride_b, &gemm.stride_c}) {
    if (*stride == 0) *stride = kDenseStride;
  }
  Dims ends(edge_size(8), gemm.m);
  for (std::size_t i = 1; i < ends.size(); ++i)
    ends[i] = percent(25) ? ends[i - 1] : between(0, gemm.m);
  std::ranges::sort(ends);
  problem.row_groups.resize(ends.size());
  std::adjacent_difference(ends.begin(), ends.end(), problem.row_groups.begin());
}

PostOp draw_step(bool may_have_operand) {
  using enum PostOpKind;
  const auto suits = [&](const PostOpTraits& row) {
    return may_have_operand ? row.is_extension : is_activation(row.kind);
  };
  PostOp step;
  do {
    step.kind = kPostOps[between(0, std::ssize(kPostOps) - 1)].kind;
  } while (!suits(traits_of(step.kind)));
  const PostOpForm form = traits_of(step.kind).form;
  if (form == PostOpForm::operand) {
    step.broadcast = one_of({Broadcast::scalar, Broadcast::channel, Broadcast::full});
  }
  if (form == PostOpForm::number) step.a = one_of({2.0F, 0.25F, 1.702F, -1.0F});
  if (form == PostOpForm::pair) {
    step.a = step.kind == clip ? -1 : one_of({0.25F, 0.2F, 1.0F, -2.0F});
    step.b = step.kind == pow ? one_of({2.0F, 3.0F, 0.5F, 1.5F, -1.0F, 0.0F})
                              : one_of({0.5F, 0.375F, 1.0F});
  }
  return step;
}

// Some functions would make half of all values NaN.
void insert_step(std::vector<PostOp>& steps, const PostOp& step) {
  using enum PostOpKind;
  const auto place = steps.insert(steps.begin() + between(0, std::ssize(steps)), step);
  const bool is_partial = step.kind == log || step.kind == sqrt || step.kind == pow;
  if (is_partial && percent(85)) steps.insert(place, PostOp{abs});
}

void draw_operands(Problem& problem) {
  const TensorRole result = roles_in(problem.direction)[kResult];
  PostOp step{one_of({PostOpKind::add, PostOpKind::mul, PostOpKind::sub, PostOpKind::max})};
  insert_step(problem.post_ops, step);
  for (PostOp& each : problem.post_ops) {
    if (!is_binary(each.kind)) continue;
    if (percent(60)) each.operand_type = any_type_for(TypeUse::output);
    if (!percent(75)) continue;
    each.broadcast = Broadcast::blocks;
    each.blocks = draw_blocks(problem, result, percent(70) ? 1 : 4);
  }
}

void draw_epilogue(Problem& problem, Index chance) {
  if (percent(chance)) insert_step(problem.post_ops, draw_step(true));
  if (percent(chance / 4)) {
    insert_step(problem.post_ops, {.kind = PostOpKind::sum,
                                   .a = one_of({1.0F, 0.5F, 0.3F}),
                                   .sum_zero_point = one_of<Index>({3, -2, 120})});
  }
  if (percent(chance * 2 / 3)) draw_operands(problem);
  if (problem.bias && percent(chance))
    problem.bias_blocks = draw_blocks(problem, TensorRole::dst, 0);
}

// The axes in any order, with gaps. An input may also repeat along one.
Dims draw_strides(const Dims& shape, bool is_output) {
  std::vector<std::size_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 1; i < order.size(); ++i)
    std::swap(order[i], order[between(0, static_cast<Index>(i))]);
  Dims strides(shape.size());
  Index stride = percent(85) ? 1 : 2;
  for (const std::size_t axis : order) {
    strides[axis] = !is_output && percent(2) ? 0 : stride;
    stride = stride * std::max<Index>(shape[axis], 1) + (percent(30) ? between(1, 5) : 0);
  }
  return strides;
}

void draw_storage(Problem& problem, Convolution& conv) {
  if (percent(35)) {
    const Layout layout =
        one_of({Layout::channels_last, Layout::channels_first, Layout::groups_first});
    if (layout != conv.layout) conv.dst_layout = layout;
    return;
  }
  const ByRole<View> views = main_views(problem);
  for (const TensorRole role : kTensorRoles) {
    if (percent(60))
      conv.strides[role] =
          draw_strides(views[role].shape, role == roles_in(problem.direction)[kResult]);
  }
}

// A language model's layer: few rows, against constant weights in whole blocks. Libraries have
// kernels for just this, which keys that are drawn one by one would hardly ever meet.
void draw_decoding(Problem& problem) {
  const auto block = one_of<Index>({32, 32, 64, 128});
  const Index m = edge_size(17), n = edge_size(130), k = block * between(1, 6);
  if (problem.op == Op::gemm) {
    problem.geometry = Gemm{1, m, n, k, false, percent(60)};
  } else {
    problem.geometry = InnerProduct{m, k, n};
  }
  problem.constant_weights = true;
  problem.types = {one_of({s8, s8, s8, f32, bf16, f16}),
                   one_of({s4, s4, u4, u4, f4_e2m1, f4_e2m1, s8}), one_of({f32, bf16, f16})};
  if (is_float(problem.types.wei) && !is_float(problem.types.src)) problem.types.src = f32;

  const auto in_blocks = [&](TensorRole role, DataType type) {
    Quantity side{.kind = Quantity::Kind::blocks, .type = type};
    const std::vector<std::string_view> axes = axis_names(problem, role);
    for (std::size_t i = 0; i < axes.size(); ++i)
      side.blocks[i] = is_summed(problem, role, axes[i]) ? block : 1;
    return side;
  };
  problem.scales = problem.zero_points = {};
  problem.scales.wei = in_blocks(TensorRole::wei, one_of({f16, f16, bf16, e8m0}));
  if (problem.types.src == s8) problem.scales.src = in_blocks(TensorRole::src, f16);
  if (problem.types.wei == u4 && percent(70))
    problem.zero_points.wei = in_blocks(TensorRole::wei, u4);
}

void draw_some(const Pins& pins, Problem& problem) {
  const bool is_forward = problem.direction == Direction::fwd;
  const bool is_free = pins.find("dtype") == nullptr && problem.row_groups.empty();
  if (is_forward && is_free && !is_convolution(problem) && percent(30))
    return draw_decoding(problem);
  if (auto* conv = std::get_if<Convolution>(&problem.geometry); conv && percent(22)) {
    draw_storage(problem, *conv);
  }
  if (problem.constant_weights && is_forward && percent(15)) problem.constant_quantisation = false;
  if (problem.op == Op::qlinearconv) return;

  if (auto* gemm = std::get_if<Gemm>(&problem.geometry);
      gemm && problem.row_groups.empty() && percent(35)) {
    draw_row_groups(problem, *gemm);
  }
  if (is_forward && percent(is_convolution(problem) ? 30 : 70)) {
    if (pins.find("dtype") == nullptr) problem.types = draw_quantised_types(problem.types.dst);
    draw_extended_quantisation(problem);
  }
  if (problem.direction != Direction::bwd_weights) {
    draw_epilogue(problem, 28);
  } else if (percent(45)) {
    problem.post_ops = {{PostOpKind::sum, one_of({1.0F, 1.0F, 0.5F, -1.5F})}};
  }
  for (const std::size_t factor : {kFirstFactor, kSecondFactor}) {
    const TensorRole role = roles_in(problem.direction)[factor];
    while (is_float(problem.types[role]) && percent(10))
      insert_step(problem.pre_ops[role], draw_step(false));
  }
}

}  // namespace

bool wants_extensions(const Pins& pins) {
  const Value* asked = pins.find("extensions");
  const std::string share = asked != nullptr ? lower_case(asked->text) : "";
  if (share == "all" || share == "none") return share == "all";

  // Ranges that name the types say what a kernel takes, and may be older than the extensions.
  return (asked != nullptr || pins.find("dtype") == nullptr) && percent(kUsualShare);
}

void draw_extensions(const Pins& pins, Problem& problem, bool wanted) {
  const bool has_quantised_types = !extensions_of(problem).empty();
  if (const Value* groups = pins.find("row_groups"); groups != nullptr && problem.op == Op::gemm) {
    problem.row_groups = read_sizes("row_groups", *groups, 0);
  }
  if (has_quantised_types && problem.direction == Direction::fwd && percent(85))
    draw_extended_quantisation(problem);
  if (!wanted) return;
  const Problem plain = problem;
  do {
    problem = plain;
    draw_some(pins, problem);
  } while (problem == plain);
}

}  // namespace assay::drawing
