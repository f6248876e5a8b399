// Two rules that other harnesses use, so that the fault catalogue can score them beside ours.
#pragma once

#include "harness/checking/check.h"
#include "harness/checking/guards/call_memory.h"
#include "harness/checking/judging/answers.h"

namespace assay::checking {

// The single round that the rule runs.
Round rival_round(Rule rule, const Signature& specs);

// Throws a Finding where the rule would fail the output.
void apply_rival_rule(Rule rule, const Problem& problem, const TensorBuffer& output,
                      const Answer& answer);

}  // namespace assay::checking
