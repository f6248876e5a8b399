#include "harness/running/workers/service.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "harness/abi/bridge.h"
#include "harness/checking/guards/device.h"
#include "harness/checking/timed_plan.h"
#include "harness/running/system/memory_budget.h"
#include "harness/running/system/process_facts.h"
#include "harness/running/workers/loader.h"
#include "harness/running/workers/protocol.h"
#include "harness/running/workers/wire.h"
#include "harness/timing/stopwatch.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

// A signal handler and a C callback can reach only globals.
Activity* activity = nullptr;
decltype(AssayBackend::create) plugin_create = nullptr;
decltype(AssayBackend::run) plugin_run = nullptr;
pid_t own_process = 0;
bool has_forked = false, is_serving = false;
std::string created_key;
double created_seconds = 0;

std::string to_string(const AssayText& text) {
  return {text.text, strnlen(text.text, sizeof text.text)};
}

std::vector<std::string> words_of(const AssayText& text) {
  std::vector<std::string> words = split(to_string(text), ' ');
  std::erase(words, "");
  return words;
}

template <std::size_t kSize>
void write_text(std::array<char, kSize>& field, std::string_view text) {
  field[text.copy(field.data(), kSize - 1)] = '\0';
}

// Where a plug-in forks and both processes return, a second set of replies would be taken for the
// verdicts on later cases.
void leave_if_forked() {
  if (getpid() != own_process) _exit(0);
}

// Timed calls follow each other without a step between them, and have no time for a system call.
AssayStatus timed_run(void* plan, const AssayCall* call, AssayText* message) {
  const AssayStatus status = plugin_run(plan, call, message);
  if (has_forked) leave_if_forked();
  return status;
}

void note_if_cramped() {
  if (is_short_of_address_space() && getpid() == own_process) activity->cramped = true;
}

void begin_step(std::string_view step) {
  leave_if_forked();
  note_if_cramped();
  write_text(activity->step, step);
  activity->judging = step == "judge";
  ++activity->steps;
}

// Notes the plan's name, for a crash to report, and how long a problem's first plan took: later
// ones may come from the library's cache.
AssayStatus watched_create(const AssayProblem* problem, const AssayOptions* options,
                           AssayPlanInfo* info, AssayText* message) {
  const Stopwatch watch;
  const AssayStatus status = plugin_create(problem, options, info, message);
  const double seconds = watch.seconds();
  const std::string key = problem->text + std::to_string(options->threads) + options->schedule;
  if (std::exchange(created_key, key) != key) created_seconds = seconds;
  write_text(activity->impl, to_string(info->impl));
  return status;
}

void note_crash(int signal, siginfo_t* info, void* /*context*/) {
  // Threads that run one kernel often crash together. The first will end the process.
  static std::atomic_flag taken;
  if (getpid() == own_process) {
    if (taken.test_and_set()) sleep(2);
    activity->signal = signal;
    note_if_cramped();
    const std::span<char> text(activity->fault.data(), activity->fault.size() - 1);
    activity->fault[describe_fault_address(info->si_addr, text)] = '\0';
    capture_backtrace(activity->backtrace);
  }
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void catch_crashes() {
  static std::array<char, 1 << 16> spare_stack;  // The fault may be in the stack itself.
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  capture_backtrace(activity->backtrace);

  struct sigaction action {};
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  action.sa_sigaction = note_crash;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    struct sigaction old {};
    sigaction(signal, nullptr, &old);
    // A plug-in may emulate instructions from a handler of its own.
    if (signal == SIGSEGV || signal == SIGBUS || old.sa_handler == SIG_DFL) {
      sigaction(signal, &action, nullptr);
    }
  }
}

// The code that a kernel gives to `exit` must not pass for the run's verdict.
void fail_if_serving() {
  if (!is_serving || getpid() != own_process) return;
  std::fprintf(stderr, "assay: the backend ended the process during %s\n", activity->step.data());
  _exit(1);
}

// The system kills such a child when the thread that forked it ends, so other threads' are spared.
void end_children_with_this_thread() {
  static thread_local bool is_this_thread = false;
  is_this_thread = true;
  pthread_atfork(nullptr, nullptr, [] {
    if (std::exchange(is_this_thread, false)) prctl(PR_SET_PDEATHSIG, SIGKILL);
  });
}

class Service {
 public:
  // A debugger or a sanitizer wants a crash for itself.
  Service(const BackendHost& host, Activity& page, bool catches_crashes)
      : host_(host), catches_crashes_(catches_crashes) {
    activity = &page;
    own_process = getpid();
    pthread_atfork(nullptr, nullptr, [] {
      has_forked = true;
      enter_this_process(activity->children);
    });
    std::atexit(note_if_cramped);  // OpenMP exits where it cannot start a thread.
  }

