#include "harness/running/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <tuple>

#include "harness/running/case_record.h"
#include "harness/running/machine.h"
#include "harness/running/memory_budget.h"
#include "harness/running/plugin_files.h"
#include "harness/running/worker.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

namespace assay {
namespace {

constexpr double kStartSeconds = 60;  // A large library on a cold network disk is slow to load.

TimeLimits limits_for(const Problem& problem, const RunSettings& settings) {
  const double usual = default_timeout(problem);
  const double step_s = settings.timeout_s.value_or(usual);
  return {.step_s = step_s, .judging_s = std::max(step_s, 10 * usual)};
}

RunSettings amended(RunSettings settings, const CheckRequest& request) {
  if (request.seed) settings.seed = *request.seed;
  if (request.timeout_s) settings.timeout_s = request.timeout_s;
  if (!request.dump) settings.dump_folder.clear();
  return settings;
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
    std::unique_ptr<Worker> worker;
    BackendInfo info;
    TimeLimits timing_limits;  // For the plan that it holds.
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
    const std::vector<std::string> environment = worker_environment(plugin, target.environment);
    auto worker = std::make_unique<Worker>(
        worker_command(plugin, settings.plugin_folder, environment), plugin, environment);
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
    if (reply.answer == Answer::error) {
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
    seat = {.worker = std::move(worker), .info = reply.backend};
    return seat;
  }

  Reply ask_and_pause(Seat& seat, Request request, const TimeLimits& limits) {
    Reply reply = seat.worker->ask(std::move(request), limits);
    seat.worker->pause();
    if (reply.answer != Answer::done)
      throw BackendFailure(Status::fail, "error", "", reply.message);
    return reply;
  }

  Record check(const Case& subject, const Target& target, const CheckRequest& request,
               const Expectation& expectation) {
    const RunSettings used = amended(settings, request);
    Record record = open_record(subject, target, used);
    if (const Index needed = memory_needed(subject.problem); needed > memory->limit()) {
      note_too_large(record, needed, memory->limit());
      return record;
    }
    Seat& seat = started(target);
    record.emulated = seat.info.emulated;
    record.empty = work(subject.problem).multiply_adds == 0;

    Request question = request_for(Verb::check, subject, target, used.seed);
    question.rule = request.rule;
    question.expectation = expectation;
    const std::string dump =
        used.dump_folder.empty() ? "" : dump_path(subject, record, used.dump_folder);
    question.dump_file = dump;
    try {
      const Reply reply = seat.worker->ask(std::move(question), limits_for(subject.problem, used));
      if (reply.answer != Answer::done) {
        throw BackendFailure(Status::fail, std::string(kHarnessCheck), "",
                             "the check could not be made: " + reply.message);
      }
      note_verdict(record, reply.verdict);
    } catch (const BackendFailure& failure) {
      note_failure(record, failure);
      record.impl = seat.worker->impl();
    }
    // A kernel that broke a guard may have damaged its process, and the next case would pay.
    // A Python exception damages nothing, and a framework takes seconds to import.
    const bool raised = record.check == "error" && is_python_file(seat.info.path);
    if (record.status == Status::fail && !record.wrong && !raised) seat.worker.reset();

    if (is_failure(record.status) && !dump.empty()) complete_dump(record, subject, used.seed, dump);
    apply_expectations(record, subject, seat.info.name, used);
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

Record Runner::check(const Case& subject, const Target& target, const CheckRequest& request) {
  return check(subject, target, request, {});
}

Record Runner::check(const Case& subject, const Target& target, const CheckRequest& request,
                     const Expectation& expectation) {
  const Index needed = memory_needed(subject.problem);
  const MemoryBudget::Share share(*state_->memory, needed > state_->memory->limit() ? 0 : needed);
  return state_->check(subject, target, request, expectation);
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
  return state_
      ->ask_and_pause(seat, request_for(Verb::hold_plan, subject, target, settings().seed),
                      {limit_s, limit_s})
      .costs;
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
  return 4 + amount.multiply_adds / 2e7 + amount.bytes / 2e7;
}

}  // namespace assay
