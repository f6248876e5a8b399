// A case is a problem with what its suite says of it: a label, a weight, its data, and what is
// expected of each backend.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/suites/input_error.h"
#include "problems/ops/problem.h"
#include "problems/ops/value.h"

namespace assay {

// One entry of `known_failures` or `require_support`.
struct CaseRule {
  std::vector<std::string> backends, isas;  // Empty: all of them.
  Value match;  // For each key, a list of values, of which the case must have one.
  std::string reason;
  Location location;
};

struct Expectations {
  std::vector<CaseRule> known_failures, required_support;
};

struct Case {
  std::string suite;  // Empty for a problem from the command line.
  std::string name;   // Empty where none was given. Not unique: a matrix repeats it.
  Index count = 1;
  std::string data;  // A safetensors file's path, usable from the working directory, or empty.
  Problem problem;
  Location location;
  std::shared_ptr<const Expectations> expectations;  // May be null.
};

// The one-line form that -p takes: the problem, with `name` and `data` where the case has them.
std::string to_string(const Case& subject);

// The first rule that covers the case on this backend and ISA, or null. `backend` is a name or a
// plug-in's path; a rule may name a plug-in by its path or by its file's stem.
const CaseRule* find_known_failure(const Case& subject, std::string_view backend,
                                   std::string_view isa);
const CaseRule* find_required_support(const Case& subject, std::string_view backend,
                                      std::string_view isa);

}  // namespace assay
