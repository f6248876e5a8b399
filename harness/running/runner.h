// Checks cases on backends that live in worker processes, so that a crash or a hang costs one case.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/checking/check.h"
#include "harness/running/build_watch.h"
#include "harness/suites/case.h"
#include "harness/timing/sampling.h"
#include "reports/records/record.h"

namespace assay {

class MemoryBudget;

// The same for every case of a run.
struct RunSettings {
  std::string program = "assay";  // The first word of a replay command.
  std::string plugin_folder;      // Holds NAME.so, NAME.env and the program assay-worker.
  std::string database;           // A tuning database, or "".
  std::string dump_folder;        // An existing folder for failures' tensors, or "".
  std::uint64_t seed = 0;
  std::optional<double> timeout_s;    // For each step of a check. The default follows the work.
  std::optional<Index> memory_limit;  // In bytes. The default is a share of RAM.
  bool require_support = false;       // A declined problem is a failure, whatever its suite says.
  bool emulate = false;               // Backends that can emulate an ISA do, though it is native.
  bool in_process = false;            // The one backend runs here, on one job, with no limits.
  Value contract;                     // Keys for every backend, over a suite's and the plan's own.
  std::shared_ptr<BuildWatch> build = std::make_shared<BuildWatch>();  // Copies share it.
};

// A problem that a worker has run.
struct Predecessor {
  Problem problem;
  int threads = 0;  // 0: as many as the case that follows.
  std::string schedule;

  bool operator==(const Predecessor&) const = default;
};

// Where and how a case runs.
struct Target {
  std::string backend = "cpu";  // A name, or a plug-in's path.
  std::string isa = "portable";
  int threads = 1;
  std::string schedule;                  // "" leaves the choice to the backend.
  std::vector<std::string> environment;  // KEY=VALUE, for the worker and the replay command.
  bool peer = false;
  std::vector<Predecessor> after;  // If any: a fresh worker runs these first, and nothing else.

  bool operator==(const Target&) const = default;
};

// What one check may do differently from the rest of the run.
struct CheckRequest {
  std::optional<std::uint64_t> seed;
  std::optional<double> timeout_s;
  Rule rule = Rule::assay;
  Depth depth = Depth::full;

  // False, as while shrinking: a failure is not dumped, and not looked into.
  bool is_final = true;
  bool fresh_worker = false;
  Value contract;  // Keys over all others.
};

// A backend or an ISA that is not to be had here. The program exits with 3.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The backend is there, but not at that ISA.
class IsaUnavailable : public Unavailable {
 public:
  using Unavailable::Unavailable;
};

struct BackendInfo {
  std::string path, name, version;  // The name is the one that the plug-in gives itself.
  bool emulated = false;
  bool lists_schedules = false;
  std::string device;             // Its name, or "" for the host.
  std::vector<std::string> isas;  // The default first. Empty where they are the CPU's.
};

// What `create` and `prepare` cost, and what the plan holds.
struct PlanCosts {
  double create_s = 0, prepare_s = 0;
  Index packed_bytes = 0, workspace_bytes = 0;
  std::string impl;
  std::string notice;  // What a reader of the time should know, or "".
};

// A backend crashed, hung or reported an error, outside a check.
class BackendFailure : public std::runtime_error {
 public:
  BackendFailure(Status status, std::string step, std::string signal, const std::string& message,
                 std::vector<std::string> backtrace = {})
      : std::runtime_error(message),
        status(status),
        step(std::move(step)),
        signal(std::move(signal)),
        backtrace(std::move(backtrace)) {}

  Status status;
  std::string step, signal;
  std::vector<std::string> backtrace;
};

// Keeps one worker for each backend, ISA and environment, started when first needed and again after
// a crash. Workers die with the thread that started them, so a Runner stays on one thread; jobs.h
// gives each job its own. Every call may throw Interrupted (system/interrupt.h) or Unavailable.
class Runner {
 public:
  // Runners that work at the same time share one budget.
  explicit Runner(RunSettings settings, std::shared_ptr<MemoryBudget> memory = nullptr);
  ~Runner();

  const RunSettings& settings() const;

  BackendInfo start(const Target& target);

  // The files whose code the target's worker has loaded so far, sorted.
  std::vector<std::string> libraries(const Target& target);

  // The memory limit, known failures and required support are applied. A final failure is checked
  // again in a fresh worker, so that its replay command fails too, and it names any contract that
  // would excuse it.
  Record check(const Case& subject, const Target& target, const CheckRequest& request = {});

  // False only where the backend declines. A problem that crashes it, or that is over the memory
  // limit, is one for a check to report.
  bool takes(const Problem& problem, const Target& target, Depth depth);

  // One record for each target, with the reference evaluated once.
  std::vector<Record> check(const Case& subject, const std::vector<Target>& targets,
                            const CheckRequest& request = {});

  // For targets that are spread over several Runners. The expectation is empty where it could not
  // be made; a check then finds out why.
  Expectation shared_expectation(const Case& subject, const CheckRequest& request = {});
  Record check(const Case& subject, const Target& target, const CheckRequest& request,
               const Expectation& expectation);

  // What the worker had run before the target's latest failure, as far back as is kept.
  std::vector<Predecessor> history(const Target& target);

  // Every way that the backend has to run the case, likeliest first. Empty where it lists none,
  // declines or crashes.
  std::vector<std::string> schedules(const Case& subject, const Target& target);

  // The lines of the backend's listing of its code. Throws BackendFailure, also where it declines.
  std::vector<std::string> disassemble(const Case& subject, const Target& target);

  // Timing. A worker holds one plan, from `hold_plan` to `release_plan`, and is stopped between
  // calls, so that its idle threads cannot take a core from another. These throw BackendFailure.
  PlanCosts hold_plan(const Case& subject, const Target& target);
  Slice time_plan(const Target& target, const SliceRequest& request);
  void release_plan(const Target& target);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The time limit for one step of a check: a few seconds, and more for a large problem.
double default_timeout(const Problem& problem);

}  // namespace assay
