// Copies elements that no kernel can read where they lie into a short dense line.
#pragma once

#include <cstddef>

#include "optimized/lowering/operand.h"

namespace assay::optimized {

// `count` elements, `stride` apart from element `first` on, in their own type.
void copy_elements(DataType type, const std::byte* data, Index first, Index stride, Index count,
                   std::byte* target);

// The operand's elements at `count` packed coordinates, `stride` apart from `first` on.
void gather(const Operand& operand, void* const* tensors, Index first, Index stride, Index count,
            std::byte* target);

}  // namespace assay::optimized
