// What a run's verdicts come to. The terminal's last line, the exit code and every report take it
// from here, so that none of them can show a green that another would not.
#pragma once

#include <string>
#include <string_view>

#include "reports/summaries/tally.h"

namespace assay {

enum class Conclusion { passed, failed, regressed, incomplete, nothing_checked };

std::string_view name(Conclusion conclusion);  // "PASSED"

struct Ruling {
  Conclusion conclusion = Conclusion::passed;
  std::string caveat;  // What the counts do not make plain: "cpu passed only 2 of 2000 cases".
};

// A pass takes a real result from each backend under test: a known failure is none, and nor is an
// empty problem, unless nothing else was asked for. A backend that passed less than the share
// `min_checked` of its cases fails.
Ruling conclude(const Tally& tally, double min_checked);

}  // namespace assay
