// How a record's case is named for people, and recognised again in another run.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "problems/ops/problem.h"
#include "reports/records/record.h"

namespace assay {

// A sweep's failure counts under the problem and the threads that were drawn, not its shrunk form.
const Value& drawn_problem(const Record& record);
int drawn_threads(const Record& record);

// Nothing for the problem of a version that knows more than this one.
std::optional<Problem> known_problem(Value fields);

// The one-line form, without defaults, and so the same in a version that has more keys.
std::string one_line_form(const Value& fields);

// One key of the problem as drawn, or "".
std::string problem_field(const Record& record, std::string_view key);

// The operator and its main sizes: "conv ic=3 oc=64 input=224x224 kernel=7x7 stride=2x2".
std::string shape_of(const Record& record);

// Its name, or its shape where it has none; and the same after "suite/".
std::string layer_label(const Record& record);
std::string case_label(const Record& record);

// "cpu avx2 2t"
std::string target_label(const Record& record);

// "cpu", or "onednn (peer)"
std::string backend_label(const Record& record);

// "alignment: 32, reentrant: false", or "". It includes the declared behaviours.
std::string contract_of(const Record& record);

std::string backtrace_of(const Record& record);  // One frame on each line.

// Equal for the same case at the same ISA, on any backend and thread count. A sweep's failure goes
// by the problem that a pass would have had.
std::string case_key(const Record& record);

}  // namespace assay
