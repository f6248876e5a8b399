#include "problems/ops/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

// Text that no YAML version reads as a number, a boolean, null or syntax.
bool is_plain(std::string_view text) {
  static const std::vector<std::string_view> reserved = {"y",  "n",   "yes",  "no",   "true",
                                                         "on", "off", "null", "false"};
  const auto is_word = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c == '/';
  };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
         std::all_of(text.begin(), text.end(), is_word) &&
         (text == "n" ||
          std::find(reserved.begin(), reserved.end(), lower_case(text)) == reserved.end());
}

std::string as_yaml(std::string_view text) {
  if (is_plain(text)) return std::string(text);
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    const auto code = static_cast<unsigned char>(c);
    out += code < 0x20 || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, c);
  }
  return out + '"';
}

}  // namespace

Value Value::of_text(std::string_view text) { return {Kind::text, std::string(text)}; }
Value Value::of_integer(Index number) { return {Kind::number, std::to_string(number)}; }
Value Value::of_boolean(bool truth) { return {Kind::boolean, truth ? "true" : "false"}; }
Value Value::of_list(std::vector<Value> items) { return {Kind::list, "", std::move(items)}; }

Value Value::of_real(float number) {
  char buffer[32];
  return {Kind::number, {buffer, std::to_chars(buffer, std::end(buffer), number).ptr}};
}

Value Value::of_integers(const Dims& numbers) {
  Value list = of_list({});
  for (const Index number : numbers) list.items.push_back(of_integer(number));
  return list;
}

const Value* Value::find(std::string_view key) const {
  const auto found = std::find(keys.begin(), keys.end(), key);
  return found == keys.end() ? nullptr : &items[found - keys.begin()];
}

Value& Value::set(std::string_view key, Value value) {
  const auto found = std::find(keys.begin(), keys.end(), key);
  if (found != keys.end()) {
    items[found - keys.begin()] = std::move(value);
  } else {
    keys.emplace_back(key);
    items.push_back(std::move(value));
  }
  return *this;
}

void Value::erase(std::string_view key) {
  const auto found = std::find(keys.begin(), keys.end(), key);
  if (found == keys.end()) return;
  items.erase(items.begin() + (found - keys.begin()));
  keys.erase(found);
}

std::string to_flow(const Value& value) {
  if (value.is_scalar()) return value.kind == Value::Kind::text ? as_yaml(value.text) : value.text;
  const bool is_map = value.kind == Value::Kind::map;
  std::string out = is_map ? "{" : "[";
  for (std::size_t i = 0; i < value.items.size(); ++i) {
    if (i > 0) out += ", ";
    if (is_map) out += as_yaml(value.keys[i]) + ": ";
    out += to_flow(value.items[i]);
  }
  return out + (is_map ? "}" : "]");
}

}  // namespace assay
