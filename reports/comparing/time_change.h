// Whether a time changed, allowing for noise within a run and between runs. All of it works on the
// logarithm of new time over old, since noise multiplies.
#pragma once

#include <string_view>
#include <vector>

#include "reports/records/record.h"

namespace assay {

enum class Pace { faster, slower, same, inconclusive };

std::string_view name(Pace pace);

struct Shift {
  double log_ratio = 0;
  double error = 0;    // Its standard error.
  double freedom = 0;  // The degrees of freedom behind that error.

  // Of two runs whose timings have repetitions, and otherwise 0: the error without what a whole run
  // shares, and the standard deviation of one repetition.
  double own_error = 0, scatter = 0;
};

struct TimeChange {
  double ratio = 1, low = 1, high = 1;  // New over old, and its interval.
  Pace pace = Pace::inconclusive;
  double error = 0;  // Of its Shift.
};

// From two sides timed in the same rounds. A process keeps its luck in memory placement for life,
// so only repetitions, which have fresh processes, count as independent.
Shift interleaved_shift(const Timing& before, const Timing& after);

// From one timing for each run on each side. Enough runs show the noise between them. With fewer it
// is taken to be `noise`, a standard deviation for one run, plus the signs of noise in the timings.
Shift separate_shift(const std::vector<const Timing*>& before,
                     const std::vector<const Timing*>& after, double noise);

// A machine that is slower for a whole run is slower for all its layers, so a layer that stands out
// from the others can be told far more exactly. One shift for each layer, with what they share
// taken out; its error is infinite where that cannot be done.
std::vector<Shift> relative_shifts(const std::vector<Shift>& layers);

// Of a sum of times, each part weighted by its old time. Errors that are not independent add up in
// full, as when one run found the whole machine busy.
Shift total_shift(const std::vector<Shift>& parts, const std::vector<double>& weights,
                  bool independent);

// The intervals of that many comparisons all hold together with 95% confidence (Bonferroni).
// Slower and faster need an interval clear of 1 and a ratio past the threshold; same needs the
// whole interval inside the threshold.
TimeChange judge(const Shift& shift, Index comparisons, double threshold);

// The t that Student's distribution passes, on either side, with this probability.
double student_quantile(double probability, double freedom);

}  // namespace assay
