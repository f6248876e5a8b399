// Checks each selected problem, then times the backends against each other.
#pragma once

#include <string>
#include <vector>

#include "harness/session/recorder.h"
#include "harness/timing/rounds.h"
#include "reports/comparing/changes.h"

namespace assay {

struct BenchOptions {
  RoundSettings rounds;
  std::vector<std::string> types;  // Each problem is timed in each of these, in the same rounds.
  std::string baseline;            // An older build. compare_with_baseline judges the records.
  Tolerance tolerance;
  bool tunes_peers = false;  // Each peer runs each problem with the fastest of its schedules.
};

struct BenchResult {
  RunSummary summary;
  std::vector<Record> records;
  std::vector<Peak> peaks;
};

BenchResult run_bench(RunOptions run, const BenchOptions& options, Observer& observer);

}  // namespace assay
