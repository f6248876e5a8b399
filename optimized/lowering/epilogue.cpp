#include "optimized/lowering/epilogue.h"

#include <string>
#include <utility>

namespace assay::optimized {
namespace {

Step binary(PostOpKind kind, const Operand& operand) { return {{kind}, {operand}}; }

bool may_share_a_step(const Operand& x, const Operand& y) {
  return x.addressing == Addressing::scalar || y.addressing == Addressing::scalar ||
         x.addressing == y.addressing;
}

}  // namespace

bool Epilogue::gathers() const {
  bool found = false;
  for_each_operand(
      *this, [&](const Operand& operand) { found |= operand.addressing == Addressing::gathered; });
  return found;
}

Epilogue lower_epilogue(const Problem& problem, const Signature& tensors,
                        const std::vector<Operand>& operands, bool integer_sum) {
  const auto find = [&](const std::string& name) -> std::optional<Operand> {
    for (const Operand& operand : operands) {
      if (tensors[operand.tensor].name == name) return operand;
    }
    return std::nullopt;
  };
  Epilogue epilogue{.integer_sum = integer_sum,
                    .out = {kResult, tensors[kResult].type, Addressing::out},
                    .rounding = problem.rounding};
  std::vector<Step>& steps = epilogue.steps;
  const auto* gemm = std::get_if<Gemm>(&problem.geometry);
  const auto bias = find("bias"), dst_scale = find("dst_scale");

  Step scale{.post_op = {PostOpKind::mul}, .factor = gemm != nullptr ? gemm->alpha : 1};
  for (const char* name : {"src_scale", "wei_scale"}) {
    const auto operand = find(name);
    if (!operand) continue;
    if (!scale.operands.empty() && !may_share_a_step(scale.operands[0], *operand))
      steps.push_back(std::exchange(scale, {.post_op = {PostOpKind::mul}}));
    scale.operands.push_back(*operand);
  }
  if (problem.op == Op::qlinearconv) {
    epilogue.integer_bias = bias;
    scale.divisor = dst_scale;
    scale.round_after = true;
    steps.push_back(scale);
  } else {
    if (scale.factor != 1 || !scale.operands.empty()) steps.push_back(scale);
    if (bias) steps.push_back(binary(PostOpKind::add, *bias));
    if (gemm != nullptr && gemm->beta != 0) {
      steps.push_back({{PostOpKind::sum, gemm->beta}, {epilogue.out}});
    }
    for (std::size_t i = 0; i < problem.post_ops.size(); ++i) {
      Step& step = steps.emplace_back(Step{problem.post_ops[i]});
      if (is_binary(step.post_op.kind)) step.operands = {*find("post" + std::to_string(i))};
      if (step.post_op.kind != PostOpKind::sum) continue;
      step.operands = {epilogue.out};
      step.operands[0].type = step.post_op.sum_type.value_or(epilogue.out.type);
    }
    if (dst_scale) steps.push_back({.post_op = {PostOpKind::mul}, .divisor = dst_scale});
  }
  if (const auto zero_point = find("dst_zero_point")) {
    steps.push_back(binary(PostOpKind::add, *zero_point));
  }
  return epilogue;
}

}  // namespace assay::optimized
