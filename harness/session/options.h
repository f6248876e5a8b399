// What every kind of run is asked to do. The calls that take it are in check.h, sweep.h, bench.h
// and tune.h. They print nothing, and throw InputError for bad input and Unavailable for a backend
// or an ISA that is not to be had, both before any file is written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/running/runner.h"
#include "harness/suites/suite.h"

namespace assay {

struct Shard {
  int number = 1, count = 1;  // From 1.
};

// What was not given is empty, since a default may come out otherwise on another machine.
struct RunOptions {
  Selection selection;
  Shard shard;
  std::optional<Index> case_number;  // From 1, among this shard's cases.
  std::vector<std::string> backends, peers, isas;
  std::vector<int> threads;
  std::optional<int> jobs;
  std::string schedule, out;
  std::vector<Predecessor> after;  // What a fresh worker runs before each case.
  RunSettings settings;
  bool resume = false;
  bool fail_fast = false;  // Stop after the first case that fails.
  double min_checked = 0;  // A backend that checks less than this share of its cases fails.
};

// Options that find the plug-ins and the suites of the program `assay` at that path.
RunOptions options_for(const std::string& program);

// Throws InputError where `out` names this file.
void refuse_to_overwrite(const RunOptions& options, const std::string& input);

}  // namespace assay
