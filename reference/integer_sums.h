// Where a problem's scales and zero points act: on each term of a sum, or on the finished sum.
#pragma once

#include "problems/ops/signature.h"

namespace assay::reference {

// Whether the factors are more than plain floats, or 8-bit integers with short forms of the usual
// types. A kernel may then dequantise each element before it multiplies.
bool dequantises_terms(const Problem& problem);

// Whether the sum of products is an s32, which wraps, and is scaled afterwards.
bool sums_integers(const Problem& problem);

double wrapped_to_s32(double sum);

}  // namespace assay::reference
