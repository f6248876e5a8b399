// A strided convolution, run backwards, without inserting zeros. Position `wide` of the larger
// tensor meets position `narrow` of the smaller one through `tap` when
//   wide + pad = narrow * stride + tap * dilation.
// All positions with one remainder modulo the stride therefore use the same taps, and form a dense
// convolution of their own: a phase. Phases that are alike come as one run, so that a large stride
// costs nothing to plan.
#pragma once

#include <vector>

#include "problems/ops/problem.h"

namespace assay::optimized {

// For p < phases and q < positions, position remainder + p * remainder_step + q * stride sums, over
// j < taps,
//   weight[first_tap + p + j * tap_step] * narrow[first_narrow + q - j * narrow_step].
struct PhaseRun {
  Index remainder = 0, positions = 0;
  Index phases = 1, remainder_step = 1;
  Index taps = 0, first_tap = 0, tap_step = 1;
  Index first_narrow = 0, narrow_step = 1;
  Index width = 1;  // Without taps, each phase stands for this many neighbouring remainders.
};

// Together they hold each of the wide tensor's `extent` positions once. Those with taps come first.
std::vector<PhaseRun> phase_runs(const ConvAxis& axis, Index extent);

}  // namespace assay::optimized
