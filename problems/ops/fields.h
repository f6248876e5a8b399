// A problem as text. One field list for each operator drives parsing, printing, plug-in
// attributes, the schema and shrinking.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "problems/ops/problem.h"
#include "problems/ops/value.h"

namespace assay {

enum class FieldKind {
  integer,
  axes,  // One integer for each spatial axis; a single one stands for all.
  real,
  boolean,
  word,  // One of `words`, or an alias.
  types,
  bias,
  compute,
  post_ops,
  quantities,
  integers,  // A list of any length.
  pre_ops,
  strides
};

struct Field {
  std::string_view key;
  FieldKind kind = FieldKind::integer;
  std::string_view meaning;
  Index minimum = 0;  // Of integer and axes fields.
  bool required = false;
  std::vector<std::string_view> words;
};

// Every key that a problem of this operator takes. A case's name, count and data are not here.
const std::vector<Field>& field_list(Op op);

// Fills in the defaults and validates. Throws ProblemError.
Problem parse_problem(const Value& fields);

// From the one-line form, such as "{op: gemm, m: 2, n: 3, k: 4}". The braces may be left out, and
// a case's name and count are passed over.
Problem parse_problem(std::string_view line);

// Every default filled in, axis keys as full lists, padding as pad_begin and pad_end. A key that
// only an extension uses is left out where it is not used, so a problem's identity in stored
// results does not depend on the version that wrote them.
Value full_fields(const Problem& problem);

// Only what differs from the defaults, in the shortest form. Both parse back to the same problem.
Value brief_fields(const Problem& problem);

// The one-line form: to_flow(brief_fields(problem)).
std::string to_string(const Problem& problem);

// Whether a kernel that follows its tensors' types, shapes and strides, and has never heard of this
// key, could get this problem wrong.
bool must_be_read(const Problem& problem, std::string_view key);

// "; did you mean 'x'?" where a word is a likely slip for one of the choices, or else "".
std::string suggestion(std::string_view word, const std::vector<std::string_view>& choices);

}  // namespace assay
