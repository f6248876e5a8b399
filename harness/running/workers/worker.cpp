#include "harness/running/workers/worker.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "harness/running/plugin_files.h"
#include "harness/running/system/interrupt.h"
#include "harness/running/system/process_facts.h"
#include "harness/running/workers/service.h"
#include "harness/running/workers/wire.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

constexpr int kTickMilliseconds = 50;
constexpr int kFarewellMilliseconds = 2000;
constexpr MessageLength kLongestReply = 64 << 20;

[[noreturn]] void fail_to_start(const std::string& program, int cause) {
  throw Unavailable(fmt::format("cannot start the worker {}: {}", program, std::strerror(cause)));
}

template <std::size_t kSize>
std::string read_text(const std::array<char, kSize>& field) {
  return {field.data(), strnlen(field.data(), kSize)};
}

std::string describe_step(const std::string& step) {
  if (step == "guard-end") return "in the guard-end call (buffers end at an inaccessible page)";
  if (step == "guard-start") {
    return "in the guard-start call (buffers start at an inaccessible page)";
  }
  if (step == "misaligned") return "in the misaligned call (tensors aligned to one element only)";
  if (step == "concurrent") return "in the concurrent calls (two threads run one plan)";
  if (step == "judge") return "between the backend's calls";
  if (step.empty()) return "before the worker had started";
  return "during " + step;
}

// An access to a guard page is the kernel's fault, however little room there was.
void refuse_if_cramped(const Activity& activity, const std::string& message) {
  if (!activity.cramped || activity.fault[0] != '\0') return;
  throw BackendFailure(
      Status::unsupported, std::string(kMemoryLimitCheck), "",
      fmt::format("the system has not the memory for it: {}{}", kCramped, message));
}

// In a process group of its own, the worker does not see the terminal's Ctrl-C, and can be killed
// with all that it started.
pid_t spawn(const std::vector<std::string>& arguments, const std::vector<std::string>& environment,
            int socket, int page, int lifeline) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, kSocketDescriptor);
  posix_spawn_file_actions_adddup2(&files, page, kActivityDescriptor);
  posix_spawn_file_actions_adddup2(&files, lifeline, kLifelineDescriptor);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t process = 0;
  const int error = posix_spawn(&process, arguments.front().c_str(), &files, &attributes,
                                to_c_list(arguments).data(), to_c_list(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) fail_to_start(arguments.front(), error);
  return process;
}

// Adds up the time that the worker has spent in its present step.
class Watchdog {
 public:
  explicit Watchdog(const Activity& activity) : activity_(activity), steps_(activity.steps) {}

  double seconds_in_step() {
    // A long gap means that we were not running either: the job was suspended, or starved.
    constexpr double kLongestGap = 4 * kTickMilliseconds * 1e-3;
    const double gap = std::min(std::exchange(since_look_, {}).seconds(), kLongestGap);
    const std::uint64_t steps = activity_.steps;
    seconds_ = std::exchange(steps_, steps) == steps ? seconds_ + gap : 0;
    return seconds_;
  }

 private:
  const Activity& activity_;
  std::uint64_t steps_;
  Stopwatch since_look_;
  double seconds_ = 0;
};

}  // namespace

Reply InProcess::ask(Request request, const TimeLimits& /*limits*/) {
  throw_if_interrupted();
  return serve_here(request);
}

pid_t InProcess::process() const { return getpid(); }

Worker::Descriptor& Worker::Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Worker::Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Worker::Worker(std::vector<std::string> command, const std::string& plugin,
               const std::vector<std::string>& environment) {
  const std::string program = command.front();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail_to_start(program, errno);
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor their_end(ends[1]);

  // Their numbers must not be ones that the others are about to take.
  const auto moved_up = [](int number) {
    const Descriptor original(number);
    return fcntl(number, F_DUPFD_CLOEXEC, kLifelineDescriptor + 1);
  };
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start(program, errno);
  lifeline_ = Descriptor(ends[1]);
  const Descriptor their_lifeline(moved_up(ends[0]));
  const Descriptor page(moved_up(memfd_create("assay-activity", MFD_CLOEXEC)));
  // `ulimit -f` holds for this file too, and one of any size maps a whole page.
  if (ftruncate(page.get(), sizeof(Activity)) != 0 && ftruncate(page.get(), 1) != 0) {
    fail_to_start(program, errno);
  }
  void* memory = mmap(nullptr, sizeof(Activity), PROT_READ, MAP_SHARED, page.get(), 0);
  if (memory == MAP_FAILED) fail_to_start(program, errno);
  activity_.reset(static_cast<Activity*>(memory), [](Activity* at) { munmap(at, sizeof *at); });

  command.insert(command.end(), {std::to_string(getpid()), plugin});
  process_ = spawn(command, environment, their_end.get(), page.get(), their_lifeline.get());

  // When our end closes, however this process ends, the system signals the worker's whole group.
  fcntl(their_lifeline.get(), F_SETOWN, -process_);
  fcntl(their_lifeline.get(), F_SETSIG, SIGKILL);
  fcntl(their_lifeline.get(), F_SETFL, O_ASYNC);
}

// A worker that is left to exit runs its exit handlers, where profilers write their files.
Worker::~Worker() {
  if (!alive()) return;
  if (interrupt_signal() == 0) {
    if (paused_) kill(process_, SIGCONT);
    shutdown(socket_.get(), SHUT_WR);
    pollfd closed{.fd = socket_.get(), .events = POLLIN};
    poll(&closed, 1, kFarewellMilliseconds);
  }
  kill_and_reap();
}

