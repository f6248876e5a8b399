#include "harness/running/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <map>
#include <tuple>

#include "harness/running/case_record.h"
#include "harness/running/diagnosis.h"
#include "harness/running/plugin_files.h"
#include "harness/running/replay.h"
#include "harness/running/system/machine.h"
#include "harness/running/system/memory_budget.h"
#include "harness/running/system/process_facts.h"
#include "harness/running/workers/worker.h"
#include "harness/suites/input_error.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"
#include "reports/records/digest.h"

namespace assay {
namespace {

constexpr double kStartSeconds = 60;  // A large library on a cold network disk is slow to load.

constexpr std::size_t kLongestHistory = 1024;

// A fresh worker may take seconds to start, and most backends that fail often fail alone.
constexpr int kMostRetriesAlone = 8;

// Looking into a failure costs some tens of checks.
bool deserves_diagnosis(const Record& record, const Problem& problem) {
  return (record.status == Status::fail || record.status == Status::crash) && !record.peer &&
         record.check != kSupportCheck && record.check != kHarnessCheck &&
         work(problem).multiply_adds <= 0x1p32;
}

// For a program that runs under QEMU or Valgrind.
double timeout_scale() {
  const char* text = std::getenv("ASSAY_TIMEOUT_SCALE");
  if (text == nullptr || *text == '\0') return 1;
  char* end = nullptr;
  const double scale = std::strtod(text, &end);
  if (*end == '\0' && scale > 0 && std::isfinite(scale)) return scale;
  throw InputError({"ASSAY_TIMEOUT_SCALE"},
                   fmt::format("'{}' is not a number above 0, such as 20", text));
}

TimeLimits limits_for(const Problem& problem, const RunSettings& settings, bool emulated = false) {
  const double usual = default_timeout(problem) * (emulated ? 10 : 1);
  const double step_s = settings.timeout_s.value_or(usual);
  return {.step_s = step_s, .judging_s = std::max(step_s, 10 * usual)};
}

std::unique_ptr<Holder> holder_for(const std::string& plugin, const Target& target,
                                   const RunSettings& settings) {
  if (settings.in_process) return std::make_unique<InProcess>();
  const std::vector<std::string> environment = worker_environment(plugin, target.environment);
  return std::make_unique<Worker>(worker_command(plugin, settings.plugin_folder, environment),
                                  plugin, environment);
}

// That is the machine's lack, and no fault of the backend.
void require_memory(const Reply& reply) {
  if (reply.answer != Answer::out_of_memory) return;
  throw BackendFailure(Status::unsupported, std::string(kMemoryLimitCheck), "",
                       "the system has not the memory for it: " + reply.message);
}

RunSettings amended(RunSettings settings, const CheckRequest& request) {
  if (request.seed) settings.seed = *request.seed;
  if (request.timeout_s) settings.timeout_s = request.timeout_s;
  if (!request.is_final) settings.dump_folder.clear();
  for (std::size_t i = 0; i < request.contract.keys.size(); ++i) {
    settings.contract.set(request.contract.keys[i], request.contract.items[i]);
  }
  return settings;
}

// The option's keys, and then those of the suite's rules, which may use either name of a plug-in.
Value contract_for(const Case& subject, const Target& target, const BackendInfo& info, Value keys) {
  gather_contracts(subject, target.backend, target.isa, keys);
  if (!info.name.empty()) gather_contracts(subject, info.name, target.isa, keys);
  return keys;
}

Request request_for(Verb verb, const Case& subject, const Target& target, std::uint64_t seed) {
  return {.verb = verb,
          .problem = full_fields(subject.problem),
          .source = {seed, subject.data},
          .plan = {target.threads, target.schedule}};
}

// The hash tells apart cases of one name, and gives a rerun the same file.
std::string dump_path(const Case& subject, const Record& record, const std::string& folder) {
  std::string stem =
      fmt::format("{:.80}-{:.40}", subject.name.empty() ? name(subject.problem.op) : subject.name,
                  std::filesystem::path(record.backend).stem().string());
  std::replace_if(
      stem.begin(), stem.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; },
      '_');
  const std::size_t hash = std::hash<std::string>()(record.replay);
  return std::filesystem::path(folder) / fmt::format("{}-{:012x}.safetensors", stem, hash >> 16);
}

// A crash leaves no result, so the dump has the inputs and the reference's answer.
void complete_dump(Record& record, const Case& subject, std::uint64_t seed,
                   const std::string& path) {
  try {
    if (record.status != Status::fail) dump_inputs(subject.problem, {seed, subject.data}, path);
    if (std::filesystem::exists(path)) record.dump = path;
  } catch (const std::exception& error) {
    record.notices.push_back(fmt::format("the tensors were not dumped: {}", error.what()));
  }
}

}  // namespace

