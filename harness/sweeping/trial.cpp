#include "harness/sweeping/trial.h"

#include <fmt/core.h>

#include <iterator>
#include <map>

#include "harness/generating/generators.h"
#include "harness/generating/siblings.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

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

const SweepSpace& space_of(const SweepPlan& plan, Index number) {
  return plan.spaces[number % plan.spaces.size()];
}

Case case_of(const SweepSpace& space, Index number, const Problem& problem) {
  return {.suite = space.suite.empty() ? "sweep" : space.suite,
          .name = fmt::format("case-{}", number + 1),
          .problem = problem,
          .expectations = space.expectations};
}

// One case of a sweep, on its way through the targets.
class CaseRun {
 public:
  CaseRun(const SweepPlan& plan, Index number, Runner& runner, Rule rule)
      : plan_(plan),
        space_(space_of(plan, number)),
        number_(number),
        runner_(runner),
        request_{.rule = rule, .is_final = false},
        drawn_(sweep_case(space_.ranges, runner.settings().seed, number)),
        subject_(case_of(space_, number, drawn_.problem)) {
    if (plan.targets.size() > 1 && rule == Rule::assay)
      expectation_ = runner.shared_expectation(subject_);
  }

  Trial run(Target target) const {
    constexpr int kAttempts = 4;
    if (plan_.draws_threads) target.threads = drawn_.threads;
    Trial trial = check(subject_, target, expectation_);
    const Record first = trial.record;
    const bool may_drop_threads =
        plan_.draws_threads && find_range(space_.ranges, "threads") == nullptr;
    for (int attempt = 0; attempt < kAttempts && is_declined(trial.record); ++attempt) {
      const auto other =
          plan_.follower->nearest(space_, number_, attempt, target, may_drop_threads, runner_);
      if (!other) break;
      trial = check(case_of(space_, number_, *other), target, {});
      trial.declined = subject_.problem;
      trial.why_declined = first.message;
    }
    if (trial.record.status == Status::pass && request_.rule == Rule::assay)
      try_siblings(trial, target);
    if (is_failure(trial.record.status)) trial.history = runner_.history(target);
    return trial;
  }

 private:
  static bool is_declined(const Record& record) {
    return record.status == Status::unsupported && record.check != kMemoryLimitCheck;
  }

  Trial check(const Case& subject, Target target, const Expectation& expectation) const {
    // The backend's own choice is what its users get, so one trial in three leaves it alone.
    if (drawn_.dice % 3 != 0 && target.schedule.empty() && runner_.start(target).lists_schedules) {
      target.schedule = pick_schedule(runner_.schedules(subject, target), drawn_.dice / 3);
    }
    return {subject, target, runner_.check(subject, target, request_, expectation)};
  }

  // Each differs in one key from the last one that ran. They follow the trials that force no
  // schedule.
  void try_siblings(Trial& trial, const Target& target) const {
    constexpr Index kSiblings = 4;
    if (drawn_.dice % 3 != 0 || work(trial.subject.problem).multiply_adds > 0x1p21) return;
    CheckRequest brief = request_;
    brief.depth = Depth::brief;
    Problem last = trial.subject.problem;
    for (Index turn = 0; turn < kSiblings; ++turn) {
      const auto sibling =
          draw_sibling(last, space_.ranges, runner_.settings().seed, number_ * kSiblings + turn);
      if (!sibling) return;
      const Case subject = case_of(space_, number_, *sibling);
      Record record = runner_.check(subject, target, brief);
      if (record.status == Status::pass) last = *sibling;
      if (!is_failure(record.status)) continue;
      record.sibling_of = trial.record.problem;
      trial.subject = subject;
      trial.record = std::move(record);
      return;
    }
  }

  const SweepPlan& plan_;
  const SweepSpace& space_;
  Index number_;
  Runner& runner_;
  CheckRequest request_;
  GeneratedCase drawn_;
  Case subject_;
  Expectation expectation_;
};

}  // namespace

std::vector<Trial> run_trials(const SweepPlan& plan, Index number, Runner& runner, Rule rule) {
  const CaseRun run(plan, number, runner, rule);
  std::vector<Trial> trials;
  for (const Target& target : plan.targets) trials.push_back(run.run(target));
  return trials;
}

Trial recall_trial(const SweepPlan& plan, const Record& record) {
  const Index number = record.case_number - 1;
  Value fields = record.problem;
  for (const char* key : {"name", "count"}) fields.erase(key);
  return {case_of(space_of(plan, number), number, parse_problem(fields)),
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
