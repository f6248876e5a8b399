// Everything about a problem but its geometry.
#include "harness/generating/drawing.h"
#include "problems/ops/defaults.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"

namespace assay::drawing {
namespace {

using enum DataType;
using Kind = Quantity::Kind;

DataType f8_type() { return one_of({f8_e4m3, f8_e5m2, f8_e4m3_fnuz, f8_e5m2_fnuz}); }
DataType float_type() { return percent(25) ? f8_type() : one_of({f32, f32, bf16, f16}); }
DataType any_type() { return percent(50) ? float_type() : one_of({s8, u8, s32}); }

ByRole<DataType> integer_types(Op op) {
  ByRole<DataType> types{percent(62) ? u8 : s8, percent(75) ? s8 : u8, one_of({u8, s8})};
  if (op != Op::qlinearconv && percent(60))
    types.dst = percent(70) ? one_of({s32, f32}) : any_type();
  return types;
}

ByRole<DataType> float_types(bool is_forward) {
  const Index kind = between(1, 100);
  const DataType half = percent(60) ? bf16 : f16;
  ByRole<DataType> types{f32, f32, f32};
  if (kind <= 32) {
    types = {half, half, percent(70) ? half : f32};
  } else if (kind <= 48) {
    const DataType first = f8_type();
    types = {first, percent(60) ? first : f8_type(),
             percent(35) ? first : one_of({f32, bf16, f16})};
  } else if (kind <= 55) {
    types.wei = half;
  } else if (kind <= 62) {
    types = {float_type(), float_type(), float_type()};
  }
  if (percent(18)) types.dst = is_forward ? any_type() : float_type();
  return types;
}

ByRole<DataType> draw_types(const Pins& pins, const Problem& problem, bool is_plain) {
  if (const Value* preset = pins.find("preset"); preset != nullptr && !pins.find("dtype")) {
    return parse_problem(parse_flow("{op: ip, ic: 1, oc: 1}").set("preset", *preset)).types;
  }
  if (const Value* pinned = pins.find("dtype")) {
    const std::vector<std::string> parts = split(pinned->text, ':');
    const auto part = [&](std::size_t i) {
      return read_type("dtype", Value::of_text(parts[i % parts.size()]));
    };
    return {part(0), part(1), part(2)};
  }
  if (is_plain) return problem.types;
  const bool is_forward = problem.direction == Direction::fwd;
  const bool integers = problem.op == Op::qlinearconv || (is_forward && percent(36));
  return integers ? integer_types(problem.op) : float_types(is_forward);
}

PostOp draw_sum(DataType result) {
  PostOp sum{PostOpKind::sum, one_of({1.0F, 1.0F, 0.5F, 2.0F, -1.0F, 0.3F})};
  if (percent(15)) {
    const DataType other = kStoredTypes[between(0, std::ssize(kStoredTypes) - 1)];
    if (size_of(other) == size_of(result) && other != result) sum.sum_type = other;
    if (result == u8 || result == s8) sum.sum_type = result == u8 ? s8 : u8;
  }
  return sum;
}

PostOpKind usual_step() {
  std::vector<PostOpKind> kinds;
  for (const PostOpTraits& row : kPostOps) {
    if (!row.is_extension) kinds.push_back(row.kind);
  }
  return kinds[between(0, std::ssize(kinds) - 1)];
}

PostOp draw_post_op(DataType result) {
  using enum PostOpKind;
  if (percent(24)) return draw_sum(result);
  PostOp step{percent(18) ? relu : usual_step()};
  if (step.kind == sum) return draw_sum(result);
  if (step.kind == leaky_relu || step.kind == elu)
    step.a = one_of({0.125F, 0.1F, 1.0F, 2.0F, -0.5F});
  if (step.kind == clip) {
    step.a = one_of({0.0F, 0.0F, -1.0F, -2.5F, -100.0F});
    step.b = one_of({6.0F, 6.0F, 1.0F, 0.3F, 100.0F});
  }
  if (step.kind == linear) {
    step.a = one_of({2.0F, 0.5F, -1.0F, 1.7F});
    step.b = one_of({0.0F, 1.0F, -3.0F, 0.1F});
  }
  if (is_binary(step.kind)) {
    step.broadcast = one_of({Broadcast::scalar, Broadcast::channel, Broadcast::full});
  }
  return step;
}

Quantity draw_scale(bool may_be_per_channel) {
  if (may_be_per_channel && percent(55)) return {Kind::channel};
  if (percent(70)) return {Kind::tensor};
  return {Kind::number, one_of({0.5F, 0.25F, 2.0F, 0.05F, 3.0F})};
}

Quantity draw_zero_point(DataType type, bool may_be_per_channel) {
  if (bits_of(type) == 4) return {Kind::tensor};
  if (may_be_per_channel && percent(50)) return {Kind::channel};
  if (percent(65)) return {Kind::tensor};
  if (type != u8 && type != s8) return {Kind::number, one_of({1.0, -3.0, 16.0})};
  return {Kind::number, one_of({lowest(type), highest(type), lowest(type) + 128, 1.0, 42.0})};
}

void draw_quantisation(Problem& problem) {
  const ByRole<DataType>& types = problem.types;
  const bool integers = !is_float(types.src);
  if (percent(integers ? 72 : size_of(types.src) == 1 ? 50 : 12)) {
    if (percent(75)) problem.scales.src = draw_scale(false);
    if (percent(85)) problem.scales.wei = draw_scale(true);
    if (percent(65)) problem.scales.dst = draw_scale(false);
  }
  if (integers && percent(60)) {
    if (percent(80)) problem.zero_points.src = draw_zero_point(types.src, false);
    if (percent(50)) problem.zero_points.wei = draw_zero_point(types.wei, true);
  }
  if (percent(is_float(types.dst) ? 5 : 40)) {
    problem.zero_points.dst = draw_zero_point(types.dst, false);
  }
}

void draw_permissions(Problem& problem, DataType result) {
  if (is_float(problem.types.src) && percent(8)) {
    const DataType first = percent(70) ? one_of({tf32, bf16, bf16, f16}) : f8_type();
    problem.compute = {first, percent(80) ? first : one_of({bf16, f8_type()})};
  }
  if (is_float(result) && result != f32 && percent(12)) problem.rounding = Rounding::stochastic;
  problem.deterministic = !percent(6);
  if (percent(25)) problem.constant_weights = !problem.constant_weights;
}

// Inexact transforms are for windows, and mostly for 3x3 ones at stride 1.
Index fast_math_chance(const Problem& problem) {
  const auto* conv = std::get_if<Convolution>(&problem.geometry);
  if (conv == nullptr || conv->axes.empty() || !is_float(problem.types.src)) return 2;
  return conv->axes.back().kernel == 3 && conv->axes.back().stride == 1 ? 55 : 4;
}

}  // namespace

void draw_arithmetic(const Pins& pins, Problem& problem) {
  // Every library takes plain f32, and has its most elaborate paths there. Attributes drawn one
  // by one would leave hardly a problem without any.
  const bool is_plain = percent(problem.op == Op::qlinearconv ? 10 : 30);
  const Direction direction = problem.direction;
  problem.types = draw_types(pins, problem, is_plain);
  // The bare s32 sum of bytes is as common: it is the integer GEMM of a BLAS.
  const bool is_free = pins.find("dtype") == nullptr && pins.find("preset") == nullptr;
  if (is_free && problem.op != Op::qlinearconv && !is_float(problem.types.src) && percent(25)) {
    problem.types.dst = s32;
    return;
  }
  if (direction != Direction::bwd_data && percent(is_plain ? 25 : 50)) {
    problem.bias = default_bias(problem.op);
  }
  if (percent(fast_math_chance(problem))) problem.math = Math::fast;
  // The other types have paths of their own for a bare result, too.
  if (is_plain || percent(16)) return;

  const DataType result = direction == Direction::fwd        ? problem.types.dst
                          : direction == Direction::bwd_data ? problem.types.src
                                                             : problem.types.wei;
  if (problem.op != Op::qlinearconv) {
    if (problem.bias && percent(25)) {
      problem.bias = direction == Direction::fwd ? any_type() : float_type();
    }
    if (direction != Direction::bwd_weights && percent(50)) {
      problem.post_ops.resize(weighted<std::size_t>({{42, 1}, {30, 2}, {18, 3}, {10, 5}}));
      for (PostOp& step : problem.post_ops) step = draw_post_op(result);
    }
  }
  if (direction == Direction::fwd) draw_quantisation(problem);
  draw_permissions(problem, result);
}

}  // namespace assay::drawing