Reply Worker::ask(Request request, const TimeLimits& limits) {
  if (std::exchange(paused_, false)) kill(process_, SIGCONT);
  try {
    // A string is encoded with its length in front.
    return wire::decode<Reply>(exchange(wire::encode(wire::encode(std::move(request))), limits));
  } catch (const Interrupted&) {
    kill_and_reap();
    throw;
  } catch (const std::length_error&) {
    kill_and_reap();
    throw BackendFailure(Status::crash, "judge", "",
                         "the worker's reply made no sense: its memory has been damaged");
  }
}

std::string Worker::exchange(std::string_view message, const TimeLimits& limits) {
  Watchdog watchdog(*activity_);
  std::string received;
  for (;;) {
    throw_if_interrupted();
    if (!message.empty()) {
      const ssize_t sent =
          send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (sent > 0) message.remove_prefix(sent);
    }
    pollfd ready{.fd = socket_.get(),
                 .events = static_cast<short>(message.empty() ? POLLIN : POLLIN | POLLOUT)};
    if (poll(&ready, 1, kTickMilliseconds) > 0) {
      std::array<char, 16384> piece;
      const ssize_t size = recv(socket_.get(), piece.data(), piece.size(), MSG_DONTWAIT);
      if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) report_death();
      if (size > 0) received.append(piece.data(), size);
    } else if (has_exited()) {
      report_death();  // A child of the worker holds the socket open.
    }
    watch_memory();
    if (received.size() >= sizeof(MessageLength)) {
      const auto length = wire::decode<MessageLength>(received);
      if (length > kLongestReply) throw std::length_error("too long a reply");
      if (received.size() >= sizeof length + length) return received.substr(sizeof length);
    }
    const double limit_s = activity_->judging ? limits.judging_s : limits.step_s;
    if (watchdog.seconds_in_step() > limit_s) report_time_out(limit_s);
  }
}

void Worker::limit_memory(Index bytes) {
  constexpr Index kAllowance = 128 << 20;  // For stacks, pools and what malloc keeps.
  memory_limit_ = bytes;
  most_memory_ = peak_memory(process_) + bytes + kAllowance;
}

// A limit on the address space would turn into crashes, and would count reservations too.
void Worker::watch_memory() {
  constexpr double kSecondsBetweenLooks =
      0.005;  // Too short to touch much more than the allowance.
  if (memory_limit_ == 0 || since_memory_.seconds() < kSecondsBetweenLooks) return;
  since_memory_ = {};
  if (peak_memory(process_) + growth_of(activity_->children, process_) <= most_memory_) return;
  kill_and_reap();
  throw BackendFailure(
      Status::unsupported, std::string(kMemoryLimitCheck), "",
      fmt::format("with the backend's own allocations it took more than the memory limit of {}; "
                  "--memory-limit raises it",
                  format_bytes(static_cast<double>(memory_limit_))));
}

void Worker::pause() {
  if (!alive() || std::exchange(paused_, true)) return;
  kill(process_, SIGSTOP);
  siginfo_t info{};
  while (waitid(P_PID, process_, &info, WSTOPPED | WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
}

std::string Worker::impl() const { return read_text(activity_->impl); }

bool Worker::has_exited() const {
  siginfo_t info{};
  return waitid(P_PID, process_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

// A process that is already on its way out keeps the status that it had.
int Worker::kill_and_reap() {
  if (!alive()) return 0;
  kill(-process_, SIGKILL);
  kill(process_, SIGKILL);  // It may have left its group.
  int status = 0;
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) {
  }
  process_ = 0;
  return status;
}

void Worker::report_death() {
  const int status = kill_and_reap();
  throw_if_interrupted();  // A scheduler signals every process of a job.
  const std::string step = read_text(activity_->step);
  if (!WIFSIGNALED(status)) {
    const std::string message =
        fmt::format("the process exited with code {} {}", WEXITSTATUS(status), describe_step(step));
    refuse_if_cramped(*activity_, message);
    throw BackendFailure(Status::crash, step, "", message);
  }
  // Walking a damaged stack may have brought a second signal.
  const int number = activity_->signal != 0 ? activity_->signal : WTERMSIG(status);
  const char* abbreviation = sigabbrev_np(number);
  const std::string signal =
      abbreviation != nullptr ? fmt::format("SIG{}", abbreviation) : fmt::format("{}", number);
  std::string message = fmt::format("{} ({}) {}", signal, strsignal(number), describe_step(step));
  if (const std::string fault = read_text(activity_->fault); !fault.empty()) {
    message += ": an access " + fault;
  }
  refuse_if_cramped(*activity_, message);
  if (number == SIGKILL) message += "; the system may have run out of memory";
  std::vector<std::string> frames = symbolise(activity_->backtrace);
  if (const std::string place = summarise_backtrace(frames); !place.empty())
    message += "; " + place;
  throw BackendFailure(Status::crash, step, signal, message, std::move(frames));
}

void Worker::report_time_out(double limit_s) {
  kill_and_reap();
  const std::string step = read_text(activity_->step);
  const std::string message =
      fmt::format("timed out after {:.3g} s {}", limit_s, describe_step(step));
  refuse_if_cramped(*activity_, message);  // Some libraries try an allocation for ever.
  throw BackendFailure(Status::timeout, step, "", message + "; --timeout sets this limit");
}

}  // namespace assay