struct Runner::State {
  struct Seat {
    std::unique_ptr<Holder> worker;
    BackendInfo info;
    std::vector<std::string> files;             // Of its code, once it had started.
    std::map<std::string, std::string> loaded;  // Since then, as in a Record.
    TimeLimits timing_limits;                   // For the plan that it holds.

    std::deque<Predecessor> history;  // Of this worker.
    std::vector<Predecessor> before_failure;
    int failures_alone = 0;  // That failed again in a fresh worker.

    void remember(const Problem& problem, const Target& target) {
      history.push_back({problem, target.threads, target.schedule});
      if (history.size() > kLongestHistory) history.pop_front();
    }
  };

  RunSettings settings;
  std::shared_ptr<MemoryBudget> memory;
  std::map<std::tuple<std::string, std::string, std::vector<std::string>>, Seat> seats;

  Seat& seat_of(const Target& target) {
    return seats[{target.backend, target.isa, target.environment}];
  }

  Seat& started(const Target& target) {
    Seat& seat = seat_of(target);
    if (seat.worker && seat.worker->alive()) return seat;

    const std::string plugin = find_plugin(target.backend, settings.plugin_folder);
    std::unique_ptr<Holder> worker = holder_for(plugin, target, settings);
    Reply reply;
    try {
      // A time-out that was given holds here too, but never one too short to load a library.
      const double limit_s = std::max(settings.timeout_s.value_or(kStartSeconds), 10.0);
      reply = worker->ask({.plugin = plugin,
                           .isa = target.isa,
                           .database = settings.database,
                           .emulate = settings.emulate},
                          {limit_s, limit_s});
    } catch (const BackendFailure& failure) {
      reply = {.answer = Answer::error, .message = failure.what()};
    }
    if (reply.answer == Answer::error || reply.answer == Answer::out_of_memory) {
      throw Unavailable(
          fmt::format("backend '{}' is not available: {}", target.backend, reply.message));
    }
    std::vector<std::string> native = native_isas();
    native.insert(native.end(), reply.backend.isas.begin(), reply.backend.isas.end());
    if (reply.answer == Answer::done && !reply.backend.emulated &&
        std::count(native.begin(), native.end(), target.isa) == 0) {
      reply = {.answer = Answer::declined, .message = "this machine does not have that ISA"};
    }
    if (reply.answer == Answer::declined) {
      throw IsaUnavailable(fmt::format("backend '{}' is not available at ISA {}: {}",
                                       target.backend, target.isa, reply.message));
    }
    settings.build->require_unchanged(without_kernel_name(plugin));
    for (const std::string& file : reply.files) settings.build->require_unchanged(file);
    worker->limit_memory(memory->limit());
    seat.worker = std::move(worker);
    seat.info = reply.backend;
    seat.files = std::move(reply.files);
    seat.history.clear();
    return seat;
  }

  Reply ask_and_pause(Seat& seat, Request request, const TimeLimits& limits) {
    Reply reply = seat.worker->ask(std::move(request), limits);
    seat.worker->pause();
    require_memory(reply);
    if (reply.answer != Answer::done)
      throw BackendFailure(Status::fail, "error", "", reply.message);
    return reply;
  }

