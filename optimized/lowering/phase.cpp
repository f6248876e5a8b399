#include "optimized/lowering/phase.h"

#include <algorithm>
#include <numeric>

namespace assay::optimized {
namespace {

// Whether a gap between taps is one more of the run's: as large as those, and as far on.
bool continues(const PhaseRun& run, Index remainder, Index width, Index positions) {
  return run.taps == 0 && run.width == width && run.positions == positions &&
         (run.phases == 1 || remainder == run.remainder + run.phases * run.remainder_step);
}

}  // namespace

std::vector<PhaseRun> phase_runs(const ConvAxis& axis, Index extent) {
  const Index shared = std::gcd(axis.stride, axis.dilation), period = axis.stride / shared;
  const Index remainders = std::min(axis.stride, extent);
  const auto positions = [&](Index remainder) { return ceil_div(extent - remainder, axis.stride); };

  std::vector<PhaseRun> runs;
  Dims with_taps;
  for (Index tap = 0; tap < std::min(axis.kernel, period); ++tap) {
    const Index reach = tap * axis.dilation - axis.pad_begin;
    const Index first_narrow = -floor_div(reach, axis.stride);
    const Index remainder = reach + first_narrow * axis.stride;
    if (remainder >= remainders) continue;
    with_taps.push_back(remainder);
    const Index taps = ceil_div(axis.kernel - tap, period);
    if (!runs.empty() && runs.back().first_narrow == first_narrow && runs.back().taps == taps &&
        runs.back().positions == positions(remainder)) {
      ++runs.back().phases;
    } else {
      runs.push_back({remainder, positions(remainder), 1, axis.dilation, taps, tap, period,
                      first_narrow, axis.dilation / shared});
    }
  }
  std::ranges::sort(runs, {}, &PhaseRun::remainder);

  // The remainders between those have no taps, and still owe their bias and post-ops.
  std::ranges::sort(with_taps);
  with_taps.push_back(remainders);
  const auto add_gap = [&](Index begin, Index end) {
    if (begin == end) return;
    if (!runs.empty() && continues(runs.back(), begin, end - begin, positions(begin))) {
      PhaseRun& run = runs.back();
      run.remainder_step = (begin - run.remainder) / run.phases;
      ++run.phases;
    } else {
      runs.push_back({.remainder = begin, .positions = positions(begin), .width = end - begin});
    }
  };
  Index begin = 0;
  for (const Index end : with_taps) {
    const Index shorter = std::clamp(extent % axis.stride, begin, end);
    add_gap(begin, shorter);
    add_gap(shorter, end);
    begin = end + 1;
  }
  return runs;
}

}  // namespace assay::optimized
