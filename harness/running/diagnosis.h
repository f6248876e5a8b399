// Finds out more about a failure, by checking its case again under other conditions.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/running/runner.h"

namespace assay {

// For a case that passes in a fresh worker and failed after `history`: as few of those problems as
// make it fail again, or nothing if not even all of them do.
std::optional<std::vector<Predecessor>> find_culprits(
    std::vector<Predecessor> history,
    const std::function<bool(const std::vector<Predecessor>&)>& fails_after);

// The contracts under which the failure would pass, each as a map: every single key that is enough,
// or else one set of keys. `passes` checks the case again with those keys added.
std::vector<Value> find_excuses(const Problem& problem, const Record& failure,
                                const std::function<bool(const Value&)>& passes);

}  // namespace assay
