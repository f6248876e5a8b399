// Notices a time that no honest kernel could have: one that skips its work, or remembers an answer.
#pragma once

#include "problems/ops/problem.h"
#include "reports/records/record.h"

namespace assay {

// Adds a notice where the record's speed is past the f32 peak in its timing, by more than narrow
// types, a fast algorithm and skipping the padding could explain.
void warn_past_peak(Record& record, const Problem& problem);

}  // namespace assay
