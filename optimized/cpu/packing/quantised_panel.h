// Packs quantised weights without widening them, for a kernel that dequantises as it loads.
#pragma once

#include <string>

#include "optimized/cpu/tiling/nest.h"

namespace assay::optimized {

// One panel, of `columns` columns and `depth` steps from `first` on.
void pack_quantised(const Nest& nest, const QuantisedPanel& panel, Offsets first, Index columns,
                    Index depth, void* const* tensors, std::byte* target);

std::string to_string(const QuantisedPanel& panel);

// The row of A at `first`, for a NibbleKernel. Its chunks' sums are multiplied by `factor`.
void copy_chunks(const Nest& nest, Offsets first, int factor, void* const* tensors,
                 NibbleSpec::Chunk* chunks);

}  // namespace assay::optimized
