// The faults of scaling, post-ops and stores.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>

#include "harness/backends/faulty/kernel.h"

namespace assay::faulty {
namespace {

double sigmoid_of(double x) { return 1 / (1 + std::exp(-x)); }

// `other` is the post-op's tensor, or the output's prior contents.
double apply(const PostOp& step, double x, double other) {
  using enum PostOpKind;
  switch (step.kind) {
    case relu:
      return std::max(x, 0.0);
    case abs:
      return std::abs(x);
    case tanh:
      return std::tanh(x);
    case sigmoid:
      return sigmoid_of(x);
    case swish:
      return x * sigmoid_of(x);
    case hardswish:
      return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    case gelu_erf:
      return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
    case gelu_tanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case leaky_relu:
      return x > 0 ? x : step.a * x;
    case elu:
      return x > 0 ? x : step.a * std::expm1(x);
    case clip:
      return std::clamp<double>(x, step.a, step.b);
    case linear:
      return step.a * x + step.b;
    case sum:
      return x + step.a * other;
    case add:
      return x + other;
    case sub:
      return x - other;
    case mul:
      return x * other;
    case max:
      return std::max(x, other);
    case min:
      return std::min(x, other);
    default:
      return x;
  }
}

}  // namespace

Epilogue::Epilogue(const Kernel& kernel, void* const* memory)
    : kernel_(kernel),
      result_(memory[kResult]),
      bias_(kernel, memory, "bias"),
      src_scale_(kernel, memory, "src_scale", 1),
      wei_scale_(kernel, memory, "wei_scale", 1),
      dst_scale_(kernel, memory, "dst_scale", 1),
      dst_zero_point_(kernel, memory, "dst_zero_point") {
  for (std::size_t i = 0; i < kernel.problem.post_ops.size(); ++i) {
    operands_.emplace_back(kernel, memory, "post" + std::to_string(i));
  }
}

double Epilogue::apply_post_ops(double x, Index channel, Index offset, Index dense_offset) const {
  std::optional<float> first_sum_scale;
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    PostOp step = kernel_.problem.post_ops[i];
    double other = operands_[i][step.broadcast == Broadcast::full ? dense_offset : channel];
    if (step.kind == PostOpKind::sum) {
      other = load(step.sum_type.value_or(kernel_.tensors[kResult].type), result_, offset);
      if (kernel_.fault == Fault::second_sum_scale) step.a = first_sum_scale.value_or(step.a);
      first_sum_scale = step.a;
    }
    x = apply(step, x, other);
  }
  return x;
}

double Epilogue::narrowed(DataType type, double value) const {
  const Fault fault = kernel_.fault;
  if (fault == Fault::output_wraps && !is_float(type) && size_of(type) == 1 &&
      std::isfinite(value)) {
    return decode(type, encode(DataType::s32, value) & 0xff);
  }
  const bool misrounds = fault == Fault::ties_away || fault == Fault::truncating_store;
  if (!misrounds || type == DataType::f32) return value;
  const double inward = round_to(type, value, value < 0 ? RoundTo::up : RoundTo::down);
  const double outward = round_to(type, value, value < 0 ? RoundTo::down : RoundTo::up);
  if (fault == Fault::truncating_store) return inward;
  return value - inward == outward - value ? outward : value;
}

double Epilogue::rounded_stochastically(DataType type, double value, Index offset) const {
  const double below = round_to(type, value, RoundTo::down),
               above = round_to(type, value, RoundTo::up);
  if (kernel_.fault == Fault::nearest_for_stochastic || !std::isfinite(above - below)) return value;
  // Multiples of the golden ratio spread evenly.
  double draw =
      static_cast<double>(static_cast<std::uint64_t>(offset + 1) * 0x9e3779b97f4a7c15) * 0x1p-64;
  if (kernel_.fault == Fault::biased_stochastic) draw = (1 + draw) / 2;
  return draw * (above - below) < value - below ? above : below;
}

void Epilogue::store(const Place& place, double sum, Index terms) const {
  const auto& [problem, tensors, nest, threads, fault] = kernel_;
  const auto& [row, group, column, position] = place;
  const DataType type = tensors[kResult].type;
  const Index offset =
      element_offset(kernel_, kResult, nest.result.offset(row, group, column, position));
  const Index channel = problem.op == Op::gemm ? column : group * nest.columns + column;
  const double wei_scale =
      wei_scale_[fault == Fault::channel_scale_index && channel >= kColumnBlock ? 0 : channel];
  if (!is_float(problem.types.src)) sum = static_cast<std::int32_t>(static_cast<Index>(sum));

  double y = 0;
  if (problem.op == Op::qlinearconv) {
    const float multiplier = static_cast<float>(src_scale_[0]) * static_cast<float>(wei_scale) /
                             static_cast<float>(dst_scale_[0]);
    const auto biased = static_cast<std::int32_t>(static_cast<Index>(sum + bias_[channel]));
    const float scaled = static_cast<float>(biased) * multiplier;
    y = round_to(DataType::s32, narrowed(DataType::s32, scaled));
  } else {
    const auto* gemm = std::get_if<Gemm>(&problem.geometry);
    y = (gemm != nullptr ? gemm->alpha : 1) * src_scale_[0] * wei_scale * sum + bias_[channel];
    if (gemm != nullptr && (gemm->beta != 0 || fault == Fault::beta_zero)) {
      y += gemm->beta * load(type, result_, offset);
    }
    if (fault == Fault::uncleared_output && problem.direction == Direction::bwd_weights) {
      y += load(type, result_, offset);
    }
    const Index blocks = fault == Fault::post_ops_per_block ? ceil_div(terms, kDepthBlock) : 1;
    for (Index block = 0; block < std::max<Index>(blocks, 1) && !operands_.empty(); ++block) {
      y = apply_post_ops(y, channel, offset,
                         nest.dense_result.offset(row, group, column, position));
    }
    y /= dst_scale_[0];
  }
  y += dst_zero_point_[0];
  if (problem.rounding == Rounding::stochastic && is_float(type))
    y = rounded_stochastically(type, y, offset);
  assay::store(type, result_, offset, narrowed(type, y));
}

}  // namespace assay::faulty
