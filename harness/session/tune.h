// Finds each selected problem's fastest schedule, checks it, and stores it in a tuning database.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/running/tuner.h"
#include "harness/session/recorder.h"
#include "optimized/tuning/database.h"

namespace assay {

struct TunedCase {
  Case subject;
  Search search;
};

struct TuneResult {
  RunSummary summary;
  std::vector<TunedCase> tuned;  // One for each distinct problem and target, the heaviest first.
  Index stored = 0;
  Index untuned = 0;  // The time ran out before these.
};

// Writes to the database that the settings name. `seconds` is for the whole search.
TuneResult run_tune(const RunOptions& options, std::optional<double> seconds, Observer& observer);

// An hour's search must not end in finding that it cannot be saved. Throws InputError or
// TuningError.
void validate_database(const std::string& path);

// Merges what a run found into the file. By now an error is a failed run, and no longer bad input.
void store_in_database(const TuningDatabase& found, const std::string& path);

// Returns how many schedules the database at `path` then holds.
Index merge_databases(const std::vector<std::string>& others, const std::string& path);

}  // namespace assay
