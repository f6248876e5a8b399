#include "harness/sweeping/trial.h"

#include <fmt/core.h>

#include <iterator>
#include <map>

#include "harness/generating/generators.h"

namespace assay {
namespace {

// An algorithm first and then one of its schedules, so that one with few gets an equal share.
std::string pick_schedule(const std::vector<std::string>& schedules, std::uint64_t dice) {
  std::map<std::string, std::vector<std::string>> by_algorithm;
  for (const std::string& schedule : schedules) {
    by_algorithm[algorithm_of(schedule)].push_back(schedule);
  }
  if (by_algorithm.empty()) return "";
  const auto& choices = std::next(by_algorithm.begin(), dice % by_algorithm.size())->second;
  return choices[dice / by_algorithm.size() % choices.size()];
}

GeneratedCase draw(const SweepPlan& plan, std::uint64_t seed, Index number) {
  return generate_case(plan.spaces[number % plan.spaces.size()].ranges, seed, number);
}

Case case_of(const SweepPlan& plan, Index number, const GeneratedCase& drawn) {
  const SweepSpace& space = plan.spaces[number % plan.spaces.size()];
  return {.suite = space.suite.empty() ? "sweep" : space.suite,
          .name = fmt::format("case-{}", number + 1),
          .problem = drawn.problem,
          .expectations = space.expectations};
}

}  // namespace

std::vector<Trial> run_trials(const SweepPlan& plan, Index number, Runner& runner, Rule rule) {
  const GeneratedCase drawn = draw(plan, runner.settings().seed, number);
  const Case subject = case_of(plan, number, drawn);

  // The backend's own choice is what its users get, so one trial in three leaves it alone.
  const bool forces_schedule = drawn.dice % 3 != 0;
  std::vector<Target> targets = plan.targets;
  for (Target& target : targets) {
    if (plan.draws_threads) target.threads = drawn.threads;
    if (forces_schedule && target.schedule.empty() && runner.start(target).lists_schedules) {
      target.schedule = pick_schedule(runner.schedules(subject, target), drawn.dice / 3);
    }
  }

  const CheckRequest request{.rule = rule, .dump = false};
  std::vector<Record> records = runner.check(subject, targets, request);
  std::vector<Trial> trials;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    trials.push_back({subject, targets[i], std::move(records[i])});
  }
  return trials;
}

Trial recall_trial(const SweepPlan& plan, std::uint64_t seed, const Record& record) {
  const Index number = record.case_number - 1;
  return {case_of(plan, number, draw(plan, seed, number)),
          {.backend = record.backend,
           .isa = record.isa,
           .threads = record.threads,
           .schedule = record.schedule},
          record};
}

std::string algorithm_of(std::string_view schedule) {
  return std::string(schedule.substr(0, schedule.find_first_of(" ,;/({=")));
}

}  // namespace assay
