#include "optimized/cpu/algorithms/scalar_epilogue.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

namespace assay::optimized {
namespace {

double soft_relu(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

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
      return x + a * (y - static_cast<double>(post_op.sum_zero_point));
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
    case PostOpKind::exp:
      return std::exp(x);
    case PostOpKind::log:
      return std::log(x);
    case PostOpKind::sqrt:
      return std::sqrt(x);
    case PostOpKind::square:
      return x * x;
    case PostOpKind::round:
      return std::rint(x);
    case PostOpKind::mish:
      return x * std::tanh(soft_relu(x));
    case PostOpKind::soft_relu:
      return soft_relu(a * x) / a;
    case PostOpKind::pow:
      return a * std::pow(x, b);
    case PostOpKind::scaled_swish:
      return x / (1 + std::exp(-a * x));
    case PostOpKind::hardsigmoid:
      return std::clamp(a * x + b, 0.0, 1.0);
    case PostOpKind::scaled_hardswish:
      return x * std::clamp(a * x + b, 0.0, 1.0);
    case PostOpKind::div:
      return x / y;
    case PostOpKind::prelu:
      return x > 0 ? x : x * y;
    case PostOpKind::ge:
      return x >= y ? 1 : 0;
    case PostOpKind::gt:
      return x > y ? 1 : 0;
    case PostOpKind::le:
      return x <= y ? 1 : 0;
    case PostOpKind::lt:
      return x < y ? 1 : 0;
    case PostOpKind::eq:
      return x == y ? 1 : 0;
    case PostOpKind::ne:
      return x != y ? 1 : 0;
  }
  return x;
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
  return load(operand.type, tensors[operand.tensor], operand.offset(at));
}

double dequantise(const Factor& factor, void* const* tensors, double stored, Index sides) {
  const Dequantisation& how = *factor.dequantisation;
  const auto side = [&](const Operand& operand) {
    return load(operand.type, tensors[operand.tensor], operand.gathered_offset(sides));
  };
  if (how.zero_point) stored -= side(*how.zero_point);
  if (!is_float(factor.type)) return stored;
  auto term = static_cast<float>(stored);
  for (const PostOp& pre_op : how.pre_ops) term = static_cast<float>(apply(pre_op, term, 0));
  return how.scale ? term * static_cast<float>(side(*how.scale)) : term;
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
