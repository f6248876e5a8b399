#include "harness/sweeping/fault_hunt.h"

#include <fmt/core.h>

#include "harness/generating/generators.h"
#include "problems/ops/extensions.h"

namespace assay {
namespace {

std::vector<std::string> environment_for(std::string_view fault) {
  return {fmt::format("{}={}", faulty::kFaultVariable, fault)};
}

}  // namespace

Hunt hunt_fault(const faulty::CatalogueEntry& fault, Rule rule, Index most_cases,
                const RunSettings& settings) {
  Runner runner(settings);
  const SweepPlan plan{
      .targets = {{.backend = "faulty", .environment = environment_for(fault.name)}}};
  Hunt hunt;
  while (!hunt.caught && hunt.cases < most_cases) {
    const Index number = hunt.cases++;
    const bool is_extended = !extensions_of(sweep_case({}, settings.seed, number).problem).empty();
    if (is_extended != faulty::is_in_extensions(fault.fault)) continue;
    const Trial trial = run_trials(plan, number, runner, rule).front();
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
