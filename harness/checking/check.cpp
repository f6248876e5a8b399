#include "harness/checking/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cfenv>
#include <optional>

#include "harness/checking/backend_plan.h"
#include "harness/checking/data/data_set_file.h"
#include "harness/checking/finding.h"
#include "harness/checking/guards/call_memory.h"
#include "harness/checking/guards/companion.h"
#include "harness/checking/judging/answers.h"
#include "harness/checking/judging/judge.h"
#include "harness/checking/judging/pattern.h"
#include "harness/checking/judging/rival_rules.h"

namespace assay::checking {
namespace {

constexpr int kConcurrentCalls = 2;      // By each thread.
constexpr Index kLargestCopy = 1 << 22;  // Elements. A larger output is remembered by its hash.

// A call's outputs, to compare a later call with.
class Snapshot {
 public:
  explicit Snapshot(const CallMemory& memory) : hash_(memory.hash_of_outputs()) {
    for (const std::size_t i : memory.outputs()) {
      const TensorSpec& spec = memory.tensor(i).spec();
      if (element_count(spec.view) > kLargestCopy) break;
      copies_.push_back(gather(spec.name, spec, memory.tensor(i).data()));
    }
  }

  bool matches(const CallMemory& memory) const { return memory.hash_of_outputs() == hash_; }

  std::string difference(const CallMemory& memory) const {
    for (std::size_t i = 0; i < copies_.size(); ++i) {
      const TensorBuffer& output = memory.tensor(memory.outputs()[i]);
      const TensorSpec& spec = output.spec();
      for (Index position = 0; position < element_count(spec.view); ++position) {
        const std::uint32_t before = load_code(spec.type, copies_[i].bytes.data(), position);
        const std::uint32_t now = output.code_at(position);
        if (now == before) continue;
        return fmt::format("{} was {} and then {}", element_name(spec, position),
                           number_text(decode(spec.type, before)),
                           number_text(decode(spec.type, now)));
      }
    }
    return "the outputs differ";
  }

 private:
  std::uint64_t hash_;
  std::vector<StoredTensor> copies_;
};

// Everything that happens between `create` and `destroy`.
class Examination {
 public:
  Examination(const BackendPlan& plan, const Problem& problem, const CheckOptions& options,
              std::span<const std::byte> expectation)
      : plan_(plan),
        problem_(problem),
        options_(options),
        specs_(signature(problem)),
        answers_(problem, specs_, options.source, plan.info().behaviours,
                 options.rule == Rule::assay ? expectation : std::span<const std::byte>()),
        judge_(problem, specs_, options.source.seed),
        first_{.memory{specs_, plan.info(), plan.device(), options.rule != Rule::assay}} {}

  void run() {
    if (options_.rule != Rule::assay) return run_rival_rule();
    for (const Round& round : rounds_for(problem_, specs_, !options_.source.file.empty())) {
      if (round.beside_last) {
        second_ = std::unique_ptr<Call>(new Call{.memory{specs_, plan_.info(), first_.memory}});
        run_round(*second_, round, Poison::number);
        run_concurrently();
      } else {
        run_round(first_, round, Poison::nan);
      }
      for (int i = 0; i < round.repeats; ++i) repeat(i % 2 == 0 ? Poison::number : Poison::nan);
    }
  }

  void report(Verdict& verdict) const {
    judge_.report(verdict);
    if (verdict.outcome == Outcome::fail) verdict.fill = name(latest_->round.fill);
  }

  void dump(const std::string& file) const {
    const CallMemory& memory = latest_->memory;
    std::vector<StoredTensor> outputs;
    for (const std::size_t i : memory.outputs()) {
      outputs.push_back(gather(specs_[i].name, specs_[i], memory.tensor(i).data()));
    }
    write_data_set(problem_, specs_, memory.data(), std::move(outputs), file);
  }

 private:
  // A call's memory, and what is known of the last round that ran on it.
  struct Call {
    CallMemory memory;
    Round round;
    const std::vector<Answer>* answers = nullptr;
    std::optional<Snapshot> outputs;
  };

  void announce(std::string_view step) const {
    if (options_.progress) options_.progress(step);
  }

  void load(Call& call, const Round& round, Poison poison) {
    latest_ = &call;
    call.round = round;
    call.outputs.reset();
    call.memory.load(answers_.data(round.fill), round.placement, poison);
    if (round.beside_last) return;
    announce(name(round.placement));
    plan_.prepare(call.memory.call_to_prepare());
    if (call.memory.stream() != nullptr) call.memory.stream()->wait();
    announce("judge");
    call.memory.seal_packed();
    call.memory.poison_workspace(poison);  // Nothing that `prepare` left there may be relied on.
  }

  void run_once(const Call& call) const {
    announce(name(call.round.placement));
    plan_.run(call.memory.call_to_run());
    call.memory.collect();
    announce("judge");
  }

  void run_round(Call& call, const Round& round, Poison poison) {
    load(call, round, poison);
    run_once(call);
    call.memory.require_intact();
    call.answers = &answers_.of(round, call.memory.data());
    judge_.require_right(call.memory, round.fill, *call.answers);
  }

