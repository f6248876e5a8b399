// The Hopper kernel's launch: each factor as a map for the tensor memory accelerator.
#pragma once

#include "optimized/gpu/algorithms/program.h"
#include "optimized/gpu/algorithms/recipe.h"

namespace assay::optimized::gpu {

// The tile kernel with this tile stands in where a call's factors are not aligned to 16 bytes.
inline constexpr int kStandInTile = 2;

// Throws ScheduleError where the kernel cannot run the product as it stands.
void add_warpgroups(Program& program, const Product& product, const Recipe& recipe, int columns);

}  // namespace assay::optimized::gpu
