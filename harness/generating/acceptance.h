// What a backend accepts, learnt by asking it, so that a sweep can spend its cases there. Nothing
// is taken from the reasons that it gives.
//
// Learning finds `anchors`: plain problems that the backend takes. For a drawn problem that it
// declines, `nearest` starts from an anchor and takes over one drawn key after another, as far as
// the backend allows. So a GEMM that needs n in multiples of 8 keeps the drawn m and k.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/suites/ranges.h"

namespace assay {

using Accepts = std::function<bool(const Problem&)>;

// Everything here depends on its arguments and the backend's answers alone.
class Acceptance {
 public:
  Acceptance(Ranges ranges, std::uint64_t seed, const Accepts& accepts);

  // An accepted problem in the place of the sweep's case of that number, within the ranges.
  // `attempt` counts from 0, and each gives another.
  std::optional<Problem> nearest(Index number, int attempt, const Accepts& accepts) const;

 private:
  Ranges ranges_;
  std::uint64_t seed_;
  std::map<std::string, std::vector<Problem>> anchors_;  // By operator, direction and rank.
};

}  // namespace assay
