// A row of a field table: one key, how it is read into a problem and written from one, and whether
// a plug-in may ignore it. Rows are read, and written, in the order of their table.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "problems/ops/defaults.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"
#include "problems/ops/text/words.h"

namespace assay {

struct GivenField {
  const Field& field;
  const Value& value;
  const Value& all;  // The problem's whole map.
};

struct FieldRow {
  Field field;
  std::function<void(const GivenField&, Problem&)> read;  // Not called for a key that is absent.

  // Nothing where the key is to be left out. The brief form leaves out every default.
  std::function<std::optional<Value>(const Problem&, bool brief)> write;

  // See must_be_read. Null: wherever the brief form has the key.
  std::function<bool(const Problem&)> must_be_read;
};

using FieldTable = std::vector<FieldRow>;

const FieldTable& field_table(Op op);
FieldTable arithmetic_rows();  // The keys that all operators have, besides op and dir.

// For a key that the tensors show anyway, or that only permits something.
inline FieldRow ignorable(FieldRow row) {
  row.must_be_read = [](const Problem&) { return false; };
  return row;
}

// The problem itself, or its geometry.
template <class Part, class AnyProblem>
auto& part_of(AnyProblem& problem) {
  if constexpr (std::is_same_v<Part, Problem>) {
    return problem;
  } else {
    return std::get<Part>(problem.geometry);
  }
}

Index read_bounded(const GivenField& given);  // An integer of at least the field's minimum.

// A key that is one member: a number, a boolean or a word. This fills in the field's kind.
template <class Part, class T>
FieldRow member_row(T Part::*member, std::string_view key, std::string_view meaning,
                    Index minimum = 0, bool required = false) {
  FieldRow row{{key, FieldKind::integer, meaning, minimum, required}};
  T (*read)(const GivenField&) = nullptr;
  Value (*write)(T) = nullptr;
  if constexpr (std::is_same_v<T, Index>) {
    read = read_bounded;
    write = Value::of_integer;
  } else if constexpr (std::is_same_v<T, float>) {
    row.field.kind = FieldKind::real;
    read = [](const GivenField& given) { return read_real(given.field.key, given.value); };
    write = Value::of_real;
  } else if constexpr (std::is_same_v<T, bool>) {
    row.field.kind = FieldKind::boolean;
    read = [](const GivenField& given) { return read_boolean(given.field.key, given.value); };
    write = Value::of_boolean;
  } else {
    row.field.kind = FieldKind::word;
    row.field.words = words::list<T>();
    read = [](const GivenField& given) {
      read_word(given.field.key, given.value, given.field.words);  // A row may have fewer words.
      return words::read<T>(given.field.key, given.value);
    };
    write = [](T word) { return Value::of_text(name(word)); };
  }
  row.read = [=](const GivenField& given, Problem& problem) {
    part_of<Part>(problem).*member = read(given);
  };
  row.write = [=](const Problem& problem, bool brief) -> std::optional<Value> {
    const T value = part_of<Part>(problem).*member;
    if (!brief || required) return write(value);
    const Problem usual = default_problem(problem.op);
    if (value == part_of<Part>(usual).*member) return std::nullopt;
    return write(value);
  };
  return row;
}

// A key that only stands for others, and is never written.
inline std::optional<Value> never_written(const Problem& /*problem*/, bool /*brief*/) {
  return std::nullopt;
}

}  // namespace assay