  Record check_once(const Case& subject, const Target& target, const CheckRequest& request,
                    const Expectation& expectation) {
    RunSettings used = amended(settings, request);
    Record record = open_record(subject, target, used);
    if (const Index needed = memory_needed(subject.problem); needed > memory->limit()) {
      note_too_large(record, needed, memory->limit());
      return record;
    }
    if (request.fresh_worker || !target.after.empty()) start_afresh(subject, target, request);
    Seat& seat = started(target);
    used.contract = contract_for(subject, target, seat.info, used.contract);
    if (!used.contract.keys.empty()) record.replay = replay_command(subject, target, used);
    record.emulated = seat.info.emulated;
    record.empty = work(subject.problem).multiply_adds == 0;

    Request question = request_for(Verb::check, subject, target, used.seed);
    question.rule = request.rule;
    question.depth = request.depth;
    question.plan.contract = used.contract;
    question.expectation = expectation;
    const std::string dump =
        used.dump_folder.empty() ? "" : dump_path(subject, record, used.dump_folder);
    question.dump_file = dump;
    try {
      const Reply reply =
          seat.worker->ask(std::move(question), limits_for(subject.problem, used, record.emulated));
      for (const std::string& file : reply.files) {
        if (settings.build->is_part(file)) seat.loaded[file] = digest_of_file(file);
      }
      record.loaded = seat.loaded;
      require_memory(reply);
      if (reply.answer != Answer::done) {
        throw BackendFailure(Status::fail, std::string(kHarnessCheck), "",
                             "the check could not be made: " + reply.message);
      }
      note_verdict(record, reply.verdict);
    } catch (const BackendFailure& failure) {
      note_failure(record, failure);
      record.impl = seat.worker->impl();
    }
    if (record.check == kMemoryLimitCheck) {
      seat.worker.reset();
      return record;
    }
    if (is_failure(record.status))
      seat.before_failure.assign(seat.history.begin(), seat.history.end());
    if (record.status != Status::unsupported) seat.remember(subject.problem, target);

    // A kernel that broke a guard may have damaged its process, and the next case would pay.
    // A Python exception damages nothing, and a framework takes seconds to import.
    const bool raised = record.check == "error" && is_python_file(seat.info.path);
    if (record.status == Status::fail && !record.wrong && !raised) seat.worker.reset();

    if (is_failure(record.status) && !dump.empty()) complete_dump(record, subject, used.seed, dump);
    apply_expectations(record, subject, seat.info.name, used);
    return record;
  }

  void start_afresh(const Case& subject, const Target& target, const CheckRequest& request) {
    Seat& seat = seat_of(target);
    if (!seat.history.empty()) seat.worker.reset();
    for (const Predecessor& earlier : target.after) {
      check_once(
          {.problem = earlier.problem, .expectations = subject.expectations},
          {target.backend, target.isa, earlier.threads > 0 ? earlier.threads : target.threads,
           earlier.schedule, target.environment},
          {.seed = request.seed, .timeout_s = request.timeout_s, .is_final = false}, {});
    }
  }

  Record check(const Case& subject, Target target, CheckRequest request,
               const Expectation& expectation) {
    Record record = check_once(subject, target, request, expectation);
    // In this process there is no fresh worker to be had, and no surviving a crash.
    if (!request.is_final || settings.in_process || !deserves_diagnosis(record, subject.problem))
      return record;
    request.is_final = false;
    const auto again = [&](const std::vector<Predecessor>& after, const Value& keys, bool fresh) {
      Target changed = target;
      changed.after = after;
      CheckRequest retry = request;
      retry.contract = keys;
      retry.fresh_worker = fresh;
      return check_once(subject, changed, retry, expectation);
    };
    const auto fails_after = [&](const std::vector<Predecessor>& after) {
      return is_failure(again(after, {}, true).status);
    };

    Seat& seat = seat_of(target);
    const std::vector<Predecessor> history = seat.before_failure;
    if (target.after.empty() && !history.empty() && seat.failures_alone < kMostRetriesAlone) {
      if (fails_after({})) {
        ++seat.failures_alone;
      } else if (const auto culprits = find_culprits(history, fails_after)) {
        target.after = *culprits;
        record.replay = again(target.after, {}, true).replay;
      } else {
        record.notices.emplace_back("this did not fail again: look for a race, or a busy machine");
        return record;
      }
    }
    if (!target.after.empty()) {
      note_predecessors(record, target.after);
      return record;
    }
    note_excuses(record, find_excuses(subject.problem, record, [&](const Value& keys) {
                   return again({}, keys, false).status == Status::pass;
                 }));
    return record;
  }
};

Runner::Runner(RunSettings settings, std::shared_ptr<MemoryBudget> memory)
    : state_(std::make_unique<State>()) {
  state_->memory =
      memory ? std::move(memory) : std::make_shared<MemoryBudget>(settings.memory_limit);
  state_->settings = std::move(settings);
}

Runner::~Runner() = default;

const RunSettings& Runner::settings() const { return state_->settings; }

BackendInfo Runner::start(const Target& target) { return state_->started(target).info; }

std::vector<std::string> Runner::libraries(const Target& target) {
  const State::Seat& seat = state_->started(target);
  return loaded_code(seat.worker->process(), seat.files);
}

Record Runner::check(const Case& subject, const Target& target, const CheckRequest& request) {
  return check(subject, target, request, {});
}

