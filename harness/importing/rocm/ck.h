// What ckProfiler's convolutions and matrix products share.
#pragma once

#include <string_view>

#include "harness/importing/collection.h"
#include "harness/importing/text/command_line.h"

namespace assay::importing {

// What one code of an operation's first argument stands for.
struct CkTypes {
  std::string_view dtype, compute = "none";
  std::string_view operands = {};  // Of the post-ops, where that is not the result's type.
};

// `words` starts with the operation. Returns false for one that is not read.
bool add_ck_gemm(Words words, const Location& location, Collection& collection);

}  // namespace assay::importing
