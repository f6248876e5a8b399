// What a supervisor and a worker say to each other. Each request on the socket gets one reply, and
// each message opens with its length. A page of shared memory says what the worker is doing.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "harness/checking/check.h"
#include "harness/running/runner.h"
#include "harness/running/workers/backtrace.h"
#include "harness/running/workers/children.h"

namespace assay {

// Where a new worker finds the two, and the pipe whose closing kills it and all that it started.
inline constexpr int kSocketDescriptor = 3, kActivityDescriptor = 4, kLifelineDescriptor = 5;

using MessageLength = std::uint64_t;

// It costs no system call to write, and can still be read when the worker has died.
struct Activity {
  std::atomic<std::uint64_t> steps;  // Counts up at the start of each.
  std::atomic<bool> judging;         // The step is the harness's own work.
  std::atomic<bool> cramped;         // It has been short of address space during this request.
  std::array<char, 64> step;
  std::array<char, ASSAY_TEXT_SIZE> impl;
  std::array<char, 256> fault;  // Where a bad address lay.
  int signal;                   // The first that was caught, if any.
  RawBacktrace backtrace;
  Children children;
};
static_assert(sizeof(Activity) <= 4096);

// Few libraries survive a thread that cannot be started, so such a failure is not held against one.
inline constexpr const char* kCramped = "at the limit that `ulimit -v` or `ulimit -d` sets, ";

enum class Verb { start, check, list_schedules, disassemble, hold_plan, time_plan, release_plan };

// Each verb reads the fields that it needs.
struct Request {
  Verb verb = Verb::start;
  std::string plugin, isa, database;
  Value problem;
  DataSource source;
  PlanOptions plan;
  Rule rule = Rule::assay;
  Depth depth = Depth::full;
  std::string dump_file;
  Expectation expectation;
  SliceRequest slice;
  bool emulate = false;
};

enum class Answer { done, declined, error, out_of_memory };

struct Reply {
  Answer answer = Answer::done;
  std::string message;  // Why not done.
  BackendInfo backend;
  Verdict verdict;
  std::vector<std::string> schedules;
  PlanCosts costs;
  Slice slice;
  std::vector<std::string> listing;
  std::vector<std::string> files;  // Of a start or a check: libraries and modules not named before.
};

inline auto members(Value& v) { return std::tie(v.kind, v.text, v.items, v.keys); }
inline auto members(DataSource& v) { return std::tie(v.seed, v.file); }
inline auto members(PlanOptions& v) { return std::tie(v.threads, v.schedule, v.contract); }
inline auto members(BackendInfo& v) {
  return std::tie(v.path, v.name, v.version, v.emulated, v.lists_schedules, v.device, v.isas);
}
inline auto members(PlanCosts& v) {
  return std::tie(v.create_s, v.prepare_s, v.packed_bytes, v.workspace_bytes, v.impl, v.notice);
}
inline auto members(Slice& v) {
  return std::tie(v.call_s, v.wall_s, v.waiting, v.convert_s, v.wrong);
}
inline auto members(Mismatch& v) {
  return std::tie(v.tensor, v.where, v.expected, v.got, v.low, v.high, v.wrong_count,
                  v.checked_count, v.pattern);
}
inline auto members(Verdict& v) {
  return std::tie(v.outcome, v.check, v.message, v.mismatch, v.fill, v.impl, v.notice, v.contract,
                  v.headroom, v.weak, v.method, v.coverage, v.sampled);
}
inline auto members(Request& v) {
  return std::tie(v.verb, v.plugin, v.isa, v.database, v.problem, v.source, v.plan, v.rule, v.depth,
                  v.dump_file, v.expectation, v.slice, v.emulate);
}
inline auto members(Reply& v) {
  return std::tie(v.answer, v.message, v.backend, v.verdict, v.schedules, v.costs, v.slice,
                  v.listing, v.files);
}

}  // namespace assay
