// One call of rocBLAS or hipBLASLt. Their bench programs' flags and their YAML keys have the same
// names, give or take an alias.
#pragma once

#include <optional>

#include "harness/importing/draft.h"
#include "harness/importing/text/command_line.h"

namespace assay::importing {

enum class BlasSource { rocblas_bench, hipblaslt_bench, log, test_file };

extern const FlagList kBlasFlags;

// Nothing for a function that is no matrix product. Throws Unsupported and Malformed.
std::optional<Draft> blas_draft(const Arguments& arguments, BlasSource source);

}  // namespace assay::importing
