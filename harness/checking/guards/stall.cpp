#include "harness/checking/guards/stall.h"

#include <semaphore.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ctime>

#include "harness/checking/guards/companion.h"

namespace assay::checking {
namespace {

// Debuggers pass it on without stopping, and next to no library uses it.
constexpr int kSignal = SIGVTALRM;

timespec to_timespec(double seconds) {
  const auto nanoseconds = std::max<std::int64_t>(static_cast<std::int64_t>(seconds * 1e9), 1);
  return {nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
}

// A handler can reach only globals.
std::atomic<bool> in_call = false, stalled = false;
std::atomic<double> longest_stall_s = 0;
sem_t may_start, has_started, has_ended;

void wait_for(sem_t& event) {
  while (sem_wait(&event) != 0) {
  }
}

// The clock starts once the other thread has a core. A semaphore's waits are bare system calls.
void stall(int /*signal*/) {
  if (!in_call.exchange(false)) return;
  const int error = errno;
  stalled = true;
  sem_post(&may_start);
  wait_for(has_started);
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  const timespec limit = to_timespec(static_cast<double>(now.tv_sec) +
                                     static_cast<double>(now.tv_nsec) / 1e9 + longest_stall_s);
  sem_clockwait(&has_ended, CLOCK_MONOTONIC, &limit);
  errno = error;
}

// Stalls the thread that made it, once, if it still exists by then.
class Alarm {
 public:
  explicit Alarm(double after_s) {
    struct sigaction action {};
    action.sa_handler = stall;
    action.sa_flags = SA_RESTART | SA_ONSTACK;
    sigaction(kSignal, &action, nullptr);
    sigevent event{.sigev_signo = kSignal, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = gettid();
    exists_ = timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0;
    const itimerspec once{.it_value = to_timespec(after_s)};
    in_call = true;
    if (exists_) timer_settime(timer_, 0, &once, nullptr);
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  ~Alarm() {
    if (in_call.exchange(false)) sem_post(&may_start);
    if (exists_) timer_delete(timer_);
  }

 private:
  timer_t timer_{};
  bool exists_ = false;
};

}  // namespace

bool run_stalled(const std::function<void()>& call, double after_s,
                 const std::function<void()>& meanwhile, double at_most_s) {
  for (sem_t* event : {&may_start, &has_started, &has_ended}) sem_init(event, 0, 0);
  stalled = false;
  longest_stall_s = at_most_s;
  run_together(
      [&] {
        const Alarm alarm(after_s);
        call();
      },
      [&] {
        wait_for(may_start);
        if (!stalled) return;
        sem_post(&has_started);
        meanwhile();
        sem_post(&has_ended);
      });
  return stalled;
}

}  // namespace assay::checking
