// An algorithm proposes schedules for a stage, or none, and builds a plan from one. Adding one
// takes a file and an entry in the planner's list.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "optimized/cpu/model/cost.h"
#include "optimized/lowering/lower.h"
#include "optimized/planning/plan.h"
#include "optimized/planning/schedule.h"

namespace assay::optimized {

struct Candidate {
  Schedule schedule;
  double cycles = 0;  // The model's estimate for the slowest thread.
};

struct Algorithm {
  std::string_view name;
  bool generates_code;  // Otherwise it is for the ISA `portable` alone.
  std::vector<Candidate> (*propose)(const Stage&, const Machine&);

  // Only called for a stage that `propose` has candidates for. Throws ScheduleError.
  std::unique_ptr<Plan> (*build)(const Stage&, const Machine&, const Schedule&);

  // What a candidate's cycles are made of. Null where there is no choice to make.
  Cost (*cost)(const Stage&, const Machine&, const Schedule&) = nullptr;
};

extern const Algorithm kPortable, kDirect, kGrouped, kDot, kWinograd, kNibbles, kStrassen;

}  // namespace assay::optimized
