// The GPU library's entry point: from a problem to a plan.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "optimized/gpu/device.h"
#include "optimized/planning/plan.h"
#include "optimized/planning/schedule.h"
#include "problems/ops/problem.h"

namespace assay::optimized::gpu {

// "depthwise", "implicit_64x64", "explicit_64x64"...: the first word of a schedule.
std::vector<std::string> instance_names();

// What every instance proposes, the default first and then by their cost in the model. These throw
// ProblemError for an invalid problem, and ScheduleError, with the reason, where nothing can run
// it.
std::vector<Schedule> candidate_schedules(const Problem& problem, const DeviceInfo& device);

// All the memory of a plan's arguments is the device's, which must outlive the plan.
std::unique_ptr<Plan> make_plan(const Problem& problem, const Device& device);

// A schedule without choices stands for its instance's cheapest.
std::unique_ptr<Plan> make_plan(const Problem& problem, const Device& device,
                                const Schedule& schedule);

}  // namespace assay::optimized::gpu
