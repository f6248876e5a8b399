#include "harness/sweeping/failures.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/generating/shrinking.h"
#include "harness/running/diagnosis.h"
#include "harness/sweeping/shrink.h"
#include "problems/ops/fields.h"

namespace assay {
namespace {

// What must agree before one failure is taken to shrink as another did.
std::string kind_of(const Trial& failure) {
  const Problem& problem = failure.subject.problem;
  const Record& record = failure.record;
  return fmt::format("{} {} {} {} {} {} {} {}", failure.target.backend, failure.target.isa,
                     name(problem.op), name(problem.direction), is_float(problem.types.src),
                     name(record.status), record.check, algorithm_of(record.impl));
}

bool same_form(const Trial& a, const Trial& b) {
  return a.subject.problem == b.subject.problem && a.target.backend == b.target.backend &&
         a.target.isa == b.target.isa && a.record.status == b.record.status;
}

}  // namespace

Failures::Filed Failures::add(const Trial& failure) {
  const std::string kind = kind_of(failure);
  auto group = std::find_if(groups_.begin(), groups_.end(), [&](const FailureGroup& known) {
    return known.kinds.contains(kind) && failure.target.threads >= known.shrunk.target.threads &&
           contains(failure.subject.problem, known.shrunk.subject.problem);
  });
  if (group == groups_.end()) {
    if (groups_.size() == kGroupLimit) {
      ++unshrunk_;
      return {failure.record};
    }
    const Trial shrunk = shrinker_(failure);
    group = std::find_if(groups_.begin(), groups_.end(), [&](const FailureGroup& known) {
      return same_form(known.shrunk, shrunk);
    });
    if (group == groups_.end()) group = groups_.insert(groups_.end(), {shrunk});
    if (shrunk.record.dump != group->shrunk.record.dump) {
      std::error_code absent;
      std::filesystem::remove(shrunk.record.dump, absent);  // The group has its dump already.
    }
    group->kinds.insert(kind);
  }
  Filed filed{group->shrunk.record, ++group->count == 1};
  filed.record.suite = failure.record.suite;
  filed.record.name = failure.record.name;
  filed.record.original = failure.record.problem;
  filed.record.original_threads = failure.record.threads;
  filed.record.sibling_of = failure.record.sibling_of;
  return filed;
}

Trial shrink_in_worker(const Trial& failure, const RunSettings& settings,
                       const std::function<bool()>& has_time) {
  Runner runner(settings);

  // Each step that hangs costs the whole time limit, so the steps get a short one. The last check
  // has the real limit, and so a step that was merely slow cannot stand as the result.
  const auto check = [&](const Case& subject, const Target& target) {
    if (!has_time()) return Record{};
    const double brief = default_timeout(subject.problem) / 8;
    const double timeout = std::min(brief, settings.timeout_s.value_or(brief));
    return runner.check(subject, target, {.timeout_s = timeout, .is_final = false});
  };
  const auto schedules = [&](const Case& subject, const Target& target) {
    return has_time() ? runner.schedules(subject, target) : std::vector<std::string>{};
  };

  // One that passes alone may need what its worker ran before. Or a busy machine made it miss its
  // time limit, and that is not worth shrinking.
  Trial start = failure;
  const auto fails_after = [&](const std::vector<Predecessor>& after) {
    Target target = failure.target;
    target.after = after;
    return has_time() &&
           is_failure(
               runner.check(failure.subject, target, {.is_final = false, .fresh_worker = true})
                   .status);
  };
  const bool timed_out = failure.record.status == Status::timeout;
  bool is_real = fails_after({});
  if (!is_real && !timed_out) {
    is_real = true;
    if (!fails_after({}) && !fails_after({}))
      start.target.after =
          find_culprits(failure.history, fails_after).value_or(std::vector<Predecessor>{});
  }
  const Trial shrunk = is_real ? shrink(start, {check, schedules}) : start;

  // A race does not fail every time. Where the shrunk form will not fail again, the first stands.
  constexpr int kConfirmations = 5;
  for (Trial candidate : {shrunk, start}) {
    for (int attempt = 0; attempt < kConfirmations; ++attempt) {
      candidate.record = runner.check(candidate.subject, candidate.target, {.fresh_worker = true});
      candidate.history.clear();
      if (is_failure(candidate.record.status)) return candidate;
    }
  }
  Trial unrepeated = failure;
  unrepeated.record.notices.push_back(fmt::format(
      "this did not fail again in {} runs: look for a race, or a busy machine", kConfirmations));
  return unrepeated;
}

}  // namespace assay
