#include "harness/checking/timed_plan.h"

#include <chrono>

#include "harness/checking/backend_plan.h"
#include "harness/checking/guards/call_memory.h"
#include "harness/checking/guards/rotation.h"
#include "harness/checking/judging/answers.h"

namespace assay {

struct TimedPlan::State {
  State(const AssayBackend& backend, const Problem& problem, const DataSource& source,
        const PlanOptions& options)
      : specs(signature(problem)),
        plan(std::in_place, backend, problem, options, source.file),
        buffers(specs, plan->info(), backend.device, true) {
    const checking::Fill fill = source.file.empty() ? checking::Fill::random : checking::Fill::file;
    buffers.load(checking::Answers(problem, specs, source).data(fill), checking::Placement::roomy,
                 checking::Poison::zeros);
    call = buffers.call_to_run();
    preparation = buffers.call_to_prepare();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { plan.reset(); }  // Before the memory that it was given.

  Signature specs;
  std::optional<checking::BackendPlan> plan;
  checking::CallMemory buffers;
  std::optional<checking::Rotation> rotation;
  AssayCall call{}, preparation{};
  double prepare_seconds = 0;
};

TimedPlan::TimedPlan(const AssayBackend& backend, const Problem& problem, const DataSource& source,
                     const PlanOptions& options)
    : state_(std::make_unique<State>(backend, problem, source, options)) {
  prepare();
}

TimedPlan::~TimedPlan() = default;

void TimedPlan::prepare() {
  const auto start = std::chrono::steady_clock::now();
  state_->plan->prepare(state_->preparation);
  if (on_device()) state_->buffers.stream()->wait();
  state_->prepare_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void TimedPlan::run(bool packs) {
  if (packs) state_->plan->prepare(state_->preparation);
  state_->plan->run_bare(state_->call);
}

bool TimedPlan::on_device() const { return state_->buffers.stream() != nullptr; }

double TimedPlan::device_seconds(const std::function<void()>& queue) {
  return state_->buffers.stream()->seconds_of(queue);
}

void TimedPlan::rotate() {
  if (!state_->rotation) {
    reset_output();
    state_->rotation.emplace(state_->specs, state_->buffers);
  }
  state_->rotation->advance(state_->call, state_->preparation);
}

bool TimedPlan::accumulates() const { return state_->specs[kResult].access == Access::read_write; }

void TimedPlan::reset_output() {
  if (state_->rotation) return state_->rotation->restore_result();
  state_->buffers.reset(checking::Poison::zeros);
}

const AssayPlanInfo& TimedPlan::info() const { return state_->plan->info(); }
double TimedPlan::create_seconds() const { return state_->plan->create_seconds(); }
double TimedPlan::prepare_seconds() const { return state_->prepare_seconds; }

std::vector<std::span<const std::byte>> TimedPlan::memory() const {
  const checking::CallMemory& buffers = state_->buffers;
  std::vector<std::span<const std::byte>> spans;
  for (const checking::Region* region : {&buffers.packed(), &buffers.workspace()}) {
    spans.emplace_back(region->data(), region->bytes());
  }
  for (std::size_t i = 0; i < state_->specs.size(); ++i) {
    const checking::TensorBuffer& buffer = buffers.tensor(i);
    const TensorSpec& spec = buffer.spec();
    if (checking::resident_bytes(spec) == spec.bytes()) {
      spans.emplace_back(buffer.data(), spec.bytes());
      continue;
    }
    const Index size = size_of(spec.type);
    for_each_element(buffer.runs().starts, [&](Index /*run*/, Index offset) {
      spans.emplace_back(buffer.data() + offset * size, buffer.runs().length * size);
    });
  }
  return spans;
}

}  // namespace assay
