// Other tools' scales, zero points, biases and operands, in a problem's words.
#pragma once

#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/importing/draft.h"

namespace assay::importing {

// A main tensor as the other tool has it. Neighbouring axes may be one axis of the problem, as a
// matmul's batch axes are.
struct MainTensor {
  Dims shape;
  std::vector<std::string_view> axes;  // As in `per`; "" for one that no side tensor may follow.
  std::string_view channel;            // The axis that the word `channel` means, or "".
};

// With the axes `batch`, `rows` and `columns`, where the shape has them.
MainTensor matrices(const Dims& shape, std::string_view rows, std::string_view columns);

// Block sizes, one for each axis of `main`, where 0 is one value for the whole axis; as `tensor`,
// `channel` or a map. Throws Unsupported.
Value per_of(Draft& draft, const MainTensor& main, const Dims& blocks);

// The same for a bias or an operand, which may also be `full`. Axes of extent 1 count for nothing.
Value operand_per(Draft& draft, const MainTensor& result, Dims blocks);

Value per_of(std::initializer_list<std::pair<std::string_view, Index>> blocks);

// An empty type is the default one. Throws Unsupported.
Value side_tensor(std::string_view type, Value per);

// The same side tensor, with values of its own for each batch or group of a gemm.
Value for_each_batch(const Value& side);

inline constexpr const char* kExpandedSide =
    "a scale, bias or operand that repeats along an outer batch axis gets values for each batch";

}  // namespace assay::importing
