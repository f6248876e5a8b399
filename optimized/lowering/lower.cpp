#include "optimized/lowering/lower.h"

#include <array>
#include <utility>

#include "optimized/lowering/convolution.h"
#include "problems/ops/signature.h"

namespace assay::optimized {
namespace {

Contraction lower_inner_product(Direction direction, const ByRole<TensorAxes>& tensors) {
  const TensorAxes &src = tensors.src, &wei = tensors.wei, &dst = tensors.dst;
  const auto batch = [&](Role role) {
    return Axis{role, dst.shape[0], src.strides[0] + dst.strides[0]};
  };
  const auto oc = [&](Role role) {
    return Axis{role, dst.shape[1], wei.strides[0] + dst.strides[1]};
  };
  Contraction contraction{{batch(Role::row), oc(Role::column)}};
  Role inputs = Role::depth;
  if (direction == Direction::bwd_data) {
    contraction.axes = {batch(Role::row), oc(Role::depth)};
    inputs = Role::column;
  } else if (direction == Direction::bwd_weights) {
    contraction.axes = {oc(Role::column), batch(Role::depth)};
    inputs = Role::row;
  }
  for (std::size_t i = 1; i < src.shape.size(); ++i)
    contraction.axes.push_back({inputs, src.shape[i], src.strides[i] + wei.strides[i]});
  return contraction;
}

Contraction lower_gemm(const Problem& problem, const Gemm& gemm,
                       const ByRole<TensorAxes>& tensors) {
  const std::vector<Offsets>&a = tensors.src.strides, &b = tensors.wei.strides,
        &c = tensors.dst.strides;
  Axis batch{gemm.stride_c == 0 ? Role::depth : Role::batch, gemm.batch, a[0] + b[0] + c[0]};
  if (!problem.row_groups.empty()) {
    batch.extent = std::ssize(problem.row_groups);
    batch.stride.a = batch.stride.out = 0;
  }
  return {.axes = {batch,
                   {Role::row, gemm.m, a[1] + c[1]},
                   {Role::column, gemm.n, b[2] + c[2]},
                   {Role::depth, gemm.k, a[2] + b[1]}}};
}

std::vector<Contraction> lower_result(const Problem& problem, const ByRole<TensorAxes>& tensors) {
  if (const auto* conv = std::get_if<Convolution>(&problem.geometry))
    return lower_convolution(problem, *conv, tensors);
  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry))
    return {lower_gemm(problem, *gemm, tensors)};
  return {lower_inner_product(problem.direction, tensors)};
}

// A row of ones times diff_dst.
Contraction lower_bias_gradient(const Problem& problem) {
  const View dst = main_views(problem).dst;
  const std::size_t channel = problem.op == Op::ip ? 1 : 2;
  Contraction contraction;
  for (std::size_t i = 0; i < dst.shape.size(); ++i) {
    const Index out = i == channel ? 1 : i == channel - 1 && i > 0 ? dst.shape[channel] : 0;
    const bool kept = i > 0 && i <= channel;
    contraction.axes.push_back(
        {kept ? Role::column : Role::depth, dst.shape[i], {0, dst.strides[i], out}});
  }
  return contraction;
}

void add_contraction(Stage& stage, Contraction contraction) {
  for (const Role role : {Role::batch, Role::row, Role::column}) {
    if (extent_of(contraction, role) == 0) return;
  }
  stage.contractions.push_back(simplified(std::move(contraction)));
}

// With each list of strides in its member of Offsets.
TensorAxes tensor_axes(const Dims& shape,
                       const std::vector<std::pair<Index Offsets::*, Dims>>& members) {
  TensorAxes tensor{shape, std::vector<Offsets>(shape.size())};
  for (const auto& [member, strides] : members) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      tensor.strides[axis].*member = strides[axis];
  }
  return tensor;
}

// The output's own side tensors, and those that the factors leave to it.
OutputOperands output_operands(const Problem& problem, const Signature& tensors,
                               const std::array<LoweredFactor, 2>& factors) {
  std::vector<SideTensor> sides = factors[0].left;
  sides.insert(sides.end(), factors[1].left.begin(), factors[1].left.end());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].beside && tensors[i].beside->parent == kResult)
      sides.push_back(side_tensor_at(tensors, i));
  }
  return address_operands(shape_with_groups(problem, tensors[kResult].view),
                          channel_strides(problem), sides);
}

}  // namespace

std::vector<Stage> lower(const Problem& problem) {
  const Signature tensors = signature(problem);
  std::array factors = {lower_factor(problem, tensors, kFirstFactor),
                        lower_factor(problem, tensors, kSecondFactor)};
  const OutputOperands output = output_operands(problem, tensors, factors);
  for (const Operand& operand : output.operands) {
    const TensorSpec& side = tensors[operand.tensor];
    if (side.kind == TensorKind::zero_point && side.beside->parent != kResult)
      factors[side.beside->parent].factor.zero_point = operand;
  }

  // `a` is the tensor that the windows slide over.
  const bool exchanged = problem.op == Op::deconv && problem.direction == Direction::bwd_weights;
  const std::size_t a = exchanged ? kSecondFactor : kFirstFactor,
                    b = exchanged ? kFirstFactor : kSecondFactor;
  const std::array roles = roles_in(problem.direction);
  const View &a_view = tensors[a].view, &b_view = tensors[b].view, &out = tensors[kResult].view;
  ByRole<TensorAxes> axes;
  axes[roles[a]] = tensor_axes(
      a_view.shape, {{&Offsets::a, a_view.strides}, {&Offsets::a_sides, factors[a].sides}});
  axes[roles[b]] = tensor_axes(
      b_view.shape, {{&Offsets::b, b_view.strides}, {&Offsets::b_sides, factors[b].sides}});
  axes[roles[kResult]] = tensor_axes(out.shape, {{&Offsets::out, out.strides},
                                                 {&Offsets::full, output.full},
                                                 {&Offsets::channel, output.channel}});

  std::vector<Stage> stages = {{.a = factors[a].factor,
                                .b = factors[b].factor,
                                .epilogue = lower_epilogue(problem, tensors, output.operands,
                                                           has_integer_sum(problem, tensors)),
                                .allows_inexact = problem.math == Math::fast}};
  for (Contraction& part : lower_result(problem, axes)) {
    part.row_offsets = find_tensor(tensors, "row_offsets");
    add_contraction(stages[0], std::move(part));
  }

  if (const auto index = find_tensor(tensors, "diff_bias")) {
    stages.push_back({.b = factors[kSecondFactor].factor,
                      .epilogue = {.out = {*index, tensors[*index].type, Addressing::out},
                                   .rounding = problem.rounding}});
    stages.back().b.may_round_to.reset();
    add_contraction(stages.back(), lower_bias_gradient(problem));
  }
  return stages;
}

}  // namespace assay::optimized
