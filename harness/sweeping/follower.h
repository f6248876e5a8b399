// Finds a sweep other problems for those that a backend declines.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>

#include "harness/generating/acceptance.h"
#include "harness/running/runner.h"

namespace assay {

// For any number of threads. It learns of each backend once, when that first declines a case.
class Follower {
 public:
  // In the place of the case of that number. With `may_drop_threads`, a backend that takes nothing
  // at the target's thread count gets one thread.
  std::optional<Problem> nearest(const SweepSpace& space, Index number, int attempt, Target& target,
                                 bool may_drop_threads, Runner& runner);

 private:
  struct Knowledge {
    Depth depth = Depth::plan;  // At which it declines. A Python kernel may do so as it runs.
    std::optional<Acceptance> acceptance;
  };

  const Knowledge& knowledge(const SweepSpace& space, const Target& target, Runner& runner);

  std::mutex mutex_;
  std::map<std::tuple<const SweepSpace*, std::string, std::string, int>, Knowledge> known_;
};

}  // namespace assay
