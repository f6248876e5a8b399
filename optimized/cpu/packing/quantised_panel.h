// Packs quantised weights without widening them, for a kernel that dequantises as it loads.
#pragma once

#include "optimized/cpu/tiling/nest.h"

namespace assay::optimized {

// One panel, of `columns` columns and `depth` steps from `first` on.
void pack_quantised(const Nest& nest, const QuantisedPanel& panel, Offsets first, Index columns,
                    Index depth, void* const* tensors, std::byte* target);

}  // namespace assay::optimized
