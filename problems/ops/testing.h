// Lets tests write a problem as one line.
#pragma once

#include <string_view>

#include "problems/ops/fields.h"

namespace assay {

inline Problem problem_from(std::string_view line) { return parse_problem(line); }

}  // namespace assay
