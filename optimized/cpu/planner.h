// The CPU library's entry point: from a problem to a plan.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "optimized/cpu/machine/machine.h"
#include "optimized/cpu/model/prices.h"
#include "optimized/planning/plan.h"
#include "optimized/planning/schedule.h"
#include "optimized/tuning/database.h"
#include "problems/ops/problem.h"

namespace assay::optimized {

// What every algorithm proposes, the cheapest by the model first. Never empty.
std::vector<Schedule> candidate_schedules(const Problem& problem, const Machine& machine);

// What the model expects of a candidate's slowest thread. At `portable`, nothing.
Cost modelled_cost(const Problem& problem, const Machine& machine, const Schedule& candidate);

// Those that `assay fit` stored for this CPU at that ISA, to point Machine::prices at.
std::optional<Prices> fitted_prices(const TuningDatabase& database, Isa isa);

// With the cheapest candidate. Throws ProblemError for an invalid problem.
std::unique_ptr<Plan> make_plan(const Problem& problem, const Machine& machine);

// Also throws ScheduleError, where the schedule cannot run this problem.
std::unique_ptr<Plan> make_plan(const Problem& problem, const Machine& machine,
                                const Schedule& schedule);

struct TunedPlan {
  std::unique_ptr<Plan> plan;
  std::string notice;  // Says so where the database's entry was stale, and is otherwise empty.
};

// With the database's schedule for this CPU, or where it has none that runs, the cheapest
// candidate: by the database's prices, if it has any.
TunedPlan make_tuned_plan(const Problem& problem, const Machine& machine,
                          const TuningDatabase& database);

}  // namespace assay::optimized
