#include "harness/suites/case.h"

#include <algorithm>
#include <filesystem>

#include "harness/suites/keys.h"
#include "problems/ops/scalars.h"

namespace assay {
namespace {

// A problem has a value where setting it changes nothing. So every spelling that a problem may use
// works in a rule too.
bool has_value(const Case& subject, const std::string& key, const Value& value) {
  if (key == "name") return subject.name == value.text;
  if (key == "suite") return subject.suite == value.text;
  const Problem& problem = subject.problem;
  if (find_field(problem.op, key) == nullptr) return false;
  Value fields = full_fields(problem);
  override_field(fields, key, value);
  try {
    return parse_problem(fields) == problem;
  } catch (const ProblemError&) {
    return false;
  }
}

bool matches(const Case& subject, const Value& match) {
  for (std::size_t i = 0; i < match.keys.size(); ++i) {
    const std::vector<Value>& choices = match.items[i].items;
    const auto holds = [&](const Value& value) { return has_value(subject, match.keys[i], value); };
    if (std::none_of(choices.begin(), choices.end(), holds)) return false;
  }
  return true;
}

bool covers(const std::vector<std::string>& names, std::string_view name) {
  const std::string stem = lower_case(std::filesystem::path(name).stem().string());
  return names.empty() || std::any_of(names.begin(), names.end(), [&](const std::string& listed) {
           return listed == name || lower_case(listed) == stem;
         });
}

const CaseRule* find_rule(std::vector<CaseRule> Expectations::*rules, const Case& subject,
                          std::string_view backend, std::string_view isa,
                          std::string_view check = "") {
  if (!subject.expectations) return nullptr;
  for (const CaseRule& rule : *subject.expectations.*rules) {
    if (!check.empty() && !covers(rule.checks, check)) continue;
    if (covers(rule.backends, backend) && covers(rule.isas, isa) && matches(subject, rule.match)) {
      return &rule;
    }
  }
  return nullptr;
}

}  // namespace

std::string to_string(const Case& subject) {
  Value line;
  if (!subject.name.empty()) line.set("name", Value::of_text(subject.name));
  const Value fields = brief_fields(subject.problem);
  for (std::size_t i = 0; i < fields.keys.size(); ++i) line.set(fields.keys[i], fields.items[i]);
  if (!subject.data.empty()) line.set("data", Value::of_text(subject.data));
  return to_flow(line);
}

const CaseRule* find_known_failure(const Case& subject, std::string_view backend,
                                   std::string_view isa, std::string_view check) {
  return find_rule(&Expectations::known_failures, subject, backend, isa, check);
}

const CaseRule* find_required_support(const Case& subject, std::string_view backend,
                                      std::string_view isa) {
  return find_rule(&Expectations::required_support, subject, backend, isa);
}

void gather_contracts(const Case& subject, std::string_view backend, std::string_view isa,
                      Value& keys) {
  if (!subject.expectations) return;
  for (const CaseRule& rule : subject.expectations->contracts) {
    if (!covers(rule.backends, backend) || !covers(rule.isas, isa) || !matches(subject, rule.match))
      continue;
    for (std::size_t i = 0; i < rule.contract.keys.size(); ++i) {
      if (keys.find(rule.contract.keys[i]) == nullptr)
        keys.set(rule.contract.keys[i], rule.contract.items[i]);
    }
  }
}

const std::vector<std::string_view>& check_names() {
  static const std::vector<std::string_view> names = {
      "exact",          "random",          "realistic",
      "extreme",        "special",         "data",
      "rounding",       "unwritten",       "canary",
      "input-modified", "packed-modified", "registers",
      "upper-halves",   "repeat",          "concurrent",
      "leak",           "error",           "timed",
      "create",         "guard-end",       "guard-start",
      "misaligned",     "destroy",         "judge",
      "timing",         "required-support"};
  return names;
}

}  // namespace assay
