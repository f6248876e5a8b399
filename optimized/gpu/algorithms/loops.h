// Decides how the tile kernel fetches each factor of a part, and so which of its loops runs.
#pragma once

#include <optional>

#include "optimized/gpu/algorithms/program.h"
#include "optimized/gpu/algorithms/recipe.h"

namespace assay::optimized::gpu {

// Whether that side of the nest lies in whole chunks along its depth.
bool is_in_chunks(const Nest& nest, int side, const Input& input, const Recipe& recipe);

// From each index to the next, if that is always the same.
std::optional<Index> even_stride(const MultiIndex& indices, int side);

// Lanes follow whichever of the lines and the depth is closer in memory.
Fetch way_to_gather(const MultiIndex& lines, const MultiIndex& depth, int side);

// Sets `fetch`, `loop` and `walk` in a part that has its indices.
void choose_loop(Part& part, const Nest& nest, const Product& product, const Recipe& recipe,
                 int tile);

}  // namespace assay::optimized::gpu
