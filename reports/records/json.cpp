#include "reports/records/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace assay {
namespace {

using Json = nlohmann::ordered_json;

// Escaping all but ASCII keeps each line one line for readers that also split at U+2028, and keeps
// control characters from a terminal.
std::string to_line(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json real(double number) {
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

Json tree(const WrongElement& wrong) {
  Json json;
  json["tensor"] = wrong.tensor;
  json["where"] = wrong.where;
  json["expected"] = real(wrong.expected);
  json["got"] = real(wrong.got);
  json["interval"] = Json::array({real(wrong.low), real(wrong.high)});
  json["wrong_count"] = wrong.wrong_count;
  json["checked_count"] = wrong.checked_count;
  json["pattern"] = wrong.pattern;
  return json;
}

Json tree(const Machine& machine) {
  Json json;
  json["cpu"] = machine.cpu;
  json["cores"] = machine.cores;
  json["memory_bytes"] = machine.memory_bytes;
  json["isas"] = machine.isas;
  json["host"] = machine.host;
  json["system"] = machine.system;
  return json;
}

void add_timing(Json& json, const Record& record, const Timing& timing) {
  json["median_s"] = timing.median_s;
  json["interval_s"] = Json::array({timing.low_s, timing.high_s});
  json["samples_s"] = timing.samples_s;
  if (!timing.repetitions.empty()) json["heats"] = timing.repetitions;
  json["flops"] = std::llround(timing.flops);
  json["bytes"] = std::llround(timing.bytes);
  if (timing.peak_flops_per_s > 0) json["peak_flops_per_s"] = timing.peak_flops_per_s;
  json["waiting"] = timing.waiting;
  json["cache"] = timing.cold ? "cold" : "warm";
  json["create_s"] = timing.create_s;
  json["prepare_s"] = timing.prepare_s;
  json["packed_bytes"] = record.packed_bytes;
  json["workspace_bytes"] = record.workspace_bytes;
}

}  // namespace

std::string to_json(const Value& value) { return to_line(tree(value)); }

std::string to_json(const RunHeader& header) {
  Json json;
  json["type"] = "run";
  json["format"] = kResultsFormat;
  json["version"] = header.version;
  json["commit"] = header.commit;
  json["command"] = header.command;
  json["started"] = header.started;
  json["kind"] = header.kind;
  if (!header.selection.empty()) json["selection"] = header.selection;
  json["seed"] = header.seed;
  json["shard"] = Json::array({header.shard, header.shard_count});
  json["machine"] = tree(header.machine);
  json["backends"] = Json::object();
  for (const BackendVersion& backend : header.backends) {
    json["backends"][backend.name]["version"] = backend.version;
    json["backends"][backend.name]["path"] = backend.path;
    json["backends"][backend.name]["digest"] = backend.digest;
    if (!backend.depends_on.empty())
      json["backends"][backend.name]["depends_on"] = backend.depends_on;
  }
  for (const Peak& peak : header.peaks) {
    Json entry;
    entry["isa"] = peak.isa;
    entry["threads"] = peak.threads;
    entry["flops_per_s"] = peak.flops_per_s;
    entry["bytes_per_s"] = peak.bytes_per_s;
    json["peaks"].push_back(entry);
  }
  if (!header.database.empty()) json["database"] = header.database;
  if (!header.baseline.empty()) {
    json["baseline"] = header.baseline;
    json["threshold"] = header.threshold;
  }
  if (header.min_checked > 0) json["min_checked"] = header.min_checked;
  if (header.records) json["records"] = *header.records;
  if (!header.finished) json["finished"] = false;
  return to_line(json);
}

std::string to_json(const Record& record) {
  Json json;
  const auto add_if_any = [&json](const char* key, const auto& value) {
    if (!value.empty()) json[key] = value;
  };
  json["type"] = "result";
  if (record.case_number > 0) json["case"] = record.case_number;
  json["suite"] = record.suite;
  json["name"] = record.name;
  json["count"] = record.count;
  json["problem"] = tree(record.problem);
  if (record.original) json["original"] = tree(*record.original);
  json["backend"] = record.backend;
  json["isa"] = record.isa;
  json["threads"] = record.threads;
  add_if_any("schedule", record.schedule);
  json["impl"] = record.impl;
  json["execution"] = record.emulated ? "emulated" : "native";
  if (record.peer) json["peer"] = true;
  json["status"] = name(record.status);
  json["message"] = record.message;
  json["replay"] = record.replay;
  add_if_any("check", record.check);
  add_if_any("signal", record.signal);
  add_if_any("backtrace", record.backtrace);
  add_if_any("fill", record.fill);
  if (record.wrong) json["wrong"] = tree(*record.wrong);
  add_if_any("dump", record.dump);
  add_if_any("notices", record.notices);
  add_if_any("behaviours", record.behaviours);
  if (record.weak) json["weak"] = true;
  if (record.empty) json["empty"] = true;
  if (!record.method.empty()) {
    json["method"] = record.method;
    json["coverage"] = record.coverage;
    json["sampled"] = record.sampled;
  }
  if (record.timing) add_timing(json, record, *record.timing);
  return to_line(json);
}

}  // namespace assay