Record Runner::check(const Case& subject, const Target& target, const CheckRequest& request,
                     const Expectation& expectation) {
  const Index needed = memory_needed(subject.problem);
  const MemoryBudget::Share share(*state_->memory, needed > state_->memory->limit() ? 0 : needed);
  return state_->check(subject, target, request, expectation);
}

bool Runner::takes(const Problem& problem, const Target& target, Depth depth) {
  const Case subject{.problem = problem};
  if (depth != Depth::plan) {
    const Record record = check(subject, target, {.depth = depth, .is_final = false});
    return record.status != Status::unsupported || record.check == kMemoryLimitCheck;
  }
  // A sweep asks this tens of times for each case, so no record is made.
  State::Seat& seat = state_->started(target);
  Request question = request_for(Verb::check, subject, target, settings().seed);
  question.depth = depth;
  try {
    const Reply reply =
        seat.worker->ask(std::move(question), limits_for(problem, settings(), seat.info.emulated));
    if (reply.answer == Answer::done && reply.verdict.outcome == Outcome::unsupported) return false;
  } catch (const BackendFailure&) {
    return true;
  }
  seat.remember(problem, target);
  return true;
}

std::vector<Record> Runner::check(const Case& subject, const std::vector<Target>& targets,
                                  const CheckRequest& request) {
  const bool shares = targets.size() > 1 && request.rule == Rule::assay;
  const Expectation expectation = shares ? shared_expectation(subject, request) : Expectation();
  std::vector<Record> records;
  for (const Target& target : targets)
    records.push_back(check(subject, target, request, expectation));
  return records;
}

Expectation Runner::shared_expectation(const Case& subject, const CheckRequest& request) {
  const Index needed = memory_needed(subject.problem);
  if (needed > state_->memory->limit()) return {};
  const MemoryBudget::Share share(*state_->memory, needed);
  try {
    return expect(subject.problem, {request.seed.value_or(settings().seed), subject.data});
  } catch (const std::exception&) {
    return {};  // Each worker meets the same error, which then costs only this case.
  }
}

std::vector<Predecessor> Runner::history(const Target& target) {
  return state_->seat_of(target).before_failure;
}

std::vector<std::string> Runner::schedules(const Case& subject, const Target& target) {
  State::Seat& seat = state_->started(target);
  if (!seat.info.lists_schedules) return {};
  try {
    return seat.worker
        ->ask(request_for(Verb::list_schedules, subject, target, settings().seed),
              limits_for(subject.problem, settings()))
        .schedules;
  } catch (const BackendFailure&) {
    return {};
  }
}

std::vector<std::string> Runner::disassemble(const Case& subject, const Target& target) {
  Reply reply = state_->started(target).worker->ask(
      request_for(Verb::disassemble, subject, target, settings().seed),
      limits_for(subject.problem, settings()));
  if (reply.answer == Answer::done) return std::move(reply.listing);
  throw BackendFailure(reply.answer == Answer::declined ? Status::unsupported : Status::fail,
                       "disassemble", "", reply.message);
}

PlanCosts Runner::hold_plan(const Case& subject, const Target& target) {
  State::Seat& seat = state_->started(target);
  seat.timing_limits = limits_for(subject.problem, settings());
  // Filling the operands is part of this step, and is the harness's work.
  const double limit_s = seat.timing_limits.step_s + default_timeout(subject.problem);
  Request request = request_for(Verb::hold_plan, subject, target, settings().seed);
  request.plan.contract = contract_for(subject, target, seat.info, settings().contract);
  return state_->ask_and_pause(seat, std::move(request), {limit_s, limit_s}).costs;
}

Slice Runner::time_plan(const Target& target, const SliceRequest& request) {
  State::Seat& seat = state_->started(target);
  // The warm-up and the measurement may each run one call past their end.
  const double limit_s = 2 * seat.timing_limits.step_s + request.warm_up_s + request.measure_s;
  return state_
      ->ask_and_pause(seat, {.verb = Verb::time_plan, .slice = request}, {limit_s, limit_s})
      .slice;
}

void Runner::release_plan(const Target& target) {
  State::Seat& seat = state_->seat_of(target);
  if (!seat.worker || !seat.worker->alive()) return;
  state_->ask_and_pause(seat, {.verb = Verb::release_plan}, {kStartSeconds, kStartSeconds});
}

// The rates are those of a naive scalar kernel on a busy machine.
double default_timeout(const Problem& problem) {
  const Work amount = work(problem);
  static const double scale = timeout_scale();
  return scale * (4 + amount.multiply_adds / 2e7 + amount.bytes / 2e7);
}

}  // namespace assay
