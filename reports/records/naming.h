// How a record's case is named for people, and recognised again in another run.
#pragma once

#include <string>
#include <string_view>

#include "reports/records/record.h"

namespace assay {

// One key of the record's problem, or "".
std::string problem_field(const Record& record, std::string_view key);

// The operator and its main sizes: "conv ic=3 oc=64 input=224x224 kernel=7x7 stride=2x2".
std::string shape_of(const Record& record);

// Its name, or its shape where it has none; and the same after "suite/".
std::string layer_label(const Record& record);
std::string case_label(const Record& record);

// "cpu avx2 2t"
std::string target_label(const Record& record);

// Equal for the same case at the same ISA, on any backend and thread count. A sweep's failure goes
// by the problem as first found.
std::string case_key(const Record& record);

}  // namespace assay
