#include "reports/records/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <numeric>

#include "reports/records/json_parser.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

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

void convert(Value& from, std::string_view key, std::map<std::string, std::string>& to) {
  require(from.kind == Value::Kind::map, key, "an object");
  for (std::size_t at = 0; at < from.keys.size(); ++at)
    convert(from.items[at], key, to[from.keys[at]]);
}

class Fields {
 public:
  Fields(Value object, std::string_view key) { convert(object, key, object_); }

  // An absent field leaves `to` as it is.
  template <class T>
  bool take(std::string_view key, T& to) {
    const auto found = std::find(object_.keys.begin(), object_.keys.end(), key);
    if (found == object_.keys.end()) return false;
    convert(object_.items[found - object_.keys.begin()], key, to);
    return true;
  }

  template <class T>
  void need(std::string_view key, T& to) {
    if (!take(key, to)) throw BadLine{fmt::format("'{}' is missing", key)};
  }

  template <class T>
  void take_pair(std::string_view key, T& first, T& second) {
    std::vector<T> both = {first, second};
    take(key, both);
    require(both.size() == 2, key, "a list of two");
    first = both[0];
    second = both[1];
  }

  template <class T>
  T get(std::string_view key) {
    T value{};
    take(key, value);
    return value;
  }

  bool has(std::string_view key) const { return object_.find(key) != nullptr; }
  Fields object(std::string_view key) { return {get<Value>(key), key}; }

 private:
  Value object_;
};

bool is_positive(double number) { return std::isfinite(number) && number > 0; }

Machine read_machine(Fields fields) {
  Machine machine;
  fields.take("cpu", machine.cpu);
  fields.take("cores", machine.cores);
  fields.take("memory_bytes", machine.memory_bytes);
  fields.take("isas", machine.isas);
  fields.take("host", machine.host);
  fields.take("system", machine.system);
  return machine;
}

RunHeader read_header(Fields& fields) {
  Index format = 0;
  fields.need("format", format);
  if (format > kResultsFormat) {
    throw BadLine{fmt::format("this is format {}, and this Assay reads up to {}; use a newer Assay",
                              format, kResultsFormat)};
  }
  RunHeader header;
  fields.take("version", header.version);
  fields.take("commit", header.commit);
  fields.take("command", header.command);
  fields.take("started", header.started);
  fields.take("seed", header.seed);
  fields.take("kind", header.kind);
  fields.take("selection", header.selection);
  fields.take("database", header.database);
  fields.take("baseline", header.baseline);
  fields.take("threshold", header.threshold);
  fields.take("min_checked", header.min_checked);
  fields.take("records", header.records);
  fields.take("finished", header.finished);
  fields.take_pair("shard", header.shard, header.shard_count);
  require(1 <= header.shard && header.shard <= header.shard_count, "shard",
          "[I, N], I from 1 to N");
  header.machine = read_machine(fields.object("machine"));

  auto backends = fields.get<Value>("backends");
  for (std::size_t at = 0; at < backends.keys.size(); ++at) {
    Fields entry(std::move(backends.items[at]), "backends");
    header.backends.push_back({backends.keys[at], entry.get<std::string>("path"),
                               entry.get<std::string>("version"),
                               entry.get<std::string>("digest")});
    entry.take("depends_on", header.backends.back().depends_on);
  }
  for (Value& item : fields.get<std::vector<Value>>("peaks")) {
    Fields entry(std::move(item), "peaks");
    const Peak peak = {entry.get<std::string>("isa"), entry.get<int>("threads"),
                       entry.get<double>("flops_per_s"), entry.get<double>("bytes_per_s")};
    if (is_positive(peak.flops_per_s) && is_positive(peak.bytes_per_s))
      header.peaks.push_back(peak);
  }
  return header;
}

Status read_status(Fields& fields) {
  std::string word;
  fields.need("status", word);
  for (std::size_t at = 0; at < kStatusCount; ++at) {
    if (name(static_cast<Status>(at)) == word) return static_cast<Status>(at);
  }
  throw BadLine{fmt::format("'{}' is not a status", word)};
}

