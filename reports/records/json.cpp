#include "reports/records/json.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <type_traits>

#include "reports/records/fields.h"

namespace assay {
namespace {

using namespace record_fields;
using Json = nlohmann::ordered_json;

// Escaping all but ASCII keeps each line one line for readers that also split at U+2028, and keeps
// control characters from a terminal.
std::string to_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json tree(double number) {
  if (std::isfinite(number)) return number;
  return std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf";
}

Json tree(const Value& value) {
  Json json = value.kind == Value::Kind::list ? Json::array() : Json::object();
  switch (value.kind) {
    case Value::Kind::text:
      return value.text;
    case Value::Kind::boolean:
      return value.text == "true";
    case Value::Kind::number:
      json = Json::parse(value.text, nullptr, false);
      return json.is_number() ? json : Json(value.text);
    case Value::Kind::list:
      for (const Value& item : value.items) json.push_back(tree(item));
      break;
    case Value::Kind::map:
      for (std::size_t at = 0; at < value.keys.size(); ++at) {
        json[value.keys[at]] = tree(value.items[at]);
      }
      break;
  }
  return json;
}

Json tree(const std::map<std::string, std::string>& texts) { return texts; }
Json tree(Status status) { return name(status); }
Json tree(Pair<const int> pair) { return Json::array({pair.first, pair.second}); }
Json tree(Pair<const double> pair) { return Json::array({tree(pair.first), tree(pair.second)}); }
Json tree(Words<const bool> words) { return words.truth ? words.yes : words.no; }
Json tree(Whole<const double> whole) { return std::llround(whole.number); }

template <class T>
Json tree(const T& value);

template <class T>
Json tree(const std::optional<T>& value) {
  return value ? tree(*value) : Json();
}

template <class T>
Json tree(const std::vector<T>& list) {
  Json json = Json::array();
  for (const T& item : list) json.push_back(tree(item));
  return json;
}

template <class List>
Json tree(ByName<List> named) {
  Json json = Json::object();
  for (const auto& item : named.list) json[item.name] = tree(item);
  return json;
}

template <class T>
bool is_set(const T& member) {
  if constexpr (requires { member.empty(); }) {
    return !member.empty();
  } else if constexpr (std::is_same_v<T, Value>) {
    return !member.keys.empty();
  } else {
    return static_cast<bool>(member);
  }
}

struct Writer {
  Json json;

  template <class T>
  void operator()(const char* key, const T& member) {
    json[key] = tree(member);
  }
  template <class T>
  void operator()(const char* key, const T& member, Presence presence) {
    if (presence != Presence::if_set || is_set(member)) (*this)(key, member);
  }
  static void group(const char* /*key*/, bool is_present, const auto& list) {
    if (is_present) list();
  }
};

template <class T>
Json tree(const T& value) {
  if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else {
    Writer writer;
    list_fields(writer, value);
    return std::move(writer.json);
  }
}

}  // namespace

std::string to_json(const Value& value) { return to_line(tree(value)); }

std::string to_json(const RunHeader& header) {
  Writer writer{Json::object({{"type", "run"}, {"format", kResultsFormat}})};
  list_fields(writer, header);
  return to_line(writer.json);
}

std::string to_json(const Record& record) {
  Writer writer{Json::object({{"type", "result"}})};
  list_fields(writer, record);
  return to_line(writer.json);
}

}  // namespace assay
