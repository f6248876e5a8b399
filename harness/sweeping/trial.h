// A sweep is a numbered row of trials. Each depends on the seed and its number alone, so jobs and
// shards may run them in any order.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/running/runner.h"
#include "harness/suites/ranges.h"
#include "harness/sweeping/follower.h"

namespace assay {

struct SweepPlan {
  std::vector<SweepSpace> spaces = {{}};  // They take turns.
  std::vector<Target> targets;            // Each case runs on all of them.
  bool draws_threads = true;              // In place of the targets' own counts.
  std::shared_ptr<Follower> follower = std::make_shared<Follower>();
};

struct Trial {
  Case subject;
  Target target;
  Record record;

  // Where the backend declined the problem that was drawn, and `subject` took its place.
  std::optional<Problem> declined;
  std::string why_declined;

  std::vector<Predecessor> history;  // Of a failure: what its worker had run before.
};

// One trial for each target. Where a backend lists schedules, most trials force one. Where
// it declines the problem, the trial is of the nearest that it takes. Some trials go on to the
// problem's siblings, and become that of the first one that fails.
std::vector<Trial> run_trials(const SweepPlan& plan, Index number, Runner& runner,
                              Rule rule = Rule::assay);

// The trial that a record of this sweep came from, unless it was shrunk. Nothing is run.
Trial recall_trial(const SweepPlan& plan, const Record& record);

// The first word of a schedule, or of a plan's `impl`.
std::string algorithm_of(std::string_view schedule);

}  // namespace assay
