#include "reports/records/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <numeric>
#include <sstream>

#include "reports/records/encoding.h"
#include "reports/records/fields.h"
#include "reports/records/json_parser.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

using namespace record_fields;

// What is wrong with one line. The reader adds where it is.
struct BadLine {
  std::string cause;
};

void require(bool holds, std::string_view key, std::string_view wanted) {
  if (!holds) throw BadLine{fmt::format("'{}' should be {}", key, wanted)};
}

// Each `convert` moves one field out of the line's tree.
void convert(Value& from, std::string_view key, std::string& to) {
  require(from.kind == Value::Kind::text, key, "text");
  to = std::move(from.text);
}

void convert(Value& from, std::string_view key, bool& to) {
  require(from.kind == Value::Kind::boolean, key, "true or false");
  to = from.text == "true";
}

void convert(Value& from, std::string_view key, Value& to) {
  require(from.kind == Value::Kind::map, key, "an object");
  to = std::move(from);
}

template <class Number>
requires std::is_arithmetic_v<Number>
void convert(Value& from, std::string_view key, Number& to) {
  const char* end = from.text.data() + from.text.size();
  const auto parsed = std::from_chars(from.text.data(), end, to);  // Takes "nan" and "inf" too.
  require(parsed.ec == std::errc() && parsed.ptr == end, key,
          std::is_integral_v<Number> ? "a whole number" : "a number");
}

void convert(Value& from, std::string_view /*key*/, Status& to) {
  for (std::size_t at = 0; at < kStatusCount; ++at) {
    to = static_cast<Status>(at);
    if (name(to) == from.text) return;
  }
  throw BadLine{fmt::format("'{}' is not a status", from.text)};
}

void convert(Value& from, std::string_view key, Words<bool>& to) {
  std::string word;
  convert(from, key, word);
  to.truth = word == to.yes;
}

void convert(Value& from, std::string_view key, Whole<double>& to) {
  convert(from, key, to.number);
}

void convert(Value& from, std::string_view key, std::map<std::string, std::string>& to) {
  require(from.kind == Value::Kind::map, key, "an object");
  for (std::size_t at = 0; at < from.keys.size(); ++at)
    convert(from.items[at], key, to[from.keys[at]]);
}

template <class T>
void convert(Value& from, std::string_view key, Pair<T>& to) {
  require(from.kind == Value::Kind::list && from.items.size() == 2, key, "a list of two");
  convert(from.items[0], key, to.first);
  convert(from.items[1], key, to.second);
}

template <class Struct>
requires std::is_class_v<Struct>
void convert(Value& from, std::string_view key, Struct& to);

template <class T>
void convert(Value& from, std::string_view key, std::optional<T>& to) {
  convert(from, key, to.emplace());
}

template <class T>
void convert(Value& from, std::string_view key, std::vector<T>& to) {
  require(from.kind == Value::Kind::list, key, "a list");
  to.resize(from.items.size());
  for (std::size_t at = 0; at < to.size(); ++at) convert(from.items[at], key, to[at]);
}

template <class List>
void convert(Value& from, std::string_view key, ByName<List>& to) {
  require(from.kind == Value::Kind::map, key, "an object");
  for (std::size_t at = 0; at < from.keys.size(); ++at) {
    to.list.push_back({.name = from.keys[at]});
    convert(from.items[at], key, to.list.back());
  }
}

// An absent field leaves its member as it is.
struct Reader {
  Value& object;

  void operator()(std::string_view key, auto&& member, Presence presence = Presence::always) const {
    const auto found = std::find(object.keys.begin(), object.keys.end(), key);
    if (found != object.keys.end()) {
      convert(object.items[found - object.keys.begin()], key, member);
    } else if (presence == Presence::required) {
      throw BadLine{fmt::format("'{}' is missing", key)};
    }
  }
  void group(std::string_view key, bool /*is_present*/, const auto& list) const {
    if (object.find(key) != nullptr) list();
  }
};

template <class Struct>
requires std::is_class_v<Struct>
void convert(Value& from, std::string_view key, Struct& to) {
  require(from.kind == Value::Kind::map, key, "an object");
  const Reader reader{from};
  list_fields(reader, to);
}

bool is_positive(double number) { return std::isfinite(number) && number > 0; }

