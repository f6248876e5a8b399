#include "reports/records/naming.h"

#include <fmt/core.h>

#include <exception>

#include "problems/ops/fields.h"

namespace assay {
namespace {

// Leaving defaults out lets an old record match one from a version that has more keys.
std::string canonical_form(Value problem) {
  for (const char* key : {"name", "count", "data"}) problem.erase(key);
  try {
    return to_string(parse_problem(problem));
  } catch (const std::exception&) {
    return to_flow(problem);  // From a version that knows more than this one.
  }
}

}  // namespace

std::string problem_field(const Record& record, std::string_view key) {
  const Value* value = record.problem.find(key);
  if (value == nullptr) return "";
  std::string text = value->text;
  for (const Value& item : value->items) text += (text.empty() ? "" : "x") + item.text;
  return text;
}

std::string shape_of(const Record& record) {
  std::string shape = problem_field(record, "op");
  for (const std::string_view key :
       {"batch", "groups", "ic", "oc", "input", "kernel", "stride", "m", "n", "k"}) {
    const std::string text = problem_field(record, key);
    const bool all_ones = text == "1" || text == "1x1" || text == "1x1x1";
    const bool is_default = all_ones && (key == "batch" || key == "groups" || key == "stride");
    if (!text.empty() && !is_default) shape += fmt::format(" {}={}", key, text);
  }
  return shape;
}

std::string layer_label(const Record& record) {
  return record.name.empty() ? shape_of(record) : record.name;
}

std::string case_label(const Record& record) {
  return record.suite + (record.suite.empty() ? "" : "/") + layer_label(record);
}

std::string target_label(const Record& record) {
  return fmt::format("{} {} {}t", record.backend, record.isa, record.threads);
}

std::string case_key(const Record& record) {
  return record.suite + '\0' + record.name + '\0' + record.isa + '\0' +
         canonical_form(record.original ? *record.original : record.problem);
}

}  // namespace assay
