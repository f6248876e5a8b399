#include "reports/records/json_parser.h"

#include <nlohmann/json.hpp>

namespace assay {
namespace {

using Parser = nlohmann::json;

// Takes the parser's events as they come: a tree of the library's own would double the time.
class ValueBuilder {
 public:
  bool null() { return true; }
  bool boolean(bool truth) { return add(Value::of_boolean(truth)); }
  bool number_integer(std::int64_t number) { return add_number(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) { return add_number(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) { return add_number(text); }
  bool string(std::string& text) { return add(Value::of_text(text)); }
  bool binary(Parser::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(Value::Kind::map); }
  bool start_array(std::size_t /*size*/) { return open(Value::Kind::list); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  bool key(std::string& text) {
    key_ = text;
    return true;
  }
  bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Parser::exception&) {
    return false;
  }

  Value root;

 private:
  static constexpr std::size_t kDeepest = 32;  // Values are copied and destroyed by recursion.

  static constexpr std::size_t kUsualKeys = 32;  // Of a record, and of its problem.

  bool add_number(std::string text) { return add({Value::Kind::number, std::move(text)}); }

  bool add(Value&& value) {
    if (open_.empty()) {
      root = std::move(value);
      return true;
    }
    if (open_.back()->kind == Value::Kind::map) open_.back()->keys.push_back(key_);
    open_.back()->items.push_back(std::move(value));
    return true;
  }

  bool open(Value::Kind kind) {
    add({kind});
    open_.push_back(open_.empty() ? &root : &open_.back()->items.back());
    if (kind == Value::Kind::map && open_.size() <= 2) {
      open_.back()->keys.reserve(kUsualKeys);
      open_.back()->items.reserve(kUsualKeys);
    }
    return open_.size() <= kDeepest;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  std::vector<Value*> open_;
  std::string key_;
};

}  // namespace

std::optional<Value> parse_json(std::string_view text) {
  ValueBuilder builder;
  if (!Parser::sax_parse(text.begin(), text.end(), &builder)) return std::nullopt;
  return std::move(builder.root);
}

}  // namespace assay
