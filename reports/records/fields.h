// The one list of each record's fields, in their written order. json.cpp walks it to write a line
// and reading.cpp to read one, so a new field is a member in record.h and a line here.
//
//   field(key, member, presence)        one field; `member` may be one of the forms below
//   field.group(key, is_present, list)  fields that come together, and are there if `key` is
#pragma once

#include <concepts>
#include <optional>
#include <string_view>
#include <type_traits>

#include "reports/records/record.h"

namespace assay::record_fields {

enum class Presence {
  always,    // Always written; a reader does without it.
  required,  // Always written, and a line without it is damaged.
  if_set,    // Left out where it is zero, false or empty.
};

// Two members, written as a list of two.
template <class T>
struct Pair {
  T &first, &second;
};
template <class T>
Pair(T&, T&) -> Pair<T>;

// A truth, written as one of two words.
template <class Bool>
struct Words {
  Bool& truth;
  std::string_view no, yes;
};
template <class Bool>
Words(Bool&, const char*, const char*) -> Words<Bool>;

// A count that is held as a double, and written without a fraction.
template <class Double>
struct Whole {
  Double& number;
};
template <class Double>
Whole(Double&) -> Whole<Double>;

// A list of things with a `name`, written as an object by those names.
template <class List>
struct ByName {
  List& list;
};
template <class List>
ByName(List&) -> ByName<List>;

// The writer's values are constant, and the reader's are not.
template <class T, class Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

// Inside a group: the reader makes the optional's value, and the writer knows that it is there.
template <class T>
T& inside(std::optional<T>& value) {
  return value.emplace();
}
template <class T>
const T& inside(const std::optional<T>& value) {
  return value.value();  // NOLINT(bugprone-unchecked-optional-access)
}

void list_fields(auto& field, Is<Mismatch> auto& wrong) {
  field("tensor", wrong.tensor);
  field("where", wrong.where);
  field("expected", wrong.expected);
  field("got", wrong.got);
  field("interval", Pair{wrong.low, wrong.high});
  field("wrong_count", wrong.wrong_count);
  field("checked_count", wrong.checked_count);
  field("pattern", wrong.pattern);
}

void list_fields(auto& field, Is<Headroom> auto& headroom) {
  field("bound_used", headroom.bound_used);
  field("max_ulps", headroom.max_ulps);
  field("relative_rms", headroom.relative_rms);
}

void list_fields(auto& field, Is<Timing> auto& timing) {
  field("median_s", timing.median_s);
  field("interval_s", Pair{timing.low_s, timing.high_s});
  field("samples_s", timing.samples_s);
  field("heats", timing.repetitions, Presence::if_set);
  field("flops", Whole{timing.flops});
  field("bytes", Whole{timing.bytes});
  field("peak_flops_per_s", timing.peak_flops_per_s, Presence::if_set);
  field("waiting", timing.waiting);
  field("cache", Words{timing.cold, "warm", "cold"});
  field("create_s", timing.create_s);
  field("prepare_s", timing.prepare_s);
}

void list_fields(auto& field, Is<Record> auto& record) {
  using enum Presence;
  field("case", record.case_number, if_set);
  field("suite", record.suite);
  field("name", record.name);
  field("count", record.count);
  field("problem", record.problem, required);
  field("original", record.original, if_set);
  field("original_threads", record.original_threads, if_set);
  field("sibling_of", record.sibling_of, if_set);
  field("backend", record.backend, required);
  field("isa", record.isa);
  field("threads", record.threads);
  field("schedule", record.schedule, if_set);
  field("impl", record.impl);
  field("default", record.is_default, if_set);
  field("execution", Words{record.emulated, "native", "emulated"});
  field("peer", record.peer, if_set);
  field("status", record.status, required);
  field("message", record.message);
  field("replay", record.replay);
  field("check", record.check, if_set);
  field("signal", record.signal, if_set);
  field("backtrace", record.backtrace, if_set);
  field("fill", record.fill, if_set);
  field("wrong", record.wrong, if_set);
  field("excused_by", record.excused_by, if_set);
  field("loaded", record.loaded, if_set);
  field("dump", record.dump, if_set);
  field("notices", record.notices, if_set);
  field("behaviours", record.behaviours, if_set);
  field("contract", record.contract, if_set);
  field("weak", record.weak, if_set);
  field("empty", record.empty, if_set);
  field.group("method", !record.method.empty(), [&] {
    field("method", record.method);
    field("coverage", record.coverage);
    field("sampled", record.sampled);
  });
  field.group("bound_used", record.headroom.has_value(),
              [&] { list_fields(field, inside(record.headroom)); });
  field.group("median_s", record.timing.has_value(), [&] {
    list_fields(field, inside(record.timing));
    field("packed_bytes", record.packed_bytes);
    field("workspace_bytes", record.workspace_bytes);
  });
}

void list_fields(auto& field, Is<HostDescription> auto& machine) {
  field("cpu", machine.cpu);
  field("cores", machine.cores);
  field("memory_bytes", machine.memory_bytes);
  field("isas", machine.isas);
  field("host", machine.host);
  field("system", machine.system);
}

void list_fields(auto& field, Is<BackendVersion> auto& backend) {
  field("name", backend.own_name, Presence::if_set);
  field("version", backend.version);
  field("path", backend.path);
  field("digest", backend.digest);
  field("depends_on", backend.depends_on, Presence::if_set);
}

void list_fields(auto& field, Is<Peak> auto& peak) {
  field("isa", peak.isa);
  field("threads", peak.threads);
  field("flops_per_s", peak.flops_per_s);
  field("bytes_per_s", peak.bytes_per_s);
}

void list_fields(auto& field, Is<RunHeader> auto& header) {
  using enum Presence;
  field("version", header.version);
  field("commit", header.commit);
  field("command", header.command);
  field("environment", header.environment, if_set);
  field("started", header.started);
  field("kind", header.kind);
  field("selection", header.selection, if_set);
  field("seed", header.seed);
  field("shard", Pair{header.shard, header.shard_count});
  field("machine", header.machine);
  field("backends", ByName{header.backends});
  field("peaks", header.peaks, if_set);
  field("database", header.database, if_set);
  field.group("baseline", !header.baseline.empty(), [&] {
    field("baseline", header.baseline);
    field("threshold", header.threshold);
  });
  field("min_checked", header.min_checked, if_set);
  field("records", header.records, if_set);
  // Last, because ResultsFile changes it in place at the end of the line.
  field.group("finished", !header.finished, [&] { field("finished", header.finished); });
}

}  // namespace assay::record_fields
