#include "optimized/lowering/lower.h"

#include <utility>

#include "optimized/lowering/convolution.h"
#include "optimized/planning/schedule.h"
#include "problems/ops/extensions.h"
#include "problems/ops/signature.h"

namespace assay::optimized {
namespace {

Contraction lower_inner_product(const Problem& problem) {
  const auto [src, wei, dst] = main_views(problem);
  const Dims &s = src.strides, &w = wei.strides, &d = dst.strides;
  const Index batch = dst.shape[0], oc = dst.shape[1];
  Contraction contraction;
  std::vector<Axis>& axes = contraction.axes;
  switch (problem.direction) {
    case Direction::fwd:
      axes = {{Role::row, batch, {s[0], 0, d[0], d[0]}},
              {Role::column, oc, {0, w[0], d[1], d[1], 1}}};
      for (std::size_t i = 1; i < s.size(); ++i) {
        axes.push_back({Role::depth, src.shape[i], {s[i], w[i]}});
      }
      break;
    case Direction::bwd_data:
      axes = {{Role::row, batch, {d[0], 0, s[0], s[0]}}, {Role::depth, oc, {d[1], w[0]}}};
      for (std::size_t i = 1; i < s.size(); ++i) {
        axes.push_back({Role::column, src.shape[i], {0, w[i], s[i], s[i], i == 1 ? 1 : 0}});
      }
      break;
    case Direction::bwd_weights:
      axes = {{Role::column, oc, {0, d[1], w[0]}}, {Role::depth, batch, {s[0], d[0]}}};
      for (std::size_t i = 1; i < s.size(); ++i) {
        axes.push_back({Role::row, src.shape[i], {s[i], 0, w[i]}});
      }
      break;
  }
  return contraction;
}

Contraction lower_gemm(const Problem& problem, const Gemm& gemm) {
  const auto [src, wei, dst] = main_views(problem);
  const Dims &a = src.strides, &b = wei.strides, &c = dst.strides;
  const Dims full = post_operand_view(problem).strides;
  const bool summed = gemm.stride_c == 0;
  return {.axes = {
              {summed ? Role::depth : Role::batch,
               gemm.batch,
               {a[0], b[0], c[0], summed ? 0 : full[0]}},
              {Role::row, gemm.m, {a[1], 0, c[1], full[1]}},
              {Role::column, gemm.n, {0, b[2], c[2], full[2], 1}},
              {Role::depth, gemm.k, {a[2], b[1]}},
          }};
}

std::vector<Contraction> lower_result(const Problem& problem) {
  if (const auto* conv = std::get_if<Convolution>(&problem.geometry)) {
    return lower_convolution(problem, *conv);
  }
  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry)) return {lower_gemm(problem, *gemm)};
  return {lower_inner_product(problem)};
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

// Strides that nothing reads would only keep axes from merging.
void add_contraction(Stage& stage, Contraction contraction) {
  for (const Role role : {Role::batch, Role::row, Role::column}) {
    if (extent_of(contraction, role) == 0) return;
  }
  const bool uses_channel =
      stage.epilogue.uses(Addressing::channel) ||
      (stage.b.zero_point && stage.b.zero_point->addressing == Addressing::channel);
  for (Axis& axis : contraction.axes) {
    if (!stage.epilogue.uses(Addressing::full)) axis.stride.full = 0;
    if (!uses_channel) axis.stride.channel = 0;
  }
  stage.contractions.push_back(simplified(std::move(contraction)));
}

}  // namespace

std::vector<Stage> lower(const Problem& problem) {
  if (const auto why = unimplemented_extension(problem)) throw ScheduleError(*why);
  const Signature tensors = signature(problem);
  const auto factor = [&](std::size_t index) {
    const TensorSpec& tensor = tensors[index];
    return Factor{index, tensor.type, find_operand(tensors, tensor.name + "_zero_point"),
                  tensor.constant};
  };

  Stage result{.a = factor(kFirstFactor),
               .b = factor(kSecondFactor),
               .epilogue = lower_epilogue(problem, tensors),
               .allows_inexact = problem.math == Math::fast};
  if (problem.compute) {
    result.a.may_round_to = problem.compute->src;
    result.b.may_round_to = problem.compute->wei;
  }
  if (problem.op == Op::deconv && problem.direction == Direction::bwd_weights) {
    std::swap(result.a, result.b);
  }
  for (Contraction& part : lower_result(problem)) add_contraction(result, std::move(part));
  std::vector<Stage> stages = {std::move(result)};

  if (const auto index = find_tensor(tensors, "diff_bias")) {
    stages.push_back({.b = factor(kSecondFactor),
                      .epilogue = {.out = {*index, tensors[*index].type, Addressing::out},
                                   .rounding = problem.rounding}});
    add_contraction(stages.back(), lower_bias_gradient(problem));
  }
  return stages;
}

const std::byte* data_of(const Factor& factor, void* const* tensors) {
  static constexpr float kOne = 1;
  return static_cast<const std::byte*>(factor.tensor ? tensors[*factor.tensor]
                                                     : static_cast<const void*>(&kOne));
}

}  // namespace assay::optimized
