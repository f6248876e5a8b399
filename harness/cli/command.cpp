#include "harness/cli/command.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "harness/suites/input_error.h"

namespace assay {

Index parse_integer_option(std::string_view option, std::string_view text, Index least,
                           Index most) {
  Index number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && least <= number && number <= most) return number;
  const std::string range = most == std::numeric_limits<Index>::max()
                                ? fmt::format("of {} or more", least)
                                : fmt::format("from {} to {}", least, most);
  throw InputError({std::string(option)},
                   fmt::format("'{}' will not do; give a whole number {}", text, range));
}

double parse_seconds_option(std::string_view option, std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc() && end == text.end() && std::isfinite(number) && number > 0)
    return number;
  throw InputError(
      {std::string(option)},
      fmt::format("'{}' will not do; give a number of seconds above 0, such as 2.5", text));
}

double parse_percent_option(std::string_view option, std::string_view text, double most) {
  const std::string_view digits = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  double percent = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), percent);
  if (error == std::errc() && end == digits.end() && 0 <= percent && percent <= most)
    return percent / 100;
  throw InputError({std::string(option)},
                   fmt::format("'{}' will not do; give a percentage, such as 5 or 2.5%", text));
}

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> items(1);
  for (const char character : text) {
    if (character == ',') {
      items.emplace_back();
    } else if (character != ' ') {
      items.back() += character;
    }
  }
  return items;
}

}  // namespace assay
