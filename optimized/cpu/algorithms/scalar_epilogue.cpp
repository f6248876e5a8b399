#include "optimized/cpu/algorithms/scalar_epilogue.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace assay::optimized {
namespace {

// Evaluated in f64 and rounded once by the caller.
double apply(const PostOp& post_op, double x, double y) {
  const double a = post_op.a, b = post_op.b;
  switch (post_op.kind) {
    case PostOpKind::relu:
      return std::max(x, 0.0);
    case PostOpKind::abs:
      return std::abs(x);
    case PostOpKind::tanh:
      return std::tanh(x);
    case PostOpKind::sigmoid:
      return 1 / (1 + std::exp(-x));
    case PostOpKind::swish:
      return x / (1 + std::exp(-x));
    case PostOpKind::hardswish:
      return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    case PostOpKind::gelu_erf:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case PostOpKind::gelu_tanh:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case PostOpKind::leaky_relu:
      return x > 0 ? x : a * x;
    case PostOpKind::elu:
      return x > 0 ? x : a * std::expm1(x);
    case PostOpKind::clip:
      return std::clamp(x, a, b);
    case PostOpKind::linear:
      return a * x + b;
    case PostOpKind::sum:
      return x + a * y;
    case PostOpKind::add:
      return x + y;
    case PostOpKind::sub:
      return x - y;
    case PostOpKind::mul:
      return x * y;
    case PostOpKind::max:
      return std::max(x, y);
    case PostOpKind::min:
      return std::min(x, y);
    default:
      return x;
  }
}

// Rounds up with a probability that grows towards the upper neighbour. The draw is a hash of the
// value and its place, so that runs repeat.
double round_stochastically(DataType type, float value, Index place) {
  const double below = round_to(type, value, RoundTo::down),
               above = round_to(type, value, RoundTo::up);
  if (!std::isfinite(above - below)) return value;
  std::uint32_t hash =
      static_cast<std::uint32_t>(place) * 0x9e3779b1U ^ std::bit_cast<std::uint32_t>(value);
  hash = (hash ^ hash >> 15) * 0x85ebca6bU;
  return (above - below) * hash * 0x1p-32 < value - below ? above : below;
}

}  // namespace

double load_operand(const Operand& operand, void* const* tensors, const Offsets& at) {
  const Index offsets[] = {0, at.channel, at.full, at.out};
  return load(operand.type, tensors[operand.tensor], offsets[static_cast<int>(operand.addressing)]);
}

void finish_element(const Epilogue& epilogue, void* const* tensors, const Offsets& at, float sum) {
  const auto read = [&](const Operand& operand) {
    return static_cast<float>(load_operand(operand, tensors, at));
  };
  for (const Step& step : epilogue.steps) {
    float second = step.factor;
    for (const Operand& operand : step.operands) second *= read(operand);
    if (step.divisor) second /= read(*step.divisor);
    sum = static_cast<float>(apply(step.post_op, sum, second));
    if (step.round_after) sum = std::rint(sum);
  }
  const DataType type = epilogue.out.type;
  const bool stochastic = epilogue.rounding == Rounding::stochastic && is_float(type);
  store(type, tensors[epilogue.out.tensor], at.out,
        stochastic ? round_stochastically(type, sum, at.out) : sum);
}

void finish_element(const Epilogue& epilogue, void* const* tensors, const Offsets& at,
                    std::uint32_t wrapped_sum) {
  if (epilogue.integer_bias) {
    wrapped_sum += static_cast<std::int32_t>(load_operand(*epilogue.integer_bias, tensors, at));
  }
  if (epilogue.keeps_integer()) {
    return store_code(DataType::s32, tensors[epilogue.out.tensor], at.out, wrapped_sum);
  }
  finish_element(epilogue, tensors, at, static_cast<float>(static_cast<std::int32_t>(wrapped_sum)));
}

}  // namespace assay::optimized