WrongElement read_wrong(Fields fields) {
  WrongElement wrong;
  fields.take("tensor", wrong.tensor);
  fields.take("where", wrong.where);
  fields.take("expected", wrong.expected);
  fields.take("got", wrong.got);
  fields.take_pair("interval", wrong.low, wrong.high);
  fields.take("wrong_count", wrong.wrong_count);
  fields.take("checked_count", wrong.checked_count);
  fields.take("pattern", wrong.pattern);
  return wrong;
}

Timing read_timing(Fields& fields) {
  Timing timing;
  fields.need("median_s", timing.median_s);
  require(is_positive(timing.median_s), "median_s", "above 0");
  fields.take("samples_s", timing.samples_s);
  if (timing.samples_s.empty()) timing.samples_s = {timing.median_s};
  require(std::all_of(timing.samples_s.begin(), timing.samples_s.end(), is_positive), "samples_s",
          "above 0");
  timing.low_s = timing.high_s = timing.median_s;
  fields.take_pair("interval_s", timing.low_s, timing.high_s);
  if (fields.take("heats", timing.repetitions)) {
    const auto rounds =
        std::accumulate(timing.repetitions.begin(), timing.repetitions.end(), Index{0});
    require(rounds == std::ssize(timing.samples_s) &&
                *std::min_element(timing.repetitions.begin(), timing.repetitions.end()) > 0,
            "heats", "counts that add up to the number of samples");
  }
  fields.take("flops", timing.flops);
  fields.take("bytes", timing.bytes);
  fields.take("peak_flops_per_s", timing.peak_flops_per_s);
  fields.take("waiting", timing.waiting);
  fields.take("create_s", timing.create_s);
  fields.take("prepare_s", timing.prepare_s);
  timing.cold = fields.get<std::string>("cache") == "cold";
  return timing;
}

Record read_record(Fields& fields) {
  Record record;
  fields.take("case", record.case_number);
  fields.take("suite", record.suite);
  fields.take("name", record.name);
  fields.take("count", record.count);
  require(record.count >= 0, "count", "0 or more");
  fields.need("problem", record.problem);
  fields.take("original", record.original);
  fields.need("backend", record.backend);
  fields.take("isa", record.isa);
  fields.take("threads", record.threads);
  fields.take("schedule", record.schedule);
  fields.take("impl", record.impl);
  record.emulated = fields.get<std::string>("execution") == "emulated";
  fields.take("peer", record.peer);
  record.status = read_status(fields);
  fields.take("message", record.message);
  fields.take("replay", record.replay);
  fields.take("check", record.check);
  fields.take("signal", record.signal);
  fields.take("backtrace", record.backtrace);
  fields.take("fill", record.fill);
  if (fields.has("wrong")) record.wrong = read_wrong(fields.object("wrong"));
  fields.take("dump", record.dump);
  fields.take("notices", record.notices);
  fields.take("behaviours", record.behaviours);
  fields.take("weak", record.weak);
  fields.take("empty", record.empty);
  fields.take("method", record.method);
  fields.take("coverage", record.coverage);
  fields.take("sampled", record.sampled);
  if (fields.has("median_s")) record.timing = read_timing(fields);
  fields.take("packed_bytes", record.packed_bytes);
  fields.take("workspace_bytes", record.workspace_bytes);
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
  Fields fields(std::move(line), "the line");
  if (is_first) {
    results.header = read_header(fields);
  } else if (word == "run") {
    throw BadLine{"a second run starts here; give each run its own file, and name them all"};
  } else if (word == "result") {
    results.records.push_back(read_record(fields));
  }
  return is_first || word == "result";
}

}  // namespace

Results read_results(const std::string& path) {
  Results results{.path = path};
  std::ifstream file(path, std::ios::binary);
  Index end = 0, number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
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
