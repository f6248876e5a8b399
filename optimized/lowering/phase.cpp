#include "optimized/lowering/phase.h"

#include <algorithm>
#include <numeric>

namespace assay::optimized {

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
  Index begin = 0;
  for (const Index end : with_taps) {
    const Index shorter = std::clamp(extent % axis.stride, begin, end);
    if (begin < shorter) runs.push_back({begin, positions(begin), shorter - begin});
    if (shorter < end) runs.push_back({shorter, positions(shorter), end - shorter});
    begin = end + 1;
  }
  return runs;
}

}  // namespace assay::optimized
