// What suites need to know of problems' keys, apart from any one problem.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "harness/suites/input_error.h"
#include "problems/ops/fields.h"

namespace assay {

inline constexpr std::array kOps = {Op::conv, Op::deconv, Op::ip, Op::gemm, Op::qlinearconv};

const Field* find_field(Op op, std::string_view key);
const Field* find_field(std::string_view key);  // Of the first operator that has it.

// Whether problems of the operator can differ in this key. A gemm has a `dir`, but only one.
bool varies(Op op, std::string_view key);

// The keys of all operators, and then `more`.
std::vector<std::string_view> problem_keys(const std::vector<std::string_view>& more = {});

// Whether giving `stronger` cancels `weaker`: the same key, another way to set the padding, or
// a preset over what it sets.
bool replaces(std::string_view stronger, std::string_view weaker);

// Sets a key over those that it replaces. Where pad_begin or pad_end replaces `pad`, the other
// end keeps its padding.
void override_field(Value& fields, std::string_view key, const Value& value);

// Throws InputError where no problem could have this value for the key.
void check_field(std::string_view key, const Value& value, const Location& location);

}  // namespace assay
