// Random problems, aimed at the edges where kernels go wrong. docs/sweeps.md says what is drawn.
#pragma once

#include <cstdint>

#include "harness/suites/ranges.h"
#include "problems/ops/problem.h"

namespace rc {
template <class T>
class Gen;
}

namespace assay {

// For rapidcheck properties: *problems(). Shrinks by simpler_problems (shrinking.h).
rc::Gen<Problem> problems(Ranges ranges = {});

struct GeneratedCase {
  Problem problem;
  int threads = 1;
  std::uint64_t dice = 0;  // For choices that only a backend can offer, such as a schedule.
};

// Depends on nothing but its arguments, so any case of a sweep can be drawn alone. Throws
// InputError where the ranges leave no valid problem.
GeneratedCase generate_case(const Ranges& ranges, std::uint64_t seed, Index number);

// Likewise, but where the ranges name no tier, three numbers in ten get a stretched, wide or big
// one.
GeneratedCase sweep_case(const Ranges& ranges, std::uint64_t seed, Index number);

}  // namespace assay