  Reply serve(const Request& request) {
    activity->cramped = false;
    is_serving = true;
    Reply reply = answer(request);
    is_serving = false;
    leave_if_forked();
    if (reply.answer != Answer::error && reply.verdict.check != "error") return reply;
    note_if_cramped();
    if (!activity->cramped) return reply;
    return {.answer = Answer::out_of_memory,
            .message = kCramped + reply.message + reply.verdict.message};
  }

 private:
  Reply answer(const Request& request) {
    activity->impl[0] = '\0';
    begin_step("judge");
    try {
      switch (request.verb) {
        case Verb::start:
          return start(request);
        case Verb::check:
          return {.verdict = check_problem(request), .files = new_files()};
        case Verb::list_schedules:
          return list(request, "schedules", backend_.schedules, &Reply::schedules);
        case Verb::disassemble:
          return list(request, "disassemble", backend_.disassemble, &Reply::listing);
        case Verb::hold_plan:
          return {.costs = hold_plan(request)};
        case Verb::time_plan:
          begin_step("timing");
          return {.slice = time_slice(plan_.value(), packs_, threads_, request.slice)};
        case Verb::release_plan:
          begin_step("destroy");
          plan_.reset();
          break;
      }
      return {};
    } catch (const std::bad_alloc&) {
      return {.answer = Answer::out_of_memory, .message = "an allocation failed"};
    } catch (const std::system_error& error) {
      return {.answer = is_lack_of_memory(error) ? Answer::out_of_memory : Answer::error,
              .message = error.what()};
    } catch (const std::exception& error) {
      return {.answer = Answer::error, .message = error.what()};
    }
  }

  Reply start(const Request& request) {
    if (catches_crashes_) catch_crashes();
    begin_step("load");
    backend_ = host_.load(request.plugin, request.isa);
    plugin_create = std::exchange(backend_.create, watched_create);

    begin_step("start");
    isa_ = request.isa;
    database_ = request.database;
    settings_ = {.size = sizeof settings_,
                 .isa = isa_.c_str(),
                 .database = database_.c_str(),
                 .emulate = request.emulate ? 1 : 0};
    AssayStartInfo info{.size = sizeof info};
    const AssayDeviceInfo device =
        backend_.device != nullptr ? checking::open_device(*backend_.device) : AssayDeviceInfo{};
    AssayText message{};
    const AssayStatus status =
        backend_.start != nullptr ? backend_.start(&settings_, &info, &message) : ASSAY_OK;
    if (status != ASSAY_OK) {
      return {.answer = status == ASSAY_DECLINED ? Answer::declined : Answer::error,
              .message = to_string(message)};
    }
    if (catches_crashes_) catch_crashes();  // Again: a library may have set handlers of its own.
    timed_backend_ = backend_;
    plugin_run = std::exchange(timed_backend_.run, timed_run);
    return {.backend = {.path = request.plugin,
                        .name = backend_.name != nullptr ? backend_.name : "",
                        .version = to_string(info.version),
                        .emulated = info.emulated != 0,
                        .lists_schedules = backend_.schedules != nullptr,
                        .device = to_string(device.name),
                        .isas = words_of(backend_.device != nullptr ? device.isa : info.isas)},
            .files = new_files()};
  }

  std::vector<std::string> new_files() {
    std::vector<std::string> files;
    if (host_.new_modules) files = host_.new_modules();
    const Index loads = library_loads();
    if (std::exchange(library_loads_, loads) == loads) return files;
    for (const std::string& library : library_names()) {
      if (libraries_.insert(library).second) files.push_back(library);
    }
    return files;
  }

  Verdict check_problem(const Request& request) const {
    return check(backend_, parse_problem(request.problem),
                 {.source = request.source,
                  .plan = request.plan,
                  .rule = request.rule,
                  .depth = request.depth,
                  .progress = begin_step,
                  .dump_file = request.dump_file},
                 request.expectation);
  }

  // Calls an entry that gives a sink one text after another.
  static Reply list(const Request& request, const std::string& step,
                    decltype(AssayBackend::schedules) entry,
                    std::vector<std::string> Reply::*texts) {
    if (entry == nullptr) {
      return {.answer = Answer::declined, .message = "the backend has no `" + step + "` function"};
    }
    const AbiProblem problem(parse_problem(request.problem));
    const AssayOptions options{
        .size = sizeof options,
        .threads = request.plan.threads,
        .schedule = request.verb == Verb::disassemble ? request.plan.schedule.c_str() : "",
        .data_file = request.source.file.c_str()};
    const AssayScheduleSink keep = [](void* context, const char* text) {
      static_cast<std::vector<std::string>*>(context)->emplace_back(text);
    };
    Reply reply;
    AssayText message{};
    begin_step(step);
    const AssayStatus status = entry(problem.get(), &options, keep, &(reply.*texts), &message);
    if (status == ASSAY_OK) return reply;
    return {.answer = status == ASSAY_DECLINED ? Answer::declined : Answer::error,
            .message = to_string(message)};
  }

