// The instances: each algorithm with each of its tiles.
//
//   depthwise     splits atomic
//   implicit_RxC  stage_a stage_b splits atomic     windows are applied as the tile is fetched
//   explicit_RxC  splits atomic                     im2col or col2im, around a plain GEMM
//   warpgroup_RxC stage_a stage_b splits atomic     as implicit, by Hopper's own kernel
#pragma once

#include <string>
#include <vector>

#include "optimized/gpu/algorithms/program.h"

namespace assay::optimized::gpu {

enum class Algorithm { depthwise, implicit_gemm, explicit_gemm };

struct Instance {
  std::string name;
  Algorithm algorithm;
  int tile = 0;
  int warpgroup_columns = 0;  // If it is Hopper's own, which has not passed on a device yet.
};

const std::vector<Instance>& instances();

// A stage, and what the problem says about how it may be computed.
struct Task {
  const Stage& stage;
  bool deterministic = true;
};

// Both throw ScheduleError, with the reason, where the instance declines the task.
std::vector<Schedule> propose(const Instance& instance, const Task& task, const DeviceInfo& device);
void build(const Instance& instance, const Task& task, const Schedule& schedule, Program& program);

}  // namespace assay::optimized::gpu
