// What a reader makes of one call: the fields of a problem, not yet validated, or a refusal.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "harness/suites/data_file.h"
#include "problems/ops/problem.h"
#include "problems/ops/value.h"

namespace assay::importing {

struct Draft {
  Value fields;
  std::string name;
  Index count = 1;
  std::vector<std::string> notes;  // Where the problem is not quite what the input said.
  std::vector<StoredTensor> data;
  bool sums_in_f16 = false;  // The suite gives the problem the contract `sum_bits: 11`.

  Draft& set(std::string_view key, std::string_view text);
  Draft& set(std::string_view key, Index number);
  Draft& set(std::string_view key, const Dims& numbers);
  void set_types(std::string_view src, std::string_view wei, std::string_view dst);
  void set_layouts(Layout src, Layout dst);
  void add_post_op(Value post_op);

  // `key` is scales, zero_points or strides.
  void set_quantity(std::string_view key, std::string_view role, Value value);
};

// A layout does not change the arithmetic, so one that no problem has is a note, not a skip.
inline constexpr const char* kOtherLayout =
    "a blocked, strided or permuted layout becomes a plain one";

// The input is well formed, but no problem says the same. The message is the reason.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The input breaks its own grammar.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Both throw Malformed, naming `what`. A size is from 0 to kSizeLimit.
Index read_size(std::string_view what, std::string_view text);
float read_number(std::string_view what, std::string_view text);

// Input, cut to a length that suits a message, in quotes.
std::string excerpt(std::string_view text);

// Whether `word` is one of the space-separated `words`.
bool is_one_of(std::string_view word, std::string_view words);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace assay::importing
