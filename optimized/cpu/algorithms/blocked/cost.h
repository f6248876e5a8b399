// What a blocking costs, by a model of a core and its caches. It ranks schedules; `assay tune`
// measures them.
#pragma once

#include <span>

#include "optimized/cpu/algorithms/blocked/events.h"

namespace assay::optimized {

// The tile fits the registers, and the copies of blocks are of a sane size.
bool is_feasible(const Nest& nest, const Blocking& blocking);

// For the slowest thread. Its cycles are infinite where the blocking is not to be used.
Cost blocking_cost(std::span<const Nest> nests, const Epilogue& epilogue, const Blocking& blocking,
                   const Machine& machine);

}  // namespace assay::optimized
