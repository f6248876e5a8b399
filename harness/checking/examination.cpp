#include "harness/checking/examination.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>
#include <utility>
#include <vector>

#include "harness/checking/data/data_set_file.h"
#include "harness/checking/finding.h"
#include "harness/checking/guards/companion.h"
#include "harness/checking/guards/leak.h"
#include "harness/checking/guards/stall.h"
#include "harness/checking/judging/rival_rules.h"

namespace assay::checking {
namespace {

using Seconds = std::chrono::duration<double>;

// Where a call is stalled, as shares of its time. A timer cannot hit a much shorter call.
constexpr std::array kStallPoints = {0.5, 0.15, 0.8};
constexpr double kShortestStalledSeconds = 2e-6;

}  // namespace

Examination::Examination(const BackendPlan& plan, const Problem& problem,
                         const CheckOptions& options, std::span<const std::byte> expectation)
    : plan_(plan),
      problem_(problem),
      options_(options),
      specs_(signature(problem)),
      answers_(problem, specs_, options.source, plan.contract(),
               options.rule == Rule::assay ? expectation : std::span<const std::byte>()),
      judge_(problem, specs_, options.source.seed),
      first_{.memory{specs_, plan.needs(), options.rule != Rule::assay}} {}

void Examination::run() {
  if (options_.rule != Rule::assay) return run_rival_rule();
  std::vector<Round> rounds = rounds_for(
      problem_, specs_, {!options_.source.file.empty(), options_.plan.threads, plan_.contract()});
  if (options_.depth == Depth::brief) rounds.resize(1);
  for (const Round& round : rounds) {
    if (round.keeps == Keeps::constants) {
      second_ = std::unique_ptr<Call>(new Call{.memory{specs_, first_.memory}});
      run_round(*second_, round, Poison::number);
      run_concurrently();
    } else {
      run_round(first_, round, round.keeps == Keeps::addresses ? Poison::number : Poison::nan);
    }
    for (int turn = 0; turn < round.repeats; ++turn) repeat(turn);
  }
  // Last, so that a suite which excuses it still has every other check made.
  if (plan_.left_upper_halves()) {
    throw Finding(
        "upper-halves",
        "a call returned with the upper halves of the vector registers in use, which slows "
        "the caller's SSE code; end it with vzeroupper, as GCC does from -O2 on");
  }
}

void Examination::look_for_leak(const AssayBackend& backend) {
  if (options_.rule != Rule::assay || options_.depth != Depth::full ||
      !affords_leak_check(problem_, specs_))
    return;
  CallMemory& memory = first_.memory;
  require_no_leak([&] {
    announce("leak");
    const BackendPlan plan(backend, problem_, options_.plan, options_.source.file);
    if (!memory.suits(plan.needs())) return;
    plan.prepare(memory.call_to_prepare());
    plan.run(memory.call_to_run());
    memory.collect();
  });
}

void Examination::report(Verdict& verdict) const {
  judge_.report(verdict);
  if (verdict.outcome == Outcome::fail) verdict.fill = name(latest_->round.fill);
}

void Examination::dump(const std::string& file) const {
  const CallMemory& memory = latest_->memory;
  std::vector<StoredTensor> outputs;
  for (const std::size_t i : memory.outputs()) {
    outputs.push_back(gather(specs_[i].name, specs_[i], memory.tensor(i).data()));
  }
  write_data_set(problem_, specs_, memory.data(), std::move(outputs), file);
}

void Examination::announce(std::string_view step) const {
  if (options_.progress) options_.progress(step);
}

void Examination::load(Call& call, const Round& round, Poison poison) {
  latest_ = &call;
  call.round = round;
  call.outputs.reset();
  DataSet data = answers_.data(round);
  if (!data.assumptions.finite && data.assumptions.contract.finite_inputs) {
    throw Declined("the data holds NaN or infinity, and the contract has finite_inputs");
  }
  if (round.keeps == Keeps::addresses) return call.memory.renew(std::move(data), poison);
  call.memory.load(std::move(data), round.placement, poison);
  if (round.keeps == Keeps::constants) return;
  announce(name(round.placement));
  plan_.prepare(call.memory.call_to_prepare());
  if (call.memory.stream() != nullptr) call.memory.stream()->wait();
  announce("judge");
  call.memory.seal_packed();
  call.memory.poison_workspace(poison);  // Nothing that `prepare` left there may be relied on.
}

void Examination::run_once(const Call& call) {
  announce(name(call.round.placement));
  const auto start = std::chrono::steady_clock::now();
  plan_.run(call.memory.call_to_run());
  call_s_ = std::min(call_s_, Seconds(std::chrono::steady_clock::now() - start).count());
  call.memory.collect();
  announce("judge");
}

void Examination::run_round(Call& call, const Round& round, Poison poison) {
  load(call, round, poison);
  run_once(call);
  call.memory.require_intact();
  DataSet data = call.memory.data();
  for (const std::size_t i : {kFirstFactor, kSecondFactor})
    data.tensors[i] = read_from_copy(data.tensors[i], specs_[i].type, call.memory.tensor(i).data());
  call.answers = answers_.of(round, data);
  try {
    judge_.judge_round(call.memory, round, *call.answers);
  } catch (const Finding& finding) {
    if (round.keeps != Keeps::addresses || !finding.mismatch) throw;
    throw Finding(
        finding.check,
        fmt::format("with new data at the addresses of the call before, {}", finding.what()),
        finding.mismatch);
  }
}

// Of a call that has been made again since its snapshot.
void Examination::require_same(Call& call, std::string_view check, std::string_view when) {
  latest_ = &call;
  if (call.outputs->matches(call.memory)) return;
  try {
    judge_.require_right(call.memory, call.round, *call.answers, check);
  } catch (const Finding& finding) {
    throw Finding(check, fmt::format("{}, {}", when, finding.what()), finding.mismatch);
  }
  if (!problem_.deterministic) return;
  throw Finding(check, fmt::format("the same call gave another result {}: {}", when,
                                   call.outputs->difference(call.memory)));
}

// From the second on, the calling thread is held up, so that the kernel's other threads run ahead.
void Examination::repeat(int turn) {
  if (!first_.outputs) first_.outputs.emplace(first_.memory);
  first_.memory.reset(turn % 2 == 0 ? Poison::number : Poison::nan);
  if (turn == 0 || options_.plan.threads == 1 || first_.memory.stream() != nullptr) {
    run_once(first_);
  } else {
    const Seconds pause(std::clamp(call_s_, 100e-6, 5e-3));
    run_stalled([&] { run_once(first_); }, kStallPoints[turn % kStallPoints.size()] * call_s_,
                [&] { std::this_thread::sleep_for(pause); }, pause.count());
  }
  require_same(first_, "repeat", "when repeated");
}

void Examination::run_concurrently() {
  const std::array calls = {&first_, second_.get()};
  for (Call* call : calls) {
    if (!call->outputs) call->outputs.emplace(call->memory);
  }
  const auto runner = [&](const Call& call) {
    return [&] {
      plan_.run(call.memory.call_to_run());
      call.memory.collect();
    };
  };
  // `overlap` runs the first call, and says whether it ran the second too.
  const auto attempt = [&](const auto& overlap) {
    for (Call* call : calls) call->memory.reset(Poison::nan);
    announce("concurrent");
    const bool both = overlap();
    announce("judge");
    require_same(first_, "concurrent", "with two threads running one plan");
    if (both) require_same(*second_, "concurrent", "with two threads running one plan");
  };

  attempt([&] {
    run_together(runner(first_), runner(*second_));
    return true;
  });
  if (first_.memory.stream() == nullptr && call_s_ > kShortestStalledSeconds) {
    for (const double point : kStallPoints) {
      attempt([&] {
        return run_stalled(runner(first_), point * call_s_, runner(*second_), 300e-6 + 4 * call_s_);
      });
      if (call_s_ > 100e-6) break;
    }
  }
  for (Call* call : calls) {
    latest_ = call;
    call->memory.require_intact();
  }
}

void Examination::run_rival_rule() {
  const Round round = rival_round(options_.rule, specs_);
  const CallMemory& memory = first_.memory;
  const auto ignoring_registers = [](const auto& call) {
    try {
      call();
    } catch (const Finding& finding) {
      if (finding.check != "registers") throw;
    }
  };
  ignoring_registers([&] { load(first_, round, Poison::zeros); });
  ignoring_registers([&] { run_once(first_); });
  announce("judge");
  const RoundAnswers answers = answers_.of(round, memory.data());
  for (std::size_t i = 0; i < answers->size(); ++i) {
    apply_rival_rule(options_.rule, problem_, memory.tensor(memory.outputs()[i]), (*answers)[i]);
  }
}

}  // namespace assay::checking
