// Scans of a whole result for elements that the reference should have a look at. A suspect is never
// a verdict, so a mistake here costs time and cannot raise a false alarm.
#pragma once

#include <cstddef>
#include <vector>

#include "harness/checking/guards/tensor_buffer.h"
#include "harness/checking/judging/answers.h"

namespace assay::checking {

// Both give the first `limit` positions, in order.

// Those that hold NaN, or a poison too wide to be a result by chance. An 8-bit integer that was
// never written shows when the call is repeated.
std::vector<Index> find_nan_and_poison(const TensorBuffer& output, std::size_t limit);

// Those outside the interval of their twin in the core.
std::vector<Index> find_unlike_twin(const TensorBuffer& output, const Folds& folds,
                                    const Answer& core, std::size_t limit);

}  // namespace assay::checking
