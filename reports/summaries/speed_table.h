// The tables that `assay bench` prints.
#pragma once

#include <string>
#include <vector>

#include "reports/records/record.h"

namespace assay {

// One table for each suite, with a row for each layer and the totals. The records' text must be
// printable already.
std::string layer_tables(const std::vector<Record>& records, const std::vector<Peak>& peaks);

// The suites' totals and their geometric mean, where there are several; what plans cost to create
// and pack; and the key to the columns.
std::string speed_summary(const std::vector<Record>& records, const std::vector<Peak>& peaks);

}  // namespace assay
