// Everything that happens to a plan between `create` and `destroy`.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "harness/checking/backend_plan.h"
#include "harness/checking/guards/snapshot.h"
#include "harness/checking/judging/judge.h"

namespace assay::checking {

class Examination {
 public:
  // The arguments must outlive this; the plan, only until `run` has ended.
  Examination(const BackendPlan& plan, const Problem& problem, const CheckOptions& options,
              std::span<const std::byte> expectation);

  // These two throw Finding or Declined. The second is for when the plan has been destroyed: it
  // makes more like it.
  void run();
  void look_for_leak(const AssayBackend& backend);

  void report(Verdict& verdict) const;
  void dump(const std::string& file) const;

 private:
  // A call's memory, and what is known of the last round that ran on it.
  struct Call {
    CallMemory memory;
    Round round;
    RoundAnswers answers;
    std::optional<Snapshot> outputs;
  };

  void announce(std::string_view step) const;
  void load(Call& call, const Round& round, Poison poison);
  void run_once(const Call& call);
  void run_round(Call& call, const Round& round, Poison poison);
  void require_same(Call& call, std::string_view check, std::string_view when);
  void repeat(int turn);
  void run_concurrently();
  void run_rival_rule();

  const BackendPlan& plan_;
  const Problem& problem_;
  const CheckOptions& options_;
  Signature specs_;
  Answers answers_;
  Judge judge_;
  Call first_;
  std::unique_ptr<Call> second_;
  const Call* latest_ = &first_;
  double call_s_ = reference::kInfinity;  // The quickest so far.
};

}  // namespace assay::checking
