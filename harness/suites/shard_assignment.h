// Shares cases among shards by cost. Every shard works out the same division for itself.
#pragma once

#include <limits>
#include <vector>

#include "problems/ops/problem.h"

namespace assay {

// In multiply-adds, with a fixed part for what any case costs.
double checking_cost(const Problem& problem);

// The places, in order, that go to one of the shards (from 0). The costliest is assigned first,
// each to the shard that has least so far and holds fewer than `most`.
std::vector<std::size_t> assign_to_shard(const std::vector<double>& costs, Index shard,
                                         Index shards,
                                         Index most = std::numeric_limits<Index>::max());

}  // namespace assay
