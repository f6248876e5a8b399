// Judges each selected problem's result against the reference.
#pragma once

#include "harness/session/recorder.h"

namespace assay {

RunSummary run_check(const RunOptions& options, Observer& observer);

}  // namespace assay
