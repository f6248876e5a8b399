// Reads the one-line form, so that the kernel library needs no YAML library.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>
#include <string>

#include "problems/ops/value.h"

namespace assay {
namespace {

constexpr int kNestingLimit = 16;
constexpr std::string_view kSpaces = " \t\r\n";

class FlowReader {
 public:
  explicit FlowReader(std::string_view text) : text_(text) {}

  Value whole() {
    Value result = value(0);
    if (peek() != '\0' || at_ < text_.size()) fail("the end of the text");
    return result;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw std::invalid_argument(
        at_ < text_.size() ? fmt::format("expected {} at '{}'", expected, text_.substr(at_, 20))
                           : fmt::format("expected {}, but the text ends", expected));
  }

  // The next character that is not space or a comment; 0 at the end.
  char peek() {
    while (true) {
      at_ = std::min(text_.find_first_not_of(kSpaces, at_), text_.size());
      if (at_ == text_.size()) return '\0';
      if (text_[at_] != '#') return text_[at_];
      at_ = std::min(text_.find('\n', at_), text_.size());
    }
  }

  bool take(char wanted) {
    const bool found = peek() == wanted;
    if (found) ++at_;
    return found;
  }

  char escaped() {
    const char letter = text_[at_++];
    if (letter == 'n' || letter == 't') return letter == 'n' ? '\n' : '\t';
    if (letter == '"' || letter == '\\' || letter == '/') return letter;
    const std::string_view digits = text_.substr(at_, 2);
    unsigned code = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
    if (letter != 'x' || end != digits.data() + 2) fail(R"(one of the escapes \" \\ \n \t \x00)");
    at_ += 2;
    return static_cast<char>(code);
  }

  std::string quoted(char quote) {
    std::string result;
    while (at_ < text_.size()) {
      const char next = text_[at_++];
      if (next == '\'' && quote == '\'' && text_.substr(at_).starts_with('\'')) {
        result += text_[at_++];
      } else if (next == quote) {
        return result;
      } else {
        result += next == '\\' && quote == '"' && at_ < text_.size() ? escaped() : next;
      }
    }
    fail("a closing quote");
  }

  // A value may hold colons, as in u8:s8:u8.
  std::string scalar(bool is_key) {
    const char first = peek();
    if (first == '"' || first == '\'') return quoted(text_[at_++]);
    const std::size_t end = text_.find_first_of(is_key ? ",[]{}#:" : ",[]{}#", at_);
    std::string_view word = text_.substr(at_, end - at_);
    word = word.substr(0, word.find_last_not_of(kSpaces) + 1);
    if (word.empty()) fail(is_key ? "a key" : "a value");
    if (word.find(": ") != std::string_view::npos) fail("a comma, or braces round the map,");
    at_ += word.size();
    return std::string(word);
  }

  Value value(int depth) {
    if (depth > kNestingLimit) fail(fmt::format("at most {} levels of brackets", kNestingLimit));
    const bool is_map = take('{');
    if (!is_map && !take('[')) return Value::of_text(scalar(false));
    const char closing = is_map ? '}' : ']';
    Value result{is_map ? Value::Kind::map : Value::Kind::list};
    while (!take(closing)) {
      if (is_map) {
        const std::string key = scalar(true);
        if (result.find(key) != nullptr) {
          throw std::invalid_argument(fmt::format("the key '{}' is given twice; keep one", key));
        }
        if (!take(':')) fail(fmt::format("a colon after '{}'", key));
        result.keys.push_back(key);
      }
      result.items.push_back(value(depth + 1));
      if (!take(',') && peek() != closing) fail(fmt::format("a comma or '{}'", closing));
    }
    return result;
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

Value parse_flow(std::string_view text) { return FlowReader(text).whole(); }

}  // namespace assay
