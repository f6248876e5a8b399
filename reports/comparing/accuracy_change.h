// Whether a kernel that still passes has become less accurate than it was.
#pragma once

#include <string>

#include "reports/records/record.h"

namespace assay {

// What shows that `after` is clearly worse, or "". Another order of summation is not, nor is the
// luck of a small output. A record without headroom shows nothing.
std::string lost_accuracy(const Record& before, const Record& after);

}  // namespace assay
