// oneDNN's primitive attributes, as benchdnn's options and the logs of every release spell them.
#pragma once

#include <map>
#include <string>

#include "harness/importing/draft.h"
#include "harness/importing/side_tensors.h"
#include "problems/ops/problem.h"

namespace assay::importing {

// Bit i of a mask says that a side tensor varies along axis i of its main tensor.
struct MaskMeanings {
  ByRole<MainTensor> tensors;
  TensorRole result = TensorRole::dst;
  bool is_matmul = false, has_row_groups = false;
};

// A bias, or a post-op's operand. Throws Unsupported.
Value operand_of(Draft& draft, const std::string& type, Index mask, const MaskMeanings& meanings);

// The keys are as in --attr-KEY, and the values in lower case. The draft has its types and bias
// already. Throws Unsupported and Malformed.
void set_attributes(Draft& draft, const std::map<std::string, std::string>& attributes,
                    const MaskMeanings& meanings);

}  // namespace assay::importing
