// A case is a problem with what its suite says of it: a label, a weight, its data, and what is
// expected of each backend.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/suites/input_error.h"
#include "problems/ops/problem.h"
#include "problems/ops/value.h"

namespace assay {

// One entry of `known_failures`, `require_support` or `contracts`.
struct CaseRule {
  std::vector<std::string> backends, isas;  // Empty: all of them.
  Value match;  // For each key, a list of values, of which the case must have one.
  std::string reason;
  Location location;
  std::vector<std::string> checks;  // Of a known failure. Empty: all of them.
  Value contract;                   // The keys of a contract.
};

// The innermost suite's rules come first.
struct Expectations {
  std::vector<CaseRule> known_failures, required_support, contracts;
};

inline constexpr std::array kRuleLists = {
    &Expectations::known_failures, &Expectations::required_support, &Expectations::contracts};

// All that a record's `check` may be.
const std::vector<std::string_view>& check_names();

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
// plug-in's path; a rule may name a plug-in by its path or by its file's stem. An empty `check`
// stands for any.
const CaseRule* find_known_failure(const Case& subject, std::string_view backend,
                                   std::string_view isa, std::string_view check = "");
const CaseRule* find_required_support(const Case& subject, std::string_view backend,
                                      std::string_view isa);

// Adds to `keys` those of every contract that covers the case, where it does not have them yet.
void gather_contracts(const Case& subject, std::string_view backend, std::string_view isa,
                      Value& keys);

}  // namespace assay
