// The two tensors that are multiplied, and what must be done to their elements first.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "optimized/lowering/operand.h"

namespace assay::optimized {

// From a stored element to a term of the products: pre_ops(stored - zero point) * scale.
struct Dequantisation {
  DataType stored = DataType::f32;
  std::optional<Operand> zero_point, scale;  // Gathered.
  std::vector<PostOp> pre_ops;
  bool needs_32_bits = false;  // Otherwise an integer term fits in 10.
};

struct Factor {
  std::optional<std::size_t> tensor;  // Its index in the signature. Without one, it is all ones.
  DataType type = DataType::f32;      // Of its elements, after any dequantisation.

  // An s32 within the range of `type`: one in all, or for the weights one for each channel. Any
  // other zero point is part of the dequantisation.
  std::optional<Operand> zero_point;

  bool constant = false;                 // With all that its terms depend on.
  std::optional<DataType> may_round_to;  // By `compute`.
  std::optional<Dequantisation> dequantisation;

  DataType stored_type() const { return dequantisation ? dequantisation->stored : type; }
};

// Whether the products are integers, to be added exactly.
bool has_integer_sum(const Problem& problem, const Signature& tensors);

struct LoweredFactor {
  Factor factor;  // Without its own zero point, which is addressed with the output's operands.
  Dims sides;     // The stride of its packed coordinates along each of its axes.
  std::vector<SideTensor> left;  // Its side tensors that are not dequantised, on the output's axes.
};

// `index` is kFirstFactor or kSecondFactor.
LoweredFactor lower_factor(const Problem& problem, const Signature& tensors, std::size_t index);

SideTensor side_tensor_at(const Signature& tensors, std::size_t index);

// With row_groups, the first axis counts them, though it does not move through src or dst.
Dims shape_with_groups(const Problem& problem, const View& view);

// The factor's first element, given the tensors in the signature's order.
const std::byte* data_of(const Factor& factor, void* const* tensors);

}  // namespace assay::optimized
