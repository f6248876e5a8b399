// Problems that differ in one key. Run one after the other, they find what a backend keeps of an
// earlier problem and takes for this one's: a cache whose key is too short.
#pragma once

#include <cstdint>
#include <optional>

#include "harness/suites/ranges.h"

namespace assay {

// Changes no key that has a range. Nothing, where a few tries give no valid problem.
std::optional<Problem> draw_sibling(const Problem& problem, const Ranges& ranges,
                                    std::uint64_t seed, Index number);

}  // namespace assay
