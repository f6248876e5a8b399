// The three algorithms that tile a contraction as it stands. They differ only in what the lanes
// are:
//   direct   columns
//   grouped  the columns of several groups: depthwise and few-channel convolutions
//   dot      depth: few columns, or few rows against weights that are not constant
#include <algorithm>
#include <deque>

#include "optimized/cpu/algorithms/algorithm.h"
#include "optimized/cpu/algorithms/blocked/cost.h"
#include "optimized/cpu/algorithms/blocked/search.h"
#include "optimized/cpu/algorithms/blocked/tiled_nest.h"
#include "optimized/cpu/machine/parallel.h"

namespace assay::optimized {
namespace {

constexpr std::string_view algorithm_name(Pattern pattern) {
  return pattern == Pattern::shared ? "direct" : pattern == Pattern::by_group ? "grouped" : "dot";
}

class BlockedPlan final : public Plan {
 public:
  BlockedPlan(const Stage& stage, const Machine& machine, Pattern pattern, const Blocking& blocking)
      : library_(machine) {
    Layouts layouts;
    for (const Contraction& contraction : stage.contractions) {
      auto nest = arrange(stage, contraction, blocking.arrangement(machine.isa, pattern));
      if (!nest) throw ScheduleError("this problem and ISA do not have that swap or that recipe");
      info_.instruction = nest->recipe().name;
      if (!is_feasible(*nest, blocking)) throw ScheduleError("its tiles or blocks are too large");
      nests_.emplace_back(std::move(*nest), stage.epilogue, blocking, machine, library_, layouts);
      info_.packed_layout += nests_.back().panels().layout();
      tasks_ += nests_.back().tasks();
    }
    library_.seal();
    info_.flushes_subnormals = library_.flushes_subnormals();
    threads_ = machine.threads;
    workers_ = worker_count(threads_, tasks_);
    shared_bytes_ = layouts.shared.bytes();
    worker_bytes_ = layouts.worker_bytes;
    info_.packed_bytes = layouts.packed.bytes();
    info_.workspace_bytes = shared_bytes_ + workers_ * worker_bytes_;
  }

  void prepare(const Arguments& arguments) const override {
    for (const TiledNest& nest : nests_) {
      run_tasks(threads_, nest.panels().prepare_tasks(),
                [&](Index task, int) { nest.panels().prepare(task, arguments); });
    }
  }

  void run(const Arguments& arguments) const override {
    run_all(&TiledNest::tasks, &TiledNest::run, arguments);
    run_all(&TiledNest::reductions, &TiledNest::reduce, arguments);
  }

 private:
  // The tasks of all nests share one parallel region.
  template <class Count, class Run>
  void run_all(Count count, Run run_one, const Arguments& arguments) const {
    Index total = 0;
    for (const TiledNest& nest : nests_) total += (nest.*count)();
    run_workers(workers_, total, [&](TaskQueue& queue) {
      Worker worker{arguments.workspace + shared_bytes_ + queue.worker() * worker_bytes_};
      auto nest = nests_.begin();
      for (Index task = 0, first = 0; queue.next(task);) {
        if (task < first) std::tie(nest, first) = std::pair(nests_.begin(), 0);
        while (task - first >= ((*nest).*count)()) first += ((*nest++).*count)();
        ((*nest).*run_one)(task - first, arguments, worker);
      }
      if (total > 0) nest->release_matrix_unit(worker);
    });
  }

  KernelLibrary library_;
  std::deque<TiledNest> nests_;
  Index tasks_ = 0, shared_bytes_ = 0, worker_bytes_ = 0;
  int threads_ = 1, workers_ = 1;
};

template <Pattern kPattern>
constexpr Algorithm blocked_algorithm() {
  return {.name = algorithm_name(kPattern),
          .generates_code = true,
          .propose =
              [](const Stage& stage, const Machine& machine) {
                std::vector<Candidate> candidates;
                for (const auto& [blocking, cycles] : search_blockings(stage, machine, kPattern)) {
                  candidates.push_back({to_schedule(algorithm_name(kPattern), blocking), cycles});
                }
                return candidates;
              },
          .build = [](const Stage& stage, const Machine& machine,
                      const Schedule& schedule) -> std::unique_ptr<Plan> {
            return std::make_unique<BlockedPlan>(stage, machine, kPattern, blocking_of(schedule));
          },
          .cost =
              [](const Stage& stage, const Machine& machine, const Schedule& schedule) {
                return searched_cost(stage, machine, kPattern, blocking_of(schedule));
              }};
}

}  // namespace

const Algorithm kDirect = blocked_algorithm<Pattern::shared>();
const Algorithm kGrouped = blocked_algorithm<Pattern::by_group>();
const Algorithm kDot = blocked_algorithm<Pattern::along_depth>();

}  // namespace assay::optimized
