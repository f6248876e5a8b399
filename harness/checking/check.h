// Runs a backend on a problem under every fill and guard, and judges what it does. The backend is
// called in this process, so a caller that must survive a crash calls this in a worker.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "assay/plugin.h"
#include "harness/checking/expectation.h"
#include "harness/checking/verdict.h"
#include "problems/ops/problem.h"

namespace assay {

struct PlanOptions {
  int threads = 1;
  std::string schedule;  // "" leaves the choice to the backend.
  Value contract;        // Keys that a suite or an option sets, over those that the plan declares.
};

enum class Depth {
  plan,   // `create` alone: does the backend take the problem?
  brief,  // The first round.
  full
};

// Assay's own rule, and two common ones to score it against. Those two make one call, on roomy
// aligned buffers that start as zeros, with no guard.
enum class Rule {
  assay,
  small_integers,  // Exact comparison, on small integers.
  rms              // One root-mean-square figure for the whole output, on random data.
};

// Told of each step before it starts, so that a crash or a hang can be put down to it: "create",
// "guard-end", "guard-start", "misaligned", "concurrent", "destroy" and "leak" run the backend's
// code; "judge" runs none of it, and need not count against a time limit.
using Progress = std::function<void(std::string_view step)>;

struct CheckOptions {
  DataSource source;
  PlanOptions plan;
  Rule rule = Rule::assay;
  Depth depth = Depth::full;
  Progress progress;

  // Where a failure's inputs and outputs are written as a data file, or "". A pass writes nothing.
  std::string dump_file;
};

// The backend has been started. `expectation` is expect(problem, options.source), or empty to have
// it computed here, and then only if the backend takes the problem. Throws std::runtime_error for
// a fault that is not the backend's: a bad data file, or, as std::system_error, no memory.
// One check at a time in a process.
Verdict check(const AssayBackend& backend, const Problem& problem, const CheckOptions& options,
              std::span<const std::byte> expectation = {});

// Writes the inputs of the first fill as a data file, with the reference's outputs where it can
// afford them. For a failure that left no result to dump: a crash or a hang.
void dump_inputs(const Problem& problem, const DataSource& source, const std::string& file);

// For a SIGSEGV handler, and safe in one. Where the address is in a guard page of the check in
// progress, writes such text as "4 bytes past the end of src" and returns its length; else 0.
std::size_t describe_fault_address(const void* address, std::span<char> text);

}  // namespace assay
