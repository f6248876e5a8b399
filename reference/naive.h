// The naive references: the textbook's loops for each operator, in f64, rounded once when stored.
// They are written to be checked by eye. The judge is the faster code in bounds/, which a test
// holds to these.
#pragma once

#include "problems/ops/problem.h"

namespace assay::reference {

// Computes a valid problem's outputs. `tensors` has an address for each of signature(problem).
void compute(const Problem& problem, void* const* tensors);

}  // namespace assay::reference
