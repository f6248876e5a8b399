#include "optimized/lowering/factor.h"

#include <algorithm>
#include <string>
#include <utility>

namespace assay::optimized {
namespace {

// For a side tensor that is the same in all the terms of a sum. Only `fwd` has any.
SideTensor on_output_axes(const Problem& problem, const Signature& tensors, std::size_t index) {
  using Pairs = std::vector<std::pair<std::size_t, std::size_t>>;  // The factor's, the output's.
  const BlockMap& map = *tensors[index].beside;
  const bool of_src = map.parent == kFirstFactor;
  const Pairs shared = problem.op == Op::ip ? Pairs{{0, of_src ? 0 : 1}}
                       : of_src             ? Pairs{{0, 0}, {1, 1}}
                       : problem.op == Op::gemm
                           ? Pairs{{0, 0}, {2, 2}}
                           : Pairs{{0, 1}, {problem.op == Op::deconv ? 2 : 1, 2}};
  const std::size_t rank = tensors[kResult].view.shape.size();
  SideTensor side{index, tensors[index].type, Dims(rank, 1), Dims(rank, 0)};
  for (const auto& [from, to] : shared) {
    side.blocks[to] = map.blocks[from];
    side.strides[to] = map.strides[from];
  }
  return side;
}

// A number is checked to be within its tensor's range, and the short forms promise to be.
bool is_within_range(const Quantity& zero_point, TensorRole role, DataType type) {
  using enum Quantity::Kind;
  if (zero_point.kind == number) return true;
  return !zero_point.type && bits_of(type) == 8 &&
         (zero_point.kind == tensor || (zero_point.kind == channel && role == TensorRole::wei));
}

// The narrowest that holds every integer term.
DataType integer_term_type(const Dequantisation& dequantisation) {
  if (!dequantisation.zero_point)
    return lowest(dequantisation.stored) < 0 ? DataType::s8 : DataType::u8;
  const bool nibbles =
      bits_of(dequantisation.stored) == 4 && bits_of(dequantisation.zero_point->type) == 4;
  return nibbles ? DataType::s8 : DataType::s32;
}

}  // namespace

bool has_integer_sum(const Problem& problem, const Signature& tensors) {
  const auto scales_terms = [&](const TensorSpec& tensor) {
    return tensor.kind == TensorKind::scale && varies_within_sum(problem, tensor);
  };
  return !is_float(tensors[kFirstFactor].type) &&
         std::none_of(tensors.begin(), tensors.end(), scales_terms);
}

SideTensor side_tensor_at(const Signature& tensors, std::size_t index) {
  const TensorSpec& tensor = tensors[index];
  return {index, tensor.type, tensor.beside->blocks, tensor.beside->strides};
}

Dims shape_with_groups(const Problem& problem, const View& view) {
  Dims shape = view.shape;
  if (!problem.row_groups.empty()) shape[0] = std::ssize(problem.row_groups);
  return shape;
}

LoweredFactor lower_factor(const Problem& problem, const Signature& tensors, std::size_t index) {
  const TensorSpec& tensor = tensors[index];
  const TensorRole role = roles_in(problem.direction)[index];
  const auto scale = find_tensor(tensors, tensor.name + "_scale");
  const auto zero_point = find_tensor(tensors, tensor.name + "_zero_point");
  const bool integer_sum = has_integer_sum(problem, tensors);
  const bool in_range =
      !zero_point || is_within_range(problem.zero_points[role], role, tensor.type);
  const bool scales_terms = scale && varies_within_sum(problem, tensors[*scale]);
  const bool dequantised = bits_of(tensor.type) == 4 || !problem.pre_ops[role].empty() ||
                           scales_terms || !in_range || (!integer_sum && !is_float(tensor.type));

  LoweredFactor lowered{{.tensor = index, .type = tensor.type, .constant = tensor.constant}};
  Factor& factor = lowered.factor;
  if (problem.compute)
    factor.may_round_to = index == kFirstFactor ? problem.compute->src : problem.compute->wei;

  // `compute` rounds a dequantised factor with its scale on.
  const bool takes_scale = scales_terms || (scale && dequantised && problem.compute);
  std::vector<SideTensor> taken;
  for (const auto& [side, takes] :
       {std::pair(zero_point, dequantised), std::pair(scale, takes_scale)}) {
    if (!side) continue;
    takes ? taken.push_back(side_tensor_at(tensors, *side))
          : lowered.left.push_back(on_output_axes(problem, tensors, *side));
    if (takes || side == zero_point) factor.constant &= tensors[*side].constant;
  }
  const PackedCoordinates packed(shape_with_groups(problem, tensor.view), taken);
  for (std::size_t axis = 0; axis < tensor.view.shape.size(); ++axis)
    lowered.sides.push_back(packed.stride(axis));
  if (!dequantised) return lowered;

  Dequantisation how{.stored = tensor.type, .pre_ops = problem.pre_ops[role]};
  if (zero_point) how.zero_point = packed.operand(taken.front());
  if (takes_scale) how.scale = packed.operand(taken.back());
  how.needs_32_bits = !in_range && how.zero_point->type == DataType::s32;
  factor.type = integer_sum ? integer_term_type(how) : DataType::f32;
  factor.dequantisation = std::move(how);
  return lowered;
}

const std::byte* data_of(const Factor& factor, void* const* tensors) {
  static constexpr float kOne = 1;
  return static_cast<const std::byte*>(factor.tensor ? tensors[*factor.tensor]
                                                     : static_cast<const void*>(&kOne));
}

}  // namespace assay::optimized
