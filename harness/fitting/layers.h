// Layers to fit the cost model on: like those of networks, and of every algorithm. None is a
// benchmark's, since no image is square and every matrix is an odd multiple of 16 columns wide.
#pragma once

#include <random>

#include "optimized/cpu/machine/machine.h"
#include "problems/ops/problem.h"

namespace assay::fitting {

using Random = std::mt19937_64;

// It takes that machine from microseconds to a few milliseconds.
Problem draw_layer(Random& random, const optimized::Machine& machine);

}  // namespace assay::fitting
