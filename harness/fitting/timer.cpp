// A fit needs thousands of times in minutes, so plans run in this process, on data that stays as it
// is.
#include <oneapi/tbb/task_arena.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include "harness/fitting/refit.h"
#include "harness/timing/stopwatch.h"
#include "problems/ops/signature.h"

namespace assay::fitting {
namespace {

constexpr int kRounds = 3;
constexpr double kLeastSeconds = 3e-4;  // Of timed calls, in a round.
constexpr Index kHugePageBytes = 2 << 20, kLineBytes = 64;
constexpr int kPlainByte = 0x3c;  // A number of ordinary size in every type that is multiplied.

// In huge pages, as a benchmark's buffers are.
class Memory {
 public:
  explicit Memory(Index bytes) {
    bytes = round_up(bytes + 1, kHugePageBytes);
    start_.reset(static_cast<std::byte*>(std::aligned_alloc(kHugePageBytes, bytes)));
    if (!start_) throw std::bad_alloc();
    madvise(start_.get(), bytes, MADV_HUGEPAGE);
  }

  static Index room_for(Index bytes) { return round_up(bytes, kLineBytes); }

  std::byte* take(Index bytes) {
    return start_.get() + std::exchange(used_, used_ + room_for(bytes));
  }

 private:
  std::unique_ptr<std::byte, void (*)(void*)> start_{nullptr, std::free};
  Index used_ = 0;
};

void fill(const TensorSpec& spec, std::byte* data) {
  std::memset(data, spec.kind == TensorKind::factor ? kPlainByte : 0, spec.bytes());
  for (Index i = 0; spec.kind == TensorKind::scale && i < span(spec.view); ++i)
    store(spec.type, data, i, 1);
}

// Disturbances only ever add, so this is the quickest call after a first.
double time_plan(const optimized::Plan& plan, const optimized::Arguments& arguments) {
  plan.run(arguments);
  double least = std::numeric_limits<double>::infinity();
  for (double spent = 0; spent < kLeastSeconds;) {
    const Stopwatch watch;
    plan.run(arguments);
    const double seconds = watch.seconds();
    least = std::min(least, seconds);
    spent += seconds;
  }
  return least;
}

}  // namespace

std::vector<double> time_natively(const Problem& problem, const optimized::Machine& machine,
                                  std::span<const optimized::Schedule> schedules) {
  const Signature specs = signature(problem);
  std::vector<std::unique_ptr<optimized::Plan>> plans;
  Index bytes = 0, workspace_bytes = 0;
  for (const TensorSpec& spec : specs) bytes += Memory::room_for(spec.bytes());
  for (const optimized::Schedule& schedule : schedules) {
    const optimized::PlanInfo& info =
        plans.emplace_back(make_plan(problem, machine, schedule))->info();
    bytes += Memory::room_for(info.packed_bytes);
    workspace_bytes = std::max(workspace_bytes, info.workspace_bytes);
  }
  Memory memory(bytes + workspace_bytes);
  std::vector<void*> tensors;
  for (const TensorSpec& spec : specs) {
    std::byte* const data = memory.take(spec.bytes());
    fill(spec, data);
    tensors.push_back(data);
  }
  std::byte* const workspace = memory.take(workspace_bytes);

  std::vector<double> seconds(plans.size(), std::numeric_limits<double>::infinity());
  tbb::task_arena(machine.threads).execute([&] {
    std::vector<optimized::Arguments> arguments;
    for (const auto& plan : plans) {
      arguments.push_back({tensors.data(), memory.take(plan->info().packed_bytes), workspace});
      plan->prepare(arguments.back());
    }
    for (int round = 0; round < kRounds; ++round) {
      for (std::size_t i = 0; i < plans.size(); ++i)
        seconds[i] = std::min(seconds[i], time_plan(*plans[i], arguments[i]));
    }
  });
  return seconds;
}

}  // namespace assay::fitting
