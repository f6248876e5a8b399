// What an interrupted run left that the same run, started again, can keep.
#pragma once

#include <optional>
#include <string>

#include "reports/records/reading.h"

namespace assay {

// The file's whole cases, of that many records each; `ends.back()` is where to go on writing.
// Nothing where there is no file, or an empty one. Throws ResultsError where it is of other work,
// of another build or of another kind of machine than `header`.
std::optional<Results> resumable_results(const std::string& path, const RunHeader& header,
                                         Index records_per_case);

}  // namespace assay
