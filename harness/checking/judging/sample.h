// Which elements of a large result are compared with the reference.
#pragma once

#include <cstdint>
#include <vector>

#include "problems/tensor/index.h"

namespace assay::checking {

// At most `count` distinct positions, in order; all of them where there are no more than that.
// Otherwise corners come first, then borders and block ends, and the other half is uniform.
std::vector<Index> sample_positions(const Dims& shape, Index count, std::uint64_t key);

// Merges two ordered lists and keeps the least `limit`, so that the suspects which several threads
// gather do not depend on their timing.
void keep_least(std::vector<Index>& kept, const std::vector<Index>& more, std::size_t limit);

}  // namespace assay::checking
