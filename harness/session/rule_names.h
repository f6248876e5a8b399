// A rule that demands support does nothing if its backend or its ISA is misspelt, and the run would
// pass without it.
#pragma once

#include "harness/session/lineup.h"

namespace assay {

// Throws InputError for an ISA that does not exist, and for a likely slip for one of the run's
// backends. Any other unknown name may be a plug-in that is not in this run, and gets a note.
void check_rule_names(const Expectations& expectations, const RunOptions& options, Lineup& lineup);

// The same for each suite of some cases, or of a sweep's spaces.
template <class Items>
void check_rule_names_of(const Items& items, const RunOptions& options, Lineup& lineup) {
  const Expectations* last = nullptr;
  for (const auto& item : items) {
    if (!item.expectations || item.expectations.get() == last) continue;
    last = item.expectations.get();
    check_rule_names(*last, options, lineup);
  }
}

}  // namespace assay
