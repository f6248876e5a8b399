// Generates problems, checks them, and shrinks the failures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/session/recorder.h"
#include "harness/sweeping/coverage.h"
#include "harness/sweeping/failures.h"

namespace assay {

inline constexpr Index kDefaultSweepCases = 2000, kMostSweepCases = Index{1} << 48;

struct SweepOptions {
  std::vector<std::string> ops;
  std::optional<Index> cases;
  std::optional<double> seconds;
  std::optional<std::string> save;  // A suite that gains each shrunk failure.
  bool large = false;
};

struct SweepResult {
  RunSummary summary;
  Coverage coverage;
  std::vector<FailureGroup> groups;
  Index unshrunk = 0;            // Failures that came after the limit of groups.
  Index cases = 0, resumed = 0;  // All that were swept, and those of them that were kept.
  Index saved = 0;
};

SweepResult run_sweep(const RunOptions& run, const SweepOptions& options, Observer& observer);

}  // namespace assay
