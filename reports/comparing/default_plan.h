// Whether a tuned plan is the one that the backend would have chosen anyway. Two timings of one
// plan differ by noise alone, which must not pass for a gain or a loss. But a backend may give all
// its plans the same `impl`, so an equal one proves little by itself.
#pragma once

#include <vector>

#include "reports/records/record.h"

namespace assay {

// The tuner's decision, which it records. The winner is timed, and is one of the finalists, which
// are of `listed` schedules in all.
bool winner_is_default(const Record& usual, const Record& winner,
                       const std::vector<Record>& finalists, Index listed);

// The recorded decision, or else an estimate from two timed records, as `bench` with and without a
// database gives them. `impl_varies`: the backend has been seen to give more than one.
bool tuned_is_default(const Record& usual, const Record& tuned, bool impl_varies);

}  // namespace assay
