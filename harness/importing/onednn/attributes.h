// oneDNN's primitive attributes, as benchdnn's options and the logs of every release spell them.
#pragma once

#include <optional>
#include <string_view>

#include "harness/importing/draft.h"
#include "problems/ops/problem.h"

namespace assay::importing {

// Bit i of a mask says that a tensor varies along axis i of the result, or of the weights.
struct MaskMeanings {
  Dims result;
  std::size_t channel_axis = 1;
  Index weights_channel_mask = 1;
};

// Nothing where a tensor with this mask is not one value, one for each channel, or full.
std::optional<Broadcast> broadcast_of(Index mask, const MaskMeanings& meanings);

// `key` is as in --attr-KEY; the value is in lower case. The draft has its types and bias already.
// Throws Unsupported and Malformed.
void set_attribute(Draft& draft, std::string_view key, std::string_view value,
                   const MaskMeanings& meanings);

}  // namespace assay::importing
