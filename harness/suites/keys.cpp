#include "harness/suites/keys.h"

#include <algorithm>
#include <optional>
#include <string>

#include "problems/ops/scalars.h"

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
  std::vector<Value> numbers = {value};
  if (field.kind == FieldKind::axes && value.kind != Value::Kind::map) {
    numbers = value.items;
    if (value.is_scalar()) {
      for (const std::string& part : split(lower_case(value.text), 'x')) {
        numbers.push_back({Value::Kind::number, part});
      }
    }
  }
  for (const Value& number : numbers) {
    if (read_integer(field.key, number) >= field.minimum) continue;
    reject(field.key, number, "at least " + std::to_string(field.minimum));
  }
}

void check_by_parsing(std::string_view key, const Value& value) {
  std::optional<ProblemError> first;
  for (const Op op : kOps) {
    if (find_field(op, key) == nullptr) continue;
    for (const std::string_view dtype : {"f32", "f16", "u8", "s8", "u8:s8:u8", "s8:u8:s8"}) {
      try {
        parse_problem(roomy_problem(op, dtype).set(key, value));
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
  return stronger == weaker || (is_whole(stronger) && (is_whole(weaker) || is_end(weaker))) ||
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
    if (field.kind == FieldKind::integer || field.kind == FieldKind::axes) {
      check_sizes(field, value);
    } else {
      check_by_parsing(key, value);
    }
  } catch (const ProblemError& error) {
    throw InputError(location, error.what());
  }
}

}  // namespace assay
