#include "reports/comparing/default_plan.h"

#include <algorithm>

#include "reports/comparing/changes.h"
#include "reports/summaries/statistics.h"

namespace assay {
namespace {

constexpr double kMostLuck = 1.5;  // Between two processes that run one plan.

bool impl_spells_schedule(const Record& record) {
  return !record.schedule.empty() && record.impl.find(record.schedule) != std::string::npos;
}

bool is_no_change(double ratio) { return std::max(ratio, 1 / ratio) <= 1 + Tolerance{}.threshold; }

}  // namespace

bool winner_is_default(const Record& usual, const Record& winner,
                       const std::vector<Record>& finalists, Index listed) {
  if (!usual.timing || !winner.timing || usual.impl != winner.impl) return false;
  const bool is_unique = std::ranges::count(finalists, winner.impl, &Record::impl) == 1;
  if (is_unique && impl_spells_schedule(winner)) return true;
  const Estimate gain = estimate_ratio(usual.timing->samples_s, winner.timing->samples_s);
  // No other schedule has this `impl`, though the default may be a plan that is not listed.
  if (is_unique && std::ssize(finalists) == listed)
    return gain.low < kMostLuck && gain.high > 1 / kMostLuck;
  return is_no_change(gain.median);
}

bool tuned_is_default(const Record& usual, const Record& tuned, bool impl_varies) {
  if (tuned.is_default) return *tuned.is_default;
  if (!usual.timing || !tuned.timing || tuned.impl.empty() || usual.impl != tuned.impl)
    return false;
  if (impl_spells_schedule(tuned)) return true;
  const Tolerance tolerance;
  const TimeChange change = judge(
      separate_shift({&*usual.timing}, {&*tuned.timing}, tolerance.noise), 1, tolerance.threshold);
  return is_no_change(change.ratio) || (impl_varies && change.pace == Pace::inconclusive);
}

}  // namespace assay
