#include "optimized/cpu/planner.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "optimized/cpu/algorithms/algorithm.h"

namespace assay::optimized {
namespace {

const std::array kAlgorithms = {&kPortable, &kDirect,  &kGrouped, &kDot,
                                &kWinograd, &kNibbles, &kStrassen};

bool serves(const Algorithm& algorithm, Isa isa) {
  return algorithm.generates_code == (isa != Isa::portable);
}

std::vector<Candidate> ranked_candidates(const Stage& stage, const Machine& machine) {
  std::vector<Candidate> all;
  for (const Algorithm* algorithm : kAlgorithms) {
    if (!serves(*algorithm, machine.isa)) continue;
    for (Candidate& candidate : algorithm->propose(stage, machine))
      all.push_back(std::move(candidate));
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Candidate& a, const Candidate& b) { return a.cycles < b.cycles; });
  return all;
}

const Algorithm& algorithm_of(const Schedule& schedule, const Machine& machine) {
  for (const Algorithm* algorithm : kAlgorithms) {
    if (serves(*algorithm, machine.isa) && algorithm->name == schedule.algorithm) return *algorithm;
  }
  throw ScheduleError(
      fmt::format("{} has no algorithm '{}'", name(machine.isa), schedule.algorithm));
}

// Runs a problem's stages one after another in one workspace. The schedule is the first stage's,
// and only that one has constants: the bias gradient is too cheap to be worth tuning.
class StagedPlan final : public Plan {
 public:
  StagedPlan(const std::vector<Stage>& stages, const Machine& machine, const Schedule& schedule) {
    for (const Stage& stage : stages) {
      const Schedule chosen =
          plans_.empty() ? schedule : ranked_candidates(stage, machine)[0].schedule;
      plans_.push_back(algorithm_of(chosen, machine).build(stage, machine, chosen));
    }
    info_ = plans_[0]->info();
    info_.schedule = to_string(schedule);
    for (const auto& plan : plans_) {
      info_.flushes_subnormals |= plan->info().flushes_subnormals;
      info_.workspace_bytes = std::max(info_.workspace_bytes, plan->info().workspace_bytes);
    }
  }

  void prepare(const Arguments& arguments) const override { plans_[0]->prepare(arguments); }

  void run(const Arguments& arguments) const override {
    for (const auto& plan : plans_) plan->run(arguments);
  }

 private:
  std::vector<std::unique_ptr<Plan>> plans_;
};

std::vector<Stage> validated_stages(const Problem& problem) {
  validate(problem);
  return lower(problem);
}

const std::string& this_processor() {
  static const std::string key = machine_key();
  return key;
}

}  // namespace

std::vector<Schedule> candidate_schedules(const Problem& problem, const Machine& machine) {
  std::vector<Schedule> schedules;
  for (Candidate& candidate : ranked_candidates(validated_stages(problem)[0], machine)) {
    schedules.push_back(std::move(candidate.schedule));
  }
  return schedules;
}

Cost modelled_cost(const Problem& problem, const Machine& machine, const Schedule& candidate) {
  const Algorithm& algorithm = algorithm_of(candidate, machine);
  if (algorithm.cost == nullptr) return {};
  return algorithm.cost(validated_stages(problem)[0], machine, candidate);
}

std::optional<Prices> fitted_prices(const TuningDatabase& database, Isa isa) {
  const FittedPrices* const found = database.find_prices(this_processor(), name(isa));
  return found != nullptr ? std::optional(prices_from(found->cycles)) : std::nullopt;
}

std::unique_ptr<Plan> make_plan(const Problem& problem, const Machine& machine) {
  const std::vector<Stage> stages = validated_stages(problem);
  return std::make_unique<StagedPlan>(stages, machine,
                                      ranked_candidates(stages[0], machine)[0].schedule);
}

std::unique_ptr<Plan> make_plan(const Problem& problem, const Machine& machine,
                                const Schedule& schedule) {
  const std::vector<Stage> stages = validated_stages(problem);
  if (algorithm_of(schedule, machine).propose(stages[0], machine).empty()) {
    throw ScheduleError(
        fmt::format("the algorithm '{}' cannot run this problem", schedule.algorithm));
  }
  return std::make_unique<StagedPlan>(stages, machine, schedule);
}

TunedPlan make_tuned_plan(const Problem& problem, const Machine& machine,
                          const TuningDatabase& database) {
  const std::optional<Prices> prices = fitted_prices(database, machine.isa);
  Machine priced = machine;
  if (prices) priced.prices = &*prices;
  const auto stored = database.find(problem, this_processor(), name(machine.isa), machine.threads);
  if (!stored) return {make_plan(problem, priced)};
  try {
    return {make_plan(problem, priced, parse_schedule(*stored))};
  } catch (const ScheduleError& error) {
    return {make_plan(problem, priced),
            fmt::format("the tuned schedule '{}' is stale ({}); using the default, so tune again",
                        *stored, error.what())};
  }
}

}  // namespace assay::optimized
