// Reading one value of a field, as people type it. Each reader throws ProblemError for `key`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "problems/ops/value.h"
#include "problems/tensor/data_type.h"

namespace assay {

std::string lower_case(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);  // Trims each part.
std::string joined(const std::vector<std::string_view>& words);         // "a, b or c"

// "KEY is VALUE; it must be EXPECTED"
[[noreturn]] void reject(std::string_view key, const Value& value, std::string_view expected);

Index read_integer(std::string_view key, const Value& value);
float read_real(std::string_view key, const Value& value);  // Finite.
bool read_boolean(std::string_view key, const Value& value);

// Of a value that has been validated, and so needs no key for an error.
inline Index integer_of(const Value& value) { return read_integer("", value); }

// Any type: validation has the last word. `use` only chooses those that an error suggests.
DataType read_type(std::string_view key, const Value& value, TypeUse use = TypeUse::input);
std::vector<std::string_view> type_names(TypeUse use);

// A list, "3x3" or one number, each at least `minimum`.
Dims read_sizes(std::string_view key, const Value& value, Index minimum);

// The index of the word among the choices, in any letter case.
std::size_t read_word(std::string_view key, const Value& value,
                      const std::vector<std::string_view>& choices);

}  // namespace assay
