// What happens to a finished sum before it is stored, as a list of steps. Scales, bias, beta, zero
// points and post-ops are all steps, so a device implements each kind once.
#pragma once

#include <optional>
#include <vector>

#include "optimized/lowering/operand.h"
#include "problems/ops/problem.h"
#include "problems/ops/signature.h"

namespace assay::optimized {

// A binary post-op or a sum takes, as its second value, in f32 and in this order,
//   factor * operands[0] * operands[1]... / divisor.
// Those of them that are not scalars have the same addressing.
struct Step {
  PostOp post_op;
  std::vector<Operand> operands;
  std::optional<Operand> divisor;
  float factor = 1;
  bool round_after = false;  // To an integer, ties to even.

  bool operator==(const Step&) const = default;
};

struct Epilogue {
  bool integer_sum = false;
  std::optional<Operand> integer_bias;  // Added while the sum is still an integer.
  std::vector<Step> steps;              // In f32.
  Operand out;
  Rounding rounding = Rounding::nearest;

  // An s32 sum goes to an s32 output whole, where f32 would drop its low bits.
  bool keeps_integer() const { return integer_sum && steps.empty() && out.type == DataType::s32; }
  bool gathers() const;
  bool operator==(const Epilogue&) const = default;
};

// Calls visit(operand) for each that a step reads.
template <class SomeEpilogue, class Visit>
void for_each_operand(SomeEpilogue& epilogue, Visit visit) {
  for (auto& step : epilogue.steps) {
    for (auto& operand : step.operands) visit(operand);
    if (step.divisor) visit(*step.divisor);
  }
}

// A scale that is not among the operands has been applied to its factor.
Epilogue lower_epilogue(const Problem& problem, const Signature& tensors,
                        const std::vector<Operand>& operands, bool integer_sum);

}  // namespace assay::optimized
