// Turns what happened to a case into its record, and applies what its suite expected.
#pragma once

#include "harness/running/runner.h"

namespace assay {

// The object that `list --json` prints: name, count and data, and the problem with every default.
Value full_fields(const Case& subject);

// A record that says which case and target it is of, and how to repeat it. Its status is `pass`.
Record open_record(const Case& subject, const Target& target, const RunSettings& settings);

void note_verdict(Record& record, const Verdict& verdict);
void note_failure(Record& record, const BackendFailure& failure);
void note_predecessors(Record& record, const std::vector<Predecessor>& after);
void note_excuses(Record& record, const std::vector<Value>& contracts);
void note_too_large(Record& record, Index needed_bytes, Index limit_bytes);

// Required support, then known failures. `plugin_name` is the name that the plug-in gives itself.
void apply_expectations(Record& record, const Case& subject, const std::string& plugin_name,
                        const RunSettings& settings);

}  // namespace assay
