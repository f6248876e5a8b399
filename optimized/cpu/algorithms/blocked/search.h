// Finds the cheapest blocking by the model, and its neighbours as candidates for tuning.
#pragma once

#include <utility>
#include <vector>

#include "optimized/cpu/model/cost.h"
#include "optimized/cpu/tiling/tiling.h"

namespace assay::optimized {

// With their cycles. Empty where the pattern cannot run the stage.
std::vector<std::pair<Blocking, double>> search_blockings(const Stage& stage,
                                                          const Machine& machine, Pattern pattern);

// The cost that the search gives a blocking which the stage can run.
Cost searched_cost(const Stage& stage, const Machine& machine, Pattern pattern,
                   const Blocking& blocking);

}  // namespace assay::optimized
