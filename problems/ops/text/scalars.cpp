#include "problems/ops/text/scalars.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include "problems/ops/fields.h"

namespace assay {
namespace {

// Insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

template <class Number>
std::errc read_number(const Value& value, Number& number) {
  std::string_view text = trimmed(value.text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ptr == text.data() + text.size() ? result.ec : std::errc::invalid_argument;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.emplace_back(trimmed(text.substr(0, end)));
  }
  return parts;
}

std::string joined(const std::vector<std::string_view>& words) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 == words.size() ? " or " : ", ";
    text += words[i];
  }
  return text;
}

std::string suggestion(std::string_view word, const std::vector<std::string_view>& choices) {
  constexpr std::size_t kLongestWord = 64;
  const std::string lower = lower_case(word.substr(0, kLongestWord));
  std::size_t best = lower.size() / 3 + 1;
  std::string text;
  for (const std::string_view choice : choices) {
    const bool extends = choice.size() >= 3 && lower.starts_with(choice);
    const std::size_t distance = extends ? 1 : edit_distance(lower, choice);
    if (distance >= best) continue;
    best = distance;
    text = fmt::format("; did you mean '{}'?", choice);
  }
  return text;
}

void reject(std::string_view key, const Value& value, std::string_view expected) {
  constexpr std::size_t kShown = 80;
  std::string shown = value.is_scalar() && value.text.empty() ? "empty" : to_flow(value);
  if (shown.size() > kShown) shown = shown.substr(0, kShown) + "...";
  throw ProblemError(std::string(key),
                     fmt::format("{} is {}; it must be {}", key, shown, expected));
}

Index read_integer(std::string_view key, const Value& value) {
  Index number = 0;
  const std::errc error = read_number(value, number);
  if (error == std::errc::result_out_of_range) reject(key, value, "small enough for 64 bits");
  if (error != std::errc{}) reject(key, value, "a whole number in decimal digits");
  return number;
}

float read_real(std::string_view key, const Value& value) {
  float number = 0;
  if (read_number(value, number) != std::errc{} || !std::isfinite(number)) {
    reject(key, value, "a finite number in the range of f32, such as 0.5");
  }
  return number;
}

bool read_boolean(std::string_view key, const Value& value) {
  const std::string text = lower_case(trimmed(value.text));
  if (text == "true" || text == "yes" || text == "on" || text == "1") return true;
  if (text == "false" || text == "no" || text == "off" || text == "0") return false;
  reject(key, value, "true or false");
}

DataType read_type(std::string_view key, const Value& value, TypeUse use) {
  if (const auto type = parse_data_type(trimmed(value.text))) return *type;
  reject(key, value, joined(type_names(use)) + suggestion(value.text, type_names(use)));
}

std::vector<std::string_view> type_names(TypeUse use) {
  std::vector<std::string_view> names;
  for (const DataType type : data_types(use)) names.push_back(name(type));
  return names;
}

Dims read_sizes(std::string_view key, const Value& value, Index minimum) {
  if (value.kind == Value::Kind::map) reject(key, value, "a number or a list of numbers");
  std::vector<Value> items = value.items;
  if (value.is_scalar()) {
    for (const std::string& part : split(lower_case(value.text), 'x')) {
      items.push_back({Value::Kind::number, part});
    }
  }
  Dims numbers;
  for (const Value& item : items) {
    numbers.push_back(read_integer(key, item));
    if (numbers.back() < minimum) reject(key, item, fmt::format("at least {}", minimum));
  }
  return numbers;
}

std::size_t read_word(std::string_view key, const Value& value,
                      const std::vector<std::string_view>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), lower_case(trimmed(value.text)));
  if (found == choices.end()) reject(key, value, joined(choices) + suggestion(value.text, choices));
  return found - choices.begin();
}

}  // namespace assay
