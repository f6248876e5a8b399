#include "optimized/planning/schedule.h"

#include <fmt/core.h>

#include <charconv>

#include "problems/ops/text/scalars.h"

namespace assay::optimized {

Index Schedule::choice(std::string_view key, Index lowest, Index highest) const {
  for (const auto& [name, value] : choices) {
    if (name == key && lowest <= value && value <= highest) return value;
  }
  throw ScheduleError(
      fmt::format("a {} schedule needs {}, from {} to {}", algorithm, key, lowest, highest));
}

std::string to_string(const Schedule& schedule) {
  std::string text = schedule.algorithm;
  for (const auto& [name, value] : schedule.choices) text += fmt::format(" {}={}", name, value);
  return text;
}

Schedule parse_schedule(std::string_view text) {
  Schedule schedule;
  for (const std::string& word : split(text.substr(0, text.find('(')), ' ')) {
    if (word.empty()) continue;
    if (schedule.algorithm.empty()) {
      schedule.algorithm = word;
      continue;
    }
    const std::vector<std::string> parts = split(word, '=');
    const std::string& digits = parts.back();
    Index value = 0;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (parts.size() != 2 || read.ec != std::errc{} || read.ptr != digits.data() + digits.size()) {
      throw ScheduleError(fmt::format("'{}' in a schedule is not of the form name=integer", word));
    }
    schedule.choices.emplace_back(parts[0], value);
  }
  return schedule;
}

}  // namespace assay::optimized