  PlanCosts hold_plan(const Request& request) {
    const Problem problem = parse_problem(request.problem);
    begin_step("set-up for timing");
    plan_.emplace(timed_backend_, problem, request.source, request.plan);
    threads_ = request.plan.threads;
    packs_ = !problem.constant_weights && plan_->info().packed_bytes > 0;

    // The first `prepare` also paid for mapping the pages.
    const double first_prepare_s = plan_->prepare_seconds();
    begin_step("prepare");
    plan_->prepare();
    return {.create_s = created_seconds,
            .prepare_s = std::min(first_prepare_s, plan_->prepare_seconds()),
            .packed_bytes = static_cast<Index>(plan_->info().packed_bytes),
            .workspace_bytes = static_cast<Index>(plan_->info().workspace_bytes),
            .impl = to_string(plan_->info().impl),
            .notice = cost_of_empty_call()};
  }

  std::string cost_of_empty_call() {
    if (host_.skip_kernels == nullptr) return "";
    host_.skip_kernels(1);
    const Slice slice = time_slice(plan_.value(), false, 1, {.warm_up_s = 1e-3, .measure_s = 5e-3});
    host_.skip_kernels(0);
    return fmt::format("an empty Python call takes {:.1f} us, which this time includes",
                       slice.call_s * 1e6);
  }

  const BackendHost& host_;
  bool catches_crashes_;
  AssayBackend backend_{}, timed_backend_{};
  std::string isa_, database_;
  AssaySettings settings_{};
  std::optional<TimedPlan> plan_;
  bool packs_ = false;
  int threads_ = 1;
  std::set<std::string> libraries_;  // That replies have named.
  Index library_loads_ = 0;
};

template <class Call>
bool move_all(Call call, char* data, std::size_t size) {
  while (size > 0) {
    const ssize_t moved = call(data, size);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    data += moved;
    size -= moved;
  }
  return true;
}

std::optional<Request> receive_request(int socket) {
  const auto receive = [socket](char* data, std::size_t size) { return read(socket, data, size); };
  MessageLength length = 0;
  if (!move_all(receive, reinterpret_cast<char*>(&length), sizeof length)) return std::nullopt;
  std::string bytes(length, '\0');
  if (!move_all(receive, bytes.data(), bytes.size())) return std::nullopt;
  return wire::decode<Request>(bytes);
}

bool send_reply(int socket, Reply reply) {
  std::string bytes = wire::encode(wire::encode(std::move(reply)));  // A string has its length.
  return move_all(
      [socket](char* data, std::size_t size) { return send(socket, data, size, MSG_NOSIGNAL); },
      bytes.data(), bytes.size());
}

}  // namespace

int serve_supervisor(std::string_view supervisor, const BackendHost& host) {
  // The system kills us when the supervisor dies, even if we are hung or stopped by then.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (supervisor != std::to_string(getppid())) return 1;

  void* page =
      mmap(nullptr, sizeof(Activity), PROT_READ | PROT_WRITE, MAP_SHARED, kActivityDescriptor, 0);
  // Out of the way of a plug-in that writes to a descriptor it never opened.
  const int socket = fcntl(kSocketDescriptor, F_DUPFD_CLOEXEC, 60);
  if (page == MAP_FAILED || socket < 0) return 1;
  // It stays open in a plug-in's children too, so that it outlives this process.
  if (fcntl(kLifelineDescriptor, F_DUPFD, 60) >= 0) close(kLifelineDescriptor);
  close(kSocketDescriptor);
  close(kActivityDescriptor);
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // What a plug-in prints must outlive its crash.
  std::signal(SIGTTOU, SIG_IGN);

  Service service(host, *static_cast<Activity*>(page), true);
  while (const std::optional<Request> request = receive_request(socket)) {
    if (!send_reply(socket, service.serve(*request))) break;
  }
  return 0;
}

Reply serve_here(const Request& request) {
  static Activity page{};
  static const BackendHost host{.load = [](const std::string& path, const std::string& /*isa*/) {
    return load_plugin(path);
  }};
  static Service service(host, page, false);
  static std::optional<std::pair<std::string, Reply>> started;
  if (request.verb != Verb::start) return service.serve(request);

  // A plug-in is started once in a process, at one ISA.
  const std::string key = request.plugin + " at " + request.isa;
  if (!started) {
    end_children_with_this_thread();
    std::atexit(fail_if_serving);
    std::at_quick_exit(fail_if_serving);
    started = {key, service.serve(request)};
  }
  if (started->first == key) return started->second;
  return {.answer = Answer::error, .message = "this process already holds " + started->first};
}

}  // namespace assay
