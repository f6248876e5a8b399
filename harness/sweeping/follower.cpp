#include "harness/sweeping/follower.h"

namespace assay {

const Follower::Knowledge& Follower::knowledge(const SweepSpace& space, const Target& target,
                                               Runner& runner) {
  const std::lock_guard lock(mutex_);
  Knowledge& known = known_[{&space, target.backend, target.isa, target.threads}];
  if (known.acceptance) return known;
  // A backend that declines late will do so among the first problems that it plans.
  int runs_left = 200;
  known.acceptance.emplace(space.ranges, runner.settings().seed, [&](const Problem& problem) {
    if (!runner.takes(problem, target, Depth::plan)) return false;
    if (known.depth == Depth::plan && runs_left-- <= 0) return true;
    if (runner.takes(problem, target, Depth::brief)) return true;
    known.depth = Depth::brief;
    return false;
  });
  return known;
}

std::optional<Problem> Follower::nearest(const SweepSpace& space, Index number, int attempt,
                                         Target& target, bool may_drop_threads, Runner& runner) {
  Target simplest = target;
  if (may_drop_threads) simplest.threads = 1;
  const Knowledge& known = knowledge(space, simplest, runner);
  const auto find = [&] {
    return known.acceptance->nearest(number, attempt, [&](const Problem& problem) {
      return runner.takes(problem, target, known.depth);
    });
  };
  std::optional<Problem> found = find();
  if (found || target == simplest) return found;
  target = simplest;
  return find();
}

}  // namespace assay
