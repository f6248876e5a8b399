#include "harness/backends/gpu/gpu_plan.h"

#include <utility>

#include "harness/abi/bridge.h"
#include "optimized/tuning/database.h"

namespace assay {
namespace {

using optimized::parse_schedule;
using optimized::ScheduleError;

// What `start` fixes for the process.
struct Process {
  std::unique_ptr<optimized::gpu::Device> device;
  std::string backend, isa;
  TuningDatabase database;
};

Process& process() {
  static Process state;
  return state;
}

std::unique_ptr<optimized::Plan> tuned_plan(const Problem& problem, int threads,
                                            std::string& notice) {
  const Process& state = process();
  const auto stored =
      state.database.find(problem, state.device->info().name, state.isa, threads, state.backend);
  try {
    if (stored) return make_plan(problem, *state.device, parse_schedule(*stored));
  } catch (const ScheduleError& error) {
    notice = "the tuned schedule '" + *stored + "' is stale (" + error.what() +
             "); using the default, so tune again";
  }
  return make_plan(problem, *state.device);
}

optimized::Arguments arguments(const plugin::Call& call) {
  return {call.tensors(), static_cast<std::byte*>(call.packed()),
          static_cast<std::byte*>(call.workspace()), call.stream()};
}

}  // namespace

void GpuPlan::use(std::unique_ptr<optimized::gpu::Device> device, const std::string& backend,
                  const std::string& isa, const std::string& database) {
  process() = {std::move(device), backend, isa,
               database.empty() ? TuningDatabase{} : TuningDatabase::load(database)};
}

std::vector<std::string> GpuPlan::schedules(plugin::Problem& given,
                                            const plugin::Options& /*options*/) {
  std::vector<std::string> texts;
  try {
    for (const auto& schedule :
         candidate_schedules(from_abi(given.whole(), all_extensions()), process().device->info())) {
      texts.push_back(to_string(schedule));
    }
  } catch (const ScheduleError& error) {
    throw plugin::Declined(error.what());
  }
  return texts;
}

GpuPlan::GpuPlan(plugin::Problem& given, const plugin::Options& options) {
  const Problem problem = from_abi(given.whole(), all_extensions());
  try {
    plan_ = options.schedule.empty()
                ? tuned_plan(problem, options.threads, notice)
                : make_plan(problem, *process().device, parse_schedule(options.schedule));
  } catch (const ScheduleError& error) {
    throw plugin::Declined(error.what());
  }
  packed_bytes = plan_->info().packed_bytes;
  workspace_bytes = plan_->info().workspace_bytes;
  impl = plan_->info().schedule;
  if (plan_->info().flushes_subnormals) behaviours |= ASSAY_FLUSHES_SUBNORMALS;
  if (plan_->info().truncates_sums) behaviours |= ASSAY_TRUNCATES_SUMS;
}

void GpuPlan::prepare(const plugin::Call& call) { plan_->prepare(arguments(call)); }

void GpuPlan::run(const plugin::Call& call) const { plan_->run(arguments(call)); }

}  // namespace assay
