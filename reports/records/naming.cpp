#include "reports/records/naming.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <exception>

#include "problems/ops/fields.h"

namespace assay {
namespace {

Value without_case_keys(Value fields) {
  for (const char* key : {"name", "count", "data"}) fields.erase(key);
  return fields;
}

}  // namespace

const Value& drawn_problem(const Record& record) {
  return record.original ? *record.original : record.problem;
}

int drawn_threads(const Record& record) {
  return record.original_threads > 0 ? record.original_threads : record.threads;
}

std::optional<Problem> known_problem(Value fields) {
  try {
    return parse_problem(without_case_keys(std::move(fields)));
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::string one_line_form(const Value& fields) {
  const std::optional<Problem> problem = known_problem(fields);
  return problem ? to_string(*problem) : to_flow(without_case_keys(fields));
}

std::string problem_field(const Record& record, std::string_view key) {
  const Value* value = drawn_problem(record).find(key);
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

std::string backend_label(const Record& record) {
  return record.backend + (record.peer ? " (peer)" : "");
}

std::string contract_of(const Record& record) {
  Value contract = record.contract;
  for (const std::string& behaviour : record.behaviours) {
    contract.set(behaviour, Value::of_boolean(true));
  }
  const std::string text = to_flow(contract);
  return text.substr(1, text.size() - 2);
}

std::string backtrace_of(const Record& record) {
  return fmt::format("{}", fmt::join(record.backtrace, "\n"));
}

std::string case_key(const Record& record) {
  return record.suite + '\0' + record.name + '\0' + record.isa + '\0' +
         one_line_form(record.sibling_of ? *record.sibling_of : drawn_problem(record));
}

}  // namespace assay
