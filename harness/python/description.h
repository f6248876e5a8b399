// Problems as JSON, for the Python package, which so repeats none of the plug-in interface's
// structs.
#pragma once

#include <string>

#include "assay/plugin.h"
#include "problems/ops/problem.h"

namespace assay::python {

// {"op", "tensors": [...], "attributes": {name: value}, "asks": [name...]}. `asks` lists the
// attributes that a kernel would be wrong to ignore. `given` is the same problem.
std::string describe(const Problem& problem, const AssayProblem& given);

// {op: [key...]}
std::string describe_keys();

}  // namespace assay::python
