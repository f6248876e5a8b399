// What a run found, as plain values. Tables, summaries and results files are all made from these.
// docs/results.md is the reference for their written form, and fields.h lists their fields.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problems/ops/value.h"
#include "reports/records/headroom.h"
#include "reports/records/mismatch.h"

namespace assay {

inline constexpr int kResultsFormat = 1;

enum class Status { pass, fail, crash, timeout, unsupported, known_failure };

inline constexpr std::size_t kStatusCount = 6;

std::string_view name(Status status);

constexpr bool is_failure(Status status) {
  return status == Status::fail || status == Status::crash || status == Status::timeout;
}

struct Timing {
  std::vector<double> samples_s;   // One for each round.
  std::vector<Index> repetitions;  // How many of the samples each set of fresh workers gave.
  double median_s = 0;
  double low_s = 0, high_s = 0;  // A confidence interval for the median.
  double create_s = 0, prepare_s = 0;
  double flops = 0, bytes = 0;
  double peak_flops_per_s = 0;  // The best that the run had measured by then; 0 for none.
  double waiting = 0;  // The share of their time that the backend's threads waited for a core.
  bool cold = false;
};

// One problem on one backend, ISA and thread count.
struct Record {
  std::string suite, name;
  Index count = 1;
  Value problem;
  std::optional<Value> original;    // Of a shrunk failure: the problem that was first found,
  int original_threads = 0;         // and on how many threads; 0 where that is not known.
  std::optional<Value> sibling_of;  // The sweep's case, where that passed and a sibling failed.

  std::string backend, isa;
  int threads = 1;
  std::string schedule;  // Where one was forced.
  std::string impl;
  std::optional<bool> is_default;  // Of a search's winner: it is the backend's own choice.
  bool emulated = false;
  bool peer = false;  // Run for comparison: its verdict does not count.

  Status status = Status::pass;
  std::string message, replay;

  // What failed: one of Verdict's checks, or of those below. For a crash or a time-out, the step
  // that was in progress.
  std::string check;
  std::string signal;                  // Of a crash: "SIGSEGV", or "" where the process exited.
  std::vector<std::string> backtrace;  // Of a crash: a line for each frame, innermost first.
  std::string fill;
  std::optional<Mismatch> wrong;
  std::string excused_by;  // A contract under which the failure would pass: "sum_bits: 11".

  std::vector<std::string> notices, behaviours;
  Value contract;  // The conditions that the kernel was checked under, by their keys.
  bool weak = false;
  bool empty = false;  // The problem multiplies nothing.
  std::string method;  // "" where no value was judged.
  double coverage = 1, sampled = 1;
  std::optional<Headroom> headroom;

  // A digest, by path, of each library and module that the backend took up after it had started.
  std::map<std::string, std::string> loaded;

  std::string dump;                             // The data file that a failure was written to.
  Index packed_bytes = 0, workspace_bytes = 0;  // Only with `timing`.
  std::optional<Timing> timing;

  Index case_number = 0;  // From 1, among the cases of all shards; 0 where there is no such order.
};

inline constexpr std::string_view kMemoryLimitCheck = "memory-limit";  // With `unsupported`.
inline constexpr std::string_view kSupportCheck = "required-support";
inline constexpr std::string_view kHarnessCheck = "harness";  // The check itself could not be made.

// The computer that a run was made on.
struct HostDescription {
  std::string cpu, host, system;
  int cores = 1;                  // That this process may use.
  Index memory_bytes = 0;         // Likewise.
  std::vector<std::string> isas;  // Native ones.
};

struct BackendVersion {
  std::string name, path, version;
  std::string digest;                             // Of the plug-in's file.
  std::map<std::string, std::string> depends_on;  // A digest for each library, and for NAME.env.
  std::string own_name;  // That the plug-in gives itself; "" where that is not known.
};

// Measured limits of the machine, at one ISA and thread count.
struct Peak {
  std::string isa;
  int threads = 1;
  double flops_per_s = 0;  // f32 multiply-adds, counted as two.
  double bytes_per_s = 0;  // Reading main memory.
};

// The first line of a results file.
struct RunHeader {
  std::string version, commit, command;
  std::vector<std::string> environment;  // NAME=value; see environment.h.
  std::string started;                   // UTC, as in ISO 8601.
  std::string kind;                      // "check", "sweep", "bench" or "tune".
  std::string selection;  // A digest of the problems and options, the same for every shard.
  std::uint64_t seed = 0;
  int shard = 1, shard_count = 1;
  HostDescription machine;
  std::vector<BackendVersion> backends;
  std::vector<Peak> peaks;
  std::string database;    // The tuning database that was given.
  std::string baseline;    // The peer that is an older build of the backend under test.
  double threshold = 0;    // With a baseline: the least slowdown that is a regression.
  double min_checked = 0;  // The share of its cases that each backend must check.

  // How a reader tells a whole file: by its count, or where that is not known at the start, by a
  // mark that is changed at the end.
  std::optional<Index> records;
  bool finished = true;
};

}  // namespace assay