  void require_still_right(const Call& call, std::string_view check) const {
    for (std::size_t i = 0; i < call.answers->size(); ++i) {
      require_within(problem_, call.memory.tensor(call.memory.outputs()[i]), (*call.answers)[i],
                     check);
    }
  }

  void require_same(const Call& call, std::string_view when) const {
    if (!problem_.deterministic || call.outputs->matches(call.memory)) return;
    throw Finding("repeat", fmt::format("the same call gave another result {}: {}", when,
                                        call.outputs->difference(call.memory)));
  }

  void repeat(Poison poison) {
    if (!first_.outputs) first_.outputs.emplace(first_.memory);
    first_.memory.reset(poison);
    run_once(first_);
    if (!first_.outputs->matches(first_.memory)) require_still_right(first_, "repeat");
    require_same(first_, "when repeated");
  }

  void run_concurrently() {
    const std::array calls = {&first_, second_.get()};
    for (Call* call : calls) {
      if (!call->outputs) call->outputs.emplace(call->memory);
      call->memory.reset(Poison::nan);
    }
    // Each thread stops at a result that differs, which leaves it there to be judged.
    const auto keep_calling = [&](Call& call) {
      for (int i = 0; i < kConcurrentCalls; ++i) {
        if (i > 0) call.memory.reset(Poison::nan);
        plan_.run(call.memory.call_to_run());
        call.memory.collect();
        if (!call.outputs->matches(call.memory)) return;
      }
    };
    announce("concurrent");
    run_together([&] { keep_calling(first_); }, [&] { keep_calling(*second_); });
    announce("judge");
    for (Call* call : calls) {
      latest_ = call;
      call->memory.require_intact();
      if (call->outputs->matches(call->memory)) continue;
      try {
        require_still_right(*call, "concurrent");
      } catch (const Finding& finding) {
        throw Finding("concurrent",
                      fmt::format("with two threads running one plan, {}", finding.what()),
                      finding.mismatch);
      }
      require_same(*call, "beside another call");
    }
  }

  void run_rival_rule() {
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
    const std::vector<Answer>& answers = answers_.of(round, memory.data());
    for (std::size_t i = 0; i < answers.size(); ++i) {
      apply_rival_rule(options_.rule, problem_, memory.tensor(memory.outputs()[i]), answers[i]);
    }
  }

  const BackendPlan& plan_;
  const Problem& problem_;
  const CheckOptions& options_;
  Signature specs_;
  Answers answers_;
  Judge judge_;
  Call first_;
  std::unique_ptr<Call> second_;
  const Call* latest_ = &first_;
};

// Runs the body, and records in the verdict what stopped it.
template <class Body>
void record_outcome(Verdict& verdict, Body body) {
  try {
    body();
  } catch (const Declined& declined) {
    verdict.outcome = Outcome::unsupported;
    verdict.message = declined.what();
  } catch (const Finding& finding) {
    verdict.outcome = Outcome::fail;
    verdict.check = finding.check;
    verdict.message = finding.what();
    verdict.mismatch = finding.mismatch;
  }
}

void describe_plan(const AssayPlanInfo& info, Verdict& verdict) {
  verdict.impl = text_of(info.impl);
  verdict.notice = text_of(info.notice);
  if ((info.behaviours & ASSAY_FLUSHES_SUBNORMALS) != 0)
    verdict.behaviours.emplace_back("flushes_subnormals");
  if ((info.behaviours & ASSAY_TRUNCATES_SUMS) != 0)
    verdict.behaviours.emplace_back("truncates_sums");
}

}  // namespace
}  // namespace assay::checking

namespace assay {

Verdict check(const AssayBackend& backend, const Problem& problem, const CheckOptions& options,
              std::span<const std::byte> expectation) {
  const auto announce = [&](std::string_view step) {
    if (options.progress) options.progress(step);
  };
  Verdict verdict;
  std::optional<checking::BackendPlan> plan;
  announce("create");
  checking::record_outcome(
      verdict, [&] { plan.emplace(backend, problem, options.plan, options.source.file); });
  announce("judge");

  // Merely loading a library that was built with -ffast-math turns subnormals off, and the
  // reference must have them.
  std::fesetenv(FE_DFL_ENV);
  if (!plan) {
    verdict.coverage = verdict.sampled = 0;
    if (verdict.outcome == Outcome::fail && !options.dump_file.empty()) {
      dump_inputs(problem, options.source, options.dump_file);
    }
    return verdict;
  }

  checking::describe_plan(plan->info(), verdict);
  checking::Examination examination(*plan, problem, options, expectation);
  checking::record_outcome(verdict, [&] { examination.run(); });
  announce("judge");
  examination.report(verdict);
  if (verdict.outcome == Outcome::fail && !options.dump_file.empty())
    examination.dump(options.dump_file);

  // While the buffers are still mapped: a library may touch what it was last given.
  announce("destroy");
  plan.reset();
  announce("judge");
  return verdict;
}

}  // namespace assay
