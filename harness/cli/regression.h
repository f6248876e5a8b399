// The verdict on a new build beside an old one, as `compare` and `bench --baseline` both give it.
#pragma once

#include <string>

#include "harness/cli/command.h"
#include "reports/comparing/changes.h"

namespace assay {

// --threshold. It writes to `tolerance`, which must outlive it.
Option threshold_option(Tolerance& tolerance);

// The changed verdicts, the table of times and a closing line, ready for a terminal.
std::string describe(const Changes& changes, bool verbose);

int exit_code(const Changes& changes);

}  // namespace assay
