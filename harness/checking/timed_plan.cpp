#include "harness/checking/timed_plan.h"

#include <algorithm>
#include <chrono>
#include <deque>

#include "harness/checking/backend_plan.h"
#include "harness/checking/data/counter_random.h"
#include "harness/checking/data/recipe.h"
#include "harness/checking/finding.h"
#include "harness/checking/guards/call_memory.h"
#include "harness/checking/guards/rotation.h"
#include "harness/checking/judging/judge.h"
#include "harness/checking/judging/sample.h"
#include "reference/bounds/evaluator.h"

namespace assay {

namespace {

template <class Step>
double seconds_of(const checking::CallMemory& buffers, Step step) {
  const auto start = std::chrono::steady_clock::now();
  step();
  if (buffers.stream() != nullptr) buffers.stream()->wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

struct TimedPlan::State {
  State(const AssayBackend& backend, const Problem& problem, const DataSource& source,
        const PlanOptions& options)
      : problem(problem),
        specs(signature(problem)),
        is_generated(source.file.empty()),
        draws(source.seed),
        plan(std::in_place, backend, problem, options, source.file),
        buffers(specs, plan->needs(), true) {
    const checking::Round round{is_generated ? checking::Fill::random : checking::Fill::file};
    buffers.load(checking::Answers(problem, specs, source, plan->contract()).data(round),
                 checking::Placement::roomy, checking::Poison::zeros);
    if (is_generated) {
      values = checking::choose_ingredients(problem, specs, round.fill,
                                            checking::random_bits(source.seed, 0), {});
    }
    call = buffers.call_to_run();
    preparation = buffers.call_to_prepare();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { plan.reset(); }  // Before the memory that it was given.

  void convert_inputs() {
    if (plan->converts())
      convert_in_seconds = seconds_of(buffers, [this] { plan->convert_inputs(call); });
  }

  Problem problem;
  Signature specs;
  bool is_generated;
  checking::Draws draws;
  std::vector<checking::Ingredient> values;
  std::optional<checking::BackendPlan> plan;
  checking::CallMemory buffers;
  std::optional<checking::Rotation> rotation;
  AssayCall call{}, preparation{};
  double prepare_seconds = 0, convert_in_seconds = 0, convert_out_seconds = 0;
};

TimedPlan::TimedPlan(const AssayBackend& backend, const Problem& problem, const DataSource& source,
                     const PlanOptions& options)
    : state_(std::make_unique<State>(backend, problem, source, options)) {
  prepare();
}

TimedPlan::~TimedPlan() = default;

void TimedPlan::prepare() {
  state_->prepare_seconds =
      seconds_of(state_->buffers, [this] { state_->plan->prepare(state_->preparation); });
  state_->convert_inputs();
}

void TimedPlan::renew() {
  State& state = *state_;
  state.rotation.reset();
  state.call = state.buffers.call_to_run();
  state.preparation = state.buffers.call_to_prepare();
  if (state.is_generated) {
    state.buffers.renew_input(
        kFirstFactor, generated_data(state.values[kFirstFactor].values, state.draws.bits()));
  }
  state.convert_inputs();
}

void TimedPlan::nudge() {
  State& state = *state_;
  if (!state.is_generated || on_device() || state.plan->converts()) return;
  for (const std::size_t factor : {kFirstFactor, kSecondFactor}) {
    const TensorSpec& spec = state.specs[factor];
    if (spec.constant || spec.bytes() == 0) continue;
    const Index offset = offset_of(spec.view, state.draws.below(element_count(spec.view)));
    store_code(spec.type, state.buffers.tensor(factor).data(), offset,
               state.values[factor].values.draw(static_cast<std::uint32_t>(state.draws.bits())));
  }
}

std::string TimedPlan::judge() {
  constexpr double kMultiplyAdds = 0x1p16;
  State& state = *state_;
  if (state.plan->converts()) {
    state.convert_out_seconds =
        seconds_of(state.buffers, [&] { state.plan->convert_outputs(state.call); });
  }
  if (state.rotation) state.rotation->hand_back_result();
  state.buffers.collect();

  // The factors are read where the kernel read them, with all their nudges.
  const checking::DataSet& data = state.buffers.data();
  std::vector<const reference::Elements*> tensors = data.elements();
  std::deque<reference::MemoryElements> factors;
  for (const std::size_t i : {kFirstFactor, kSecondFactor}) {
    tensors[i] = &factors.emplace_back(state.specs[i].type, state.buffers.tensor(i).data());
  }
  const double count =
      std::clamp(kMultiplyAdds / checking::depth_of(state.problem, state.specs), 16.0, 128.0);
  checking::Answer answer{checking::sample_positions(
      state.specs[kResult].view.shape, static_cast<Index>(count), state.draws.bits())};
  answer.expected = reference::Reference(state.problem, tensors, data.assumptions)
                        .evaluate(kResult, answer.positions);
  try {
    require_within(state.problem, state.buffers.tensor(kResult), answer, "timed");
    return "";
  } catch (const checking::Finding& finding) {
    return finding.what();
  }
}

double TimedPlan::convert_seconds() const {
  return state_->convert_in_seconds + state_->convert_out_seconds;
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
  if (state_->rotation) {
    state_->rotation->restore_result();
  } else {
    state_->buffers.reset(checking::Poison::zeros);
  }
  state_->convert_inputs();
}

const AssayPlanInfo& TimedPlan::info() const { return state_->plan->info(); }
double TimedPlan::create_seconds() const { return state_->plan->create_seconds(); }
double TimedPlan::prepare_seconds() const { return state_->prepare_seconds; }

bool TimedPlan::may_keep_weights() const {
  const TensorSpec& weights = state_->specs[kSecondFactor];
  return weights.constant && static_cast<Index>(info().packed_bytes) < weights.bytes() / 2;
}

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

    for_each_element(buffer.runs().starts, [&](Index /*run*/, Index offset) {
      spans.emplace_back(buffer.data() + offset * bits_of(spec.type) / 8,
                         bytes_of(spec.type, buffer.runs().length));
    });
  }
  return spans;
}

}  // namespace assay
