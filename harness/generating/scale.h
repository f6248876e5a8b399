// How large a drawn problem is. Most faults need only a remainder, so most problems are tiny. The
// rest cross the block sizes and the widths of counters.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "problems/tensor/index.h"

namespace assay::drawing {

enum class Tier {
  small,
  stretched,  // One size crosses a power of two, up to 2^17; the others are tiny.
  wide,       // Two sizes are in the hundreds or thousands.
  big         // Every size has several blocks.
};

struct Scale {
  Tier tier = Tier::small;

  // Of a small problem. It bounds the cost of checking: multiply-adds, and kElementEffort for each
  // element.
  double effort = 0;
};

inline constexpr double kElementEffort = 30;

// A geometry's sizes, by what may be done to them.
struct Sizes {
  std::vector<Index*> free;                       // Trimmed or stretched.
  std::vector<Index*> only_stretched;             // Such as a window's stride.
  std::vector<std::pair<Index*, Index>> growing;  // In a big problem, with their proportions.
};

// Changes the sizes to suit the scale. `effort` says what they cost as they are.
void fit(const Scale& scale, const Sizes& sizes, const std::function<double()>& effort);

}  // namespace assay::drawing
