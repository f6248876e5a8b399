// What has changed over a series of runs, and still stands at its end.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/comparing/changes.h"

namespace assay {

// Points into the runs.
struct History {
  Changes changes;
  std::map<const Record*, std::string> against;  // For each verdict's record: "run 2".

  // For each run that met no like one, though an earlier run has some of its problems: why.
  std::vector<std::string> uncompared;
};

// Each case's latest comparison: with the baseline that was timed beside it, or else with earlier
// runs under the same conditions. A verdict is held against the last run in which it had not
// regressed, and a time as TimeHistory says. So a regression stands until a later run mends it,
// whatever else is run. The runs come oldest first.
History history_of(const std::vector<Run>& runs);

}  // namespace assay
