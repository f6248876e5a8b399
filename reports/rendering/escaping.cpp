#include "reports/rendering/escaping.h"

#include <fmt/core.h>

#include <cctype>

namespace assay {
namespace {

// The length of the C0 or C1 control, or of the U+FFFE or U+FFFF, that starts the text; else 0.
std::size_t control_bytes(std::string_view text) {
  const auto byte = [&](std::size_t at) {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return 1;
  if (byte(0) == 0xc2 && byte(1) < 0xa0) return 2;
  return byte(0) == 0xef && byte(1) == 0xbf && byte(2) >= 0xbe ? 3 : 0;
}

std::string_view entity(char character) {
  return character == '&' ? "&amp;" : character == '<' ? "&lt;" : character == '>' ? "&gt;" : "";
}

}  // namespace

std::string without_controls(std::string_view text, bool keeps_lines) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const bool is_kept = keeps_lines && text.front() == '\n';
    const std::string_view control = text.substr(0, is_kept ? 0 : control_bytes(text));
    for (const char byte : control)
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    if (control.empty()) result += text.front();
    text.remove_prefix(control.empty() ? 1 : control.size());
  }
  return result;
}

std::string escape_xml(std::string_view text, bool keeps_lines) {
  std::string result;
  for (const char character : without_controls(text, keeps_lines)) {
    const std::string_view escaped = character == '"' ? "&quot;" : entity(character);
    result += escaped.empty() ? std::string_view(&character, 1) : escaped;
  }
  return result;
}

std::string escape_markdown(std::string_view text) {
  const std::string plain = without_controls(text);
  const auto is_word = [&](std::size_t at) {
    return at < plain.size() && std::isalnum(static_cast<unsigned char>(plain[at])) != 0;
  };
  std::string result;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const char character = plain[at];
    const bool inside_word = at > 0 && is_word(at - 1) && is_word(at + 1);
    const bool is_markup =
        std::string_view("\\`*[]|~$#@").find(character) != std::string_view::npos;
    if (is_markup || (character == '_' && !inside_word)) result += '\\';
    result += entity(character).empty() ? std::string_view(&character, 1) : entity(character);
  }
  return result;
}

std::string escape_csv(std::string_view text) {
  std::string cell = without_controls(text);
  const std::size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && cell.find_first_of("=+-@") == first) cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char character : cell) quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

}  // namespace assay