RunHeader read_header(Value& line) {
  Index format = 0;
  Reader{line}("format", format, Presence::required);
  if (format > kResultsFormat) {
    throw BadLine{fmt::format("this is format {}, and this Assay reads up to {}; use a newer Assay",
                              format, kResultsFormat)};
  }
  RunHeader header;
  convert(line, "the line", header);
  require(1 <= header.shard && header.shard <= header.shard_count, "shard",
          "[I, N], I from 1 to N");
  std::erase_if(header.peaks, [](const Peak& peak) {
    return !is_positive(peak.flops_per_s) || !is_positive(peak.bytes_per_s);
  });
  return header;
}

// A line that another program wrote may give the median alone.
void complete(Timing& timing) {
  require(is_positive(timing.median_s), "median_s", "above 0");
  if (timing.samples_s.empty()) timing.samples_s = {timing.median_s};
  require(std::ranges::all_of(timing.samples_s, is_positive), "samples_s", "above 0");
  if (timing.high_s == 0) timing.low_s = timing.high_s = timing.median_s;
  if (timing.repetitions.empty()) return;
  const auto rounds =
      std::accumulate(timing.repetitions.begin(), timing.repetitions.end(), Index{0});
  require(rounds == std::ssize(timing.samples_s) && std::ranges::min(timing.repetitions) > 0,
          "heats", "counts that add up to the number of samples");
}

Record read_record(Value& line) {
  Record record;
  convert(line, "the line", record);
  require(record.count >= 0, "count", "0 or more");
  if (record.timing) complete(*record.timing);
  return record;
}

constexpr const char* kNoHeader =
    "this is not a results file, or its first line is lost; `--out FILE` writes one";

// Returns false for a type of line that this version does not know.
bool add_line(Results& results, Value line) {
  const Value* type = line.find("type");
  const std::string word = type != nullptr ? type->text : "";
  const bool is_first = results.ends.empty();
  if (is_first && word != "run") throw BadLine{kNoHeader};
  if (word.empty()) throw BadLine{"'type' is missing"};
  if (is_first) {
    results.header = read_header(line);
  } else if (word == "run") {
    throw BadLine{"a second run starts here; give each run its own file, and name them all"};
  } else if (word == "result") {
    results.records.push_back(read_record(line));
  }
  return is_first || word == "result";
}

// The file may be a pipe, so its first line cannot be read again.
std::string whole_as_utf8(const std::string& first_line, std::istream& rest,
                          const std::string& path) {
  std::ostringstream bytes;
  bytes << first_line << (rest.eof() ? "" : "\n") << rest.rdbuf();
  const std::optional<std::string> text = to_utf8(bytes.str(), wide_encoding(first_line));
  if (!text) throw ResultsError(path + ": this is not text, or it is cut short");
  return *text;
}

void read_lines(std::istream& file, Results& results) {
  const std::string& path = results.path;
  Index end = 0, number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (number == 1 && !results.converted && wide_encoding(line) != nullptr) {
      results.converted = true;
      std::istringstream text(whole_as_utf8(line, file, path));
      return read_lines(text, results);
    }
    end += std::ssize(line) + (file.eof() ? 0 : 1);
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      if (std::optional<Value> tree = parse_json(line)) {
        if (add_line(results, std::move(*tree))) results.ends.push_back(end);
      } else if (results.ends.empty()) {
        throw BadLine{kNoHeader};
      } else if (file.peek() == std::ifstream::traits_type::eof()) {
        results.torn = true;
      } else {
        throw BadLine{"this line is damaged: it is not JSON"};
      }
    } catch (const BadLine& bad) {
      throw ResultsError(fmt::format("{}:{}: {}", path, number, bad.cause));
    }
  }
}

}  // namespace

Results read_results(const std::string& path) {
  Results results{.path = path};
  std::ifstream file(path, std::ios::binary);
  read_lines(file, results);
  if (!file.is_open() || file.bad()) {
    throw ResultsError(fmt::format("{}: cannot be read: {}", path, std::strerror(errno)));
  }
  if (results.ends.empty()) throw ResultsError(path + ": the file is empty");
  return results;
}

std::string why_unfinished(const Results& results) {
  const Index held = std::ssize(results.records), planned = results.header.records.value_or(0);
  if (held >= planned && results.header.finished && !results.torn) return "";
  return fmt::format("{} is cut short: it holds {}{}{}", results.path,
                     held < planned ? fmt::format("{} of ", held) : "",
                     counted(std::max(held, planned), "record"),
                     results.torn     ? ", and its last line is torn"
                     : held < planned ? ""
                                      : ", and its run did not finish");
}

}  // namespace assay
