#include "harness/sweeping/fault_hunt.h"

#include <fmt/core.h>

#include "harness/backends/faulty/catalogue.h"

namespace assay {
namespace {

std::vector<std::string> environment_for(std::string_view fault) {
  return {fmt::format("{}={}", faulty::kFaultVariable, fault)};
}

}  // namespace

Hunt hunt_fault(std::string_view fault, Rule rule, Index most_cases, const RunSettings& settings) {
  Runner runner(settings);
  const SweepPlan plan{.targets = {{.backend = "faulty", .environment = environment_for(fault)}}};
  Hunt hunt;
  while (!hunt.caught && hunt.cases < most_cases) {
    const Trial trial = run_trials(plan, hunt.cases++, runner, rule).front();
    if (!is_failure(trial.record.status)) continue;
    Target correct = trial.target;
    correct.environment = environment_for("");
    if (is_failure(
            runner.check(trial.subject, correct, {.rule = rule, .is_final = false}).status)) {
      ++hunt.false_alarms;
    } else {
      hunt.caught = trial;
    }
  }
  return hunt;
}

}  // namespace assay
