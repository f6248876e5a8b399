// Scales, zero points, biases and operands: how they are written, and where they lie.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "problems/ops/signature.h"
#include "problems/ops/value.h"

namespace assay {

// Any side tensor, whichever member of the problem it comes from.
struct SideForm {
  DataType type = DataType::f32;
  Broadcast per = Broadcast::scalar;
  BlockSizes blocks{};
};

SideForm side_form(const Quantity& quantity, DataType usual);
SideForm side_form(const PostOp& post_op);
SideForm bias_form(const Problem& problem);

// For each axis of the tensor in a data file, its name in `per`. A kernel's axes have none.
std::vector<std::string_view> axis_names(const Problem& problem, TensorRole role);

// What a form in any spelling comes to.
BlockSizes block_sizes(const Problem& problem, TensorRole role, const SideForm& form);

// A word, or {dtype: ..., per: ...}, where `usual` supplies what is left out. The problem's
// geometry must have been read. Throws ProblemError for `key`.
SideForm read_side(std::string_view key, const Value& value, const Problem& problem,
                   TensorRole role, SideForm usual, TypeUse use);

// `one_value` is the word for Broadcast::scalar.
Value side_value(const SideForm& form, const Problem& problem, TensorRole role, DataType usual,
                 std::string_view one_value);

// Its type, shapes and BlockMap. Throws ProblemError for `key` where the blocks cannot be.
TensorSpec side_tensor(std::string_view key, const Problem& problem, const Signature& main,
                       TensorRole role, const SideForm& form);

}  // namespace assay
