#include "reports/summaries/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace assay {
namespace {

std::size_t character_count(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string three_digits(double number, std::string_view unit) {
  return fmt::format("{:.{}f} {}", number, number < 9.995 ? 2 : number < 99.95 ? 1 : 0, unit);
}

}  // namespace

std::string to_string(const Table& table) {
  constexpr std::size_t kGap = 2;
  std::vector<std::size_t> widths(table.columns.size(), 0);
  for (const auto& row : table.rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      widths.at(at) = std::max(widths.at(at), character_count(row[at]));
    }
  }
  std::vector<std::string> titles;
  std::size_t whole_width = 0;
  for (std::size_t at = 0; at < widths.size(); ++at) {
    titles.push_back(table.columns[at].title);
    if (widths[at] == 0) continue;
    widths[at] = std::max(widths[at], character_count(titles[at]));
    whole_width += widths[at] + (whole_width == 0 ? 0 : kGap);
  }

  const auto to_line = [&](const std::vector<std::string>& row) {
    if (row.empty()) return std::string(whole_width, '-') + '\n';
    std::string line;
    for (std::size_t at = 0; at < row.size(); ++at) {
      if (widths[at] == 0) continue;
      const std::string padding(widths[at] - character_count(row[at]), ' ');
      line += table.columns[at].numeric ? padding + row[at] : row[at] + padding;
      line.append(kGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return line + '\n';
  };
  std::string text = to_line(titles);
  for (const auto& row : table.rows) text += to_line(row);
  return text;
}

std::string format_seconds(double seconds) {
  if (seconds >= 0.9995) return three_digits(seconds, "s");
  if (seconds >= 0.9995e-3) return three_digits(seconds * 1e3, "ms");
  if (seconds >= 0.9995e-6) return three_digits(seconds * 1e6, "us");
  return fmt::format("{:.0f} ns", seconds * 1e9);
}

std::string format_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  constexpr std::array<std::string_view, 6> kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return three_digits(bytes, kUnits[unit]);
}

std::string format_share(double share) {
  return std::isinf(share) ? "over 100%" : fmt::format("{:.0f}%", 100 * share);
}

std::string format_ratio(double ratio) {
  const int decimals =
      ratio > 0 && ratio < 0.1 ? 1 - static_cast<int>(std::floor(std::log10(ratio))) : 2;
  return fmt::format("{:.{}f}x", ratio, decimals);
}

std::string format_figure(double number) {
  if (number == 0) return "0";
  if (number < 0.1 || number >= 1e4) return fmt::format("{:.1e}", number);
  return fmt::format("{:.{}f}", number, number < 1 ? 2 : number < 10 ? 1 : 0);
}

std::string counted(Index count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace assay
