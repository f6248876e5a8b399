// A sweep is a numbered row of trials. Each depends on the seed and its number alone, so jobs and
// shards may run them in any order.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/running/runner.h"
#include "harness/suites/ranges.h"

namespace assay {

struct SweepPlan {
  std::vector<SweepSpace> spaces = {{}};  // They take turns.
  std::vector<Target> targets;            // Each case runs on all of them.
  bool draws_threads = true;              // In place of the targets' own counts.
};

struct Trial {
  Case subject;
  Target target;
  Record record;
};

// One trial for each target. Where a backend lists schedules, most trials force one.
std::vector<Trial> run_trials(const SweepPlan& plan, Index number, Runner& runner,
                              Rule rule = Rule::assay);

// The trial that a record of this sweep came from, unless it was shrunk. Nothing is run.
Trial recall_trial(const SweepPlan& plan, std::uint64_t seed, const Record& record);

// The first word of a schedule, or of a plan's `impl`.
std::string algorithm_of(std::string_view schedule);

}  // namespace assay
