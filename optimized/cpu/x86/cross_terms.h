// Winograd's inner product of 1968 trades half of the multiplies for additions:
//   a0 * b0 + a1 * b1 = (a0 + b1) * (a1 + b0) - a0 * a1 - b0 * b1
// It is exact on integers, and pays because more ports can add than can multiply. The last two
// terms each belong to one operand, so packing sums them once for each segment and stores the sum
// just past it, where the kernel's pointers stand when its loop ends.
//
// Here a0, a1, b0 and b1 are each a lane of two s16, and `steps` of them, an even number, make a
// segment.
#pragma once

#include "optimized/cpu/target/recipe.h"

namespace assay::optimized {

extern const Variant kCrossTerms;

}  // namespace assay::optimized
