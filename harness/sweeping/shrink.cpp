#include "harness/sweeping/shrink.h"

#include <algorithm>
#include <set>
#include <utility>

#include "harness/generating/shrinking.h"
#include "problems/ops/fields.h"

namespace assay {
namespace {

// A wrong value may show under another fill as it shrinks. A hang may turn into a crash, which is
// far cheaper to go on with, but never the other way.
bool fails_alike(const Record& next, const Record& last) {
  if (last.status == Status::timeout && next.status == Status::crash) return true;
  const auto is_special = [](const Record& record) {
    return record.check == kSupportCheck || record.check == kHarnessCheck;
  };
  return next.status == last.status &&
         (next.check == last.check || (!is_special(next) && !is_special(last)));
}

// An earlier problem that matters is a sibling, and must stay one: it takes each change to a key
// that the two share.
Problem in_step(const Problem& earlier, const Problem& before, const Problem& after) {
  const Value old = brief_fields(before), next = brief_fields(after);
  Value fields = brief_fields(earlier);
  for (const Field& field : field_list(before.op)) {
    const Value *own = fields.find(field.key), *shared = old.find(field.key);
    if (own != shared && (own == nullptr || shared == nullptr || *own != *shared)) continue;
    fields.erase(field.key);
    if (const Value* value = next.find(field.key)) fields.set(field.key, *value);
  }
  try {
    return parse_problem(fields);
  } catch (const ProblemError&) {
    return earlier;
  }
}

class Shrinker {
 public:
  Shrinker(Trial failure, const Prober& prober) : best_(std::move(failure)), prober_(prober) {}

  Trial run() {
    for (bool progressed = true; progressed;) {
      progressed = simplify_target();
      progressed = simplify_problem() || progressed;
    }
    return std::move(best_);
  }

 private:
  bool simplify_target() {
    const Target before = best_.target;
    Target target = before;
    target.schedule.clear();
    if (!before.schedule.empty()) attempt(best_.subject.problem, target);
    target = best_.target;
    for (target.threads = 1; target.threads < std::min(before.threads, 8); ++target.threads) {
      for (Predecessor& earlier : target.after) {
        if (earlier.threads == before.threads || earlier.threads == target.threads - 1)
          earlier.threads = target.threads;
      }
      if (attempt(best_.subject.problem, target)) break;
    }
    return best_.target != before;
  }

  // After a success the list is new but much the same, so the pass goes on from about where it
  // was: the steps before that point have just been refused.
  bool simplify_problem() {
    bool progressed = false;
    std::vector<Problem> steps = simpler_problems(best_.subject.problem);
    for (std::size_t at = 0; at < steps.size() && has_budget();) {
      if (attempt(steps[at], target_for(steps[at]))) {
        progressed = true;
        steps = simpler_problems(best_.subject.problem);
        at -= std::min<std::size_t>(at, 2);
      } else {
        ++at;
      }
    }
    return progressed;
  }

  // A forced schedule may not exist for another problem; then the same algorithm stands in.
  Target target_for(const Problem& problem) const {
    Target target = best_.target;
    for (Predecessor& earlier : target.after)
      earlier.problem = in_step(earlier.problem, best_.subject.problem, problem);
    if (target.schedule.empty()) return target;
    const std::vector<std::string> listed = prober_.schedules({.problem = problem}, target);
    if (std::find(listed.begin(), listed.end(), target.schedule) != listed.end()) return target;
    const auto kindred = std::find_if(listed.begin(), listed.end(), [&](const std::string& other) {
      return algorithm_of(other) == algorithm_of(target.schedule);
    });
    if (kindred != listed.end()) target.schedule = *kindred;
    return target;
  }

  bool has_budget() const {
    // Each attempt runs all the predecessors again.
    return std::ssize(tried_) * (1 + std::ssize(best_.target.after)) < kShrinkChecks &&
           timeouts_ < kShrinkTimeouts;
  }

  bool attempt(const Problem& problem, const Target& target) {
    const std::string key = std::to_string(target.threads) + to_string(problem) + target.schedule;
    if (!has_budget() || !tried_.insert(key).second) return false;
    Trial next{best_.subject, target};
    next.subject.problem = problem;
    next.record = prober_.check(next.subject, target);
    if (next.record.status == Status::timeout) ++timeouts_;
    if (!fails_alike(next.record, best_.record)) return false;
    best_ = std::move(next);
    return true;
  }

  Trial best_;
  const Prober& prober_;
  std::set<std::string> tried_;
  int timeouts_ = 0;
};

}  // namespace

Trial shrink(Trial failure, const Prober& prober) {
  return Shrinker(std::move(failure), prober).run();
}

}  // namespace assay
