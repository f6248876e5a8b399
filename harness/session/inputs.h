// Keeps the results from taking the place of a file that the run reads.
#pragma once

#include "harness/session/lineup.h"

namespace assay {

// Throws InputError where `out` is a suite, a data file that one names, a file of a backend's, the
// tuning database, or any other code.
void protect_inputs(const RunOptions& options, const Lineup& lineup);

}  // namespace assay
