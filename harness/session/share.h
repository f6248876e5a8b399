// The cases that a run's options select, and this shard's part of them.
#pragma once

#include <string>
#include <vector>

#include "harness/session/options.h"

namespace assay {

// "suite/name", or whichever of the two there is.
std::string label_of(const std::string& suite, const std::string& name);

// In order. Every shard works out the same division, balanced by cost.
std::vector<std::size_t> shard_indices(const std::vector<Case>& cases, const Shard& shard);

struct Share {
  std::vector<Case> cases;
  std::vector<std::size_t> indices;  // Of each, among the cases of all shards.
  std::string selection;             // A digest of all of those, and of the options.
};

// This shard's cases. Throws InputError, also where neither a suite nor a problem was given.
Share select_share(const RunOptions& options);
std::vector<Case> select_cases(const RunOptions& options);

}  // namespace assay
