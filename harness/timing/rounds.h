// Shares a time budget among several sides in short turns, so that their samples pair up.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

#include "harness/timing/sampling.h"

namespace assay {

inline constexpr double kSlowCallSeconds = 0.5;

struct RoundSettings {
  double seconds = 0.25;  // For each side.
  bool cold = false;
  std::size_t fewest = 6;  // It takes six for a 95% interval. Very slow calls make do with half.
};

// Times one slice. Returns nothing where the side has failed, and is then not asked again.
using Side = std::function<std::optional<Slice>(const SliceRequest& request)>;

// Each side's time for one call, in each round; none for a side that failed. Every round asks
// every side once, starting with a different one.
std::vector<std::vector<double>> time_in_rounds(const std::vector<Side>& sides,
                                                const RoundSettings& settings);

}  // namespace assay
