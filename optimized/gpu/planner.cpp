#include "optimized/gpu/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "optimized/gpu/algorithms/algorithms.h"

namespace assay::optimized::gpu {
namespace {

bool is_due(When when, const Job& job) {
  if (when == When::always) return true;
  const auto is_aligned = [&](const Source& source) {
    const auto buffer = reinterpret_cast<std::uintptr_t>(job.buffers[source.place.slot]);
    return (buffer + source.place.offset) % kChunkBytes == 0;
  };
  return (is_aligned(job.sources[0]) && is_aligned(job.sources[1])) == (when == When::aligned);
}

void launch_all(const Device& device, const Program& program, const std::vector<Launch>& launches,
                std::byte* tables, const Arguments& arguments) {
  for (const Launch& launch : launches) {
    Job job = launch.job;
    job.buffers[kWorkspaceSlot] = arguments.workspace;
    job.buffers[kPackedSlot] = arguments.packed;
    job.buffers[kTablesSlot] = tables;
    std::size_t tensor = launch.first_tensor;
    for (int slot = kFirstTensorSlot; slot < kInlineSlots && tensor < program.tensor_count;
         ++slot) {
      job.buffers[slot] = static_cast<std::byte*>(arguments.tensors[tensor++]);
    }
    if (!is_due(launch.when, job)) continue;
    const Index most = program.device.most_blocks;
    for (; job.first_block < launch.blocks; job.first_block += most) {
      device.launch(launch.kernel, std::min(most, launch.blocks - job.first_block), job,
                    arguments.stream);
    }
  }
}

// A fixed list of launches.
class ProgramPlan final : public Plan {
 public:
  ProgramPlan(const Device& device, Program program, const Schedule& schedule)
      : device_(device), program_(std::move(program)), tables_(device.upload(program_.tables)) {
    info_ = {.schedule = to_string(schedule),
             .flushes_subnormals = program_.numerics.flushes_subnormals,
             .packed_bytes = program_.packed.bytes(),
             .workspace_bytes = program_.workspace.bytes(),
             .truncates_sums = program_.numerics.truncates_sums};
  }

  void prepare(const Arguments& arguments) const override {
    launch_all(device_, program_, program_.prepare, tables_.get(), arguments);
  }

  void run(const Arguments& arguments) const override {
    launch_all(device_, program_, program_.run, tables_.get(), arguments);
  }

 private:
  const Device& device_;
  const Program program_;
  const std::shared_ptr<std::byte> tables_;
};

const Instance& instance_named(const std::string& name) {
  for (const Instance& instance : instances()) {
    if (instance.name == name) return instance;
  }
  throw ScheduleError(fmt::format("the GPU kernels have no instance '{}'; choose from {}", name,
                                  fmt::join(instance_names(), ", ")));
}

// The schedule is the first stage's. The bias gradient is too cheap to be worth tuning.
class Planner {
 public:
  Planner(const Problem& problem, const DeviceInfo& device)
      : problem_(problem), device_info_(device) {
    validate(problem);
    stages_ = lower(problem);
    tensor_count_ = signature(problem).size();
  }

  // Cheapest first. Where none can run, throws the reason against the first that was proposed, or
  // else against the instance.
  std::vector<Schedule> ranked(std::size_t stage, const std::vector<Instance>& from) const {
    std::vector<std::pair<double, Schedule>> costed;
    std::string against_instance, against_schedule;
    const auto attempt = [](const Instance& instance, std::string& reason, const auto& step) {
      try {
        step();
      } catch (const ScheduleError& error) {
        if (reason.empty()) reason = fmt::format("{} declines: {}", instance.name, error.what());
      }
    };
    for (const Instance& instance : from) {
      std::vector<Schedule> schedules;
      attempt(instance, against_instance,
              [&] { schedules = propose(instance, task(stage), device_info_); });
      for (const Schedule& schedule : schedules) {
        attempt(instance, against_schedule, [&] {
          Program program = begin_program(device_info_, tensor_count_);
          build(instance, task(stage), schedule, program);
          costed.emplace_back(program.nanoseconds, schedule);
        });
      }
    }
    if (costed.empty())
      throw ScheduleError(against_schedule.empty() ? against_instance : against_schedule);
    std::stable_sort(costed.begin(), costed.end(),
                     [](const auto& x, const auto& y) { return x.first < y.first; });
    std::vector<Schedule> schedules;
    schedules.reserve(costed.size());
    for (auto& each : costed) schedules.push_back(std::move(each.second));

    // Hopper's own kernel is never the default: only `tune` chooses it, after checking it.
    const auto usual = std::find_if(schedules.begin(), schedules.end(), [](const Schedule& each) {
      return instance_named(each.algorithm).warpgroup_columns == 0;
    });
    if (usual != schedules.end()) std::rotate(schedules.begin(), usual, usual + 1);
    return schedules;
  }

  std::unique_ptr<Plan> plan(const Device& device, const Schedule& schedule) const {
    const Instance& instance = instance_named(schedule.algorithm);
    Program program = begin_program(device_info_, tensor_count_);
    try {
      build(instance, task(0), schedule, program);
    } catch (const ScheduleError& error) {
      throw ScheduleError(fmt::format("{} declines: {}", instance.name, error.what()));
    }
    for (std::size_t stage = 1; stage < stages_.size(); ++stage) {
      const Schedule chosen = ranked(stage, instances()).front();
      build(instance_named(chosen.algorithm), task(stage), chosen, program);
    }
    return std::make_unique<ProgramPlan>(device, std::move(program), schedule);
  }

 private:
  Task task(std::size_t stage) const { return {stages_[stage], problem_.deterministic}; }

  const Problem& problem_;
  const DeviceInfo& device_info_;
  std::vector<Stage> stages_;
  std::size_t tensor_count_ = 0;
};

}  // namespace

std::vector<std::string> instance_names() {
  std::vector<std::string> names;
  for (const Instance& instance : instances()) names.push_back(instance.name);
  return names;
}

std::vector<Schedule> candidate_schedules(const Problem& problem, const DeviceInfo& device) {
  return Planner(problem, device).ranked(0, instances());
}

std::unique_ptr<Plan> make_plan(const Problem& problem, const Device& device) {
  const Planner planner(problem, device.info());
  return planner.plan(device, planner.ranked(0, instances()).front());
}

std::unique_ptr<Plan> make_plan(const Problem& problem, const Device& device,
                                const Schedule& schedule) {
  const Planner planner(problem, device.info());
  if (!schedule.choices.empty()) return planner.plan(device, schedule);
  return planner.plan(device, planner.ranked(0, {instance_named(schedule.algorithm)}).front());
}

}  // namespace assay::optimized::gpu
