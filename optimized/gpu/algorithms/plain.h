// Recognises the epilogues and the layouts that the tile kernel finishes a chunk at a time.
#pragma once

#include <optional>

#include "optimized/gpu/algorithms/program.h"

namespace assay::optimized::gpu {

// Of a launch that has its sources and its output.
std::optional<PlainEpilogue> plain_epilogue_of(const Product& product, const Job& job);

// Whether the part's outputs, and the operands of that epilogue, lie as it needs.
bool is_laid_out_plainly(const Part& part, const Nest& nest, const Product& product,
                         const PlainEpilogue& plain);

}  // namespace assay::optimized::gpu
