// Steps from a problem towards a minimal one. Each edits the problem's fields and validates again,
// so nothing here knows one operator from another but by its keys.
#pragma once

#include <vector>

#include "problems/ops/problem.h"

namespace assay {

// Valid and distinct, the boldest steps first. Taking steps for ever is not possible.
std::vector<Problem> simpler_problems(const Problem& problem);

// Whether `large` has every key that `small` needs, and no size that is smaller.
bool contains(const Problem& large, const Problem& small);

}  // namespace assay
