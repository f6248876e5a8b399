#include "harness/suites/keys.h"

#include <algorithm>
#include <optional>
#include <string>

#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

// A problem that leaves as much room as it can for any one key to change.
Value roomy_problem(Op op, std::string_view dtype) {
  Value fields;
  for (const Field& field : field_list(op)) {
    if (field.required) fields.set(field.key, Value::of_integer(field.minimum));
  }
  return fields.set("op", Value::of_text(name(op))).set("dtype", Value::of_text(dtype));
}

void check_sizes(const Field& field, const Value& value) {
  if (field.kind == FieldKind::integer) read_integer(field.key, value);
  read_sizes(field.key, value, field.minimum);
}

// Problems between which every valid value of a key fits one.
std::vector<Value> roomy_problems(Op op) {
  std::vector<Value> problems;
  for (const char* dtype : {"f32", "f16", "u8", "s8", "u8:s8:u8", "s8:u8:s8"}) {
    problems.push_back(roomy_problem(op, dtype));
  }
  for (const char* more :
       {"{dir: bwd_data}", "{dir: bwd_weights}", "{input: [1, 1]}", "{input: [1, 1, 1]}"}) {
    const Value change = parse_flow(more);
    for (const std::size_t base : {0, 2}) {
      problems.push_back(Value(problems[base]).set(change.keys[0], change.items[0]));
    }
  }
  return problems;
}

void check_by_parsing(std::string_view key, const Value& value) {
  std::optional<ProblemError> first;
  for (const Op op : kOps) {
    if (find_field(op, key) == nullptr) continue;
    for (Value& fields : roomy_problems(op)) {
      try {
        override_field(fields, key, value);
        parse_problem(fields);
        return;
      } catch (const ProblemError& error) {
        if (!first) first = error;
      }
    }
  }
  if (first) throw *first;
}

}  // namespace

const Field* find_field(Op op, std::string_view key) {
  for (const Field& field : field_list(op)) {
    if (field.key == key) return &field;
  }
  return nullptr;
}

const Field* find_field(std::string_view key) {
  for (const Op op : kOps) {
    if (const Field* field = find_field(op, key)) return field;
  }
  return nullptr;
}

bool varies(Op op, std::string_view key) {
  const Field* field = find_field(op, key);
  return field != nullptr && field->words.size() != 1;
}

std::vector<std::string_view> problem_keys(const std::vector<std::string_view>& more) {
  std::vector<std::string_view> keys;
  for (const Op op : kOps) {
    for (const Field& field : field_list(op)) {
      if (find_field(field.key) == &field) keys.push_back(field.key);
    }
  }
  keys.insert(keys.end(), more.begin(), more.end());
  return keys;
}

bool replaces(std::string_view stronger, std::string_view weaker) {
  const auto is_whole = [](std::string_view key) { return key == "pad" || key == "auto_pad"; };
  const auto is_end = [](std::string_view key) { return key == "pad_begin" || key == "pad_end"; };
  const bool is_preset = weaker == "dtype" || weaker == "scales" || weaker == "zero_points";
  return stronger == weaker || (stronger == "preset" && is_preset) ||
         (is_whole(stronger) && (is_whole(weaker) || is_end(weaker))) ||
         (is_end(stronger) && is_whole(weaker));
}

void override_field(Value& fields, std::string_view key, const Value& value) {
  if (const Value* pad = fields.find("pad"); pad != nullptr && replaces(key, "pad")) {
    const Value both_ends = *pad;
    fields.set("pad_begin", both_ends).set("pad_end", both_ends);
  }
  for (const std::string& weaker : std::vector(fields.keys)) {
    if (replaces(key, weaker)) fields.erase(weaker);
  }
  fields.set(key, value);
}

void check_field(std::string_view key, const Value& value, const Location& location) {
  const Field& field = *find_field(key);
  try {
    if (field.kind == FieldKind::integer || field.kind == FieldKind::axes ||
        field.kind == FieldKind::integers) {
      check_sizes(field, value);
    } else {
      check_by_parsing(key, value);
    }
  } catch (const ProblemError& error) {
    throw InputError(location, error.what());
  }
}

}  // namespace assay
