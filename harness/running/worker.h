// The supervisor's hold on one worker process: it starts it, watches it and always reaps it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "harness/running/protocol.h"

namespace assay {

struct TimeLimits {
  double step_s = 0;     // For each step that runs the backend's code.
  double judging_s = 0;  // For the harness's own, which a damaged heap can hang too.
};

class Worker {
 public:
  // Spawned, not forked, since this process may have threads. The worker's standard output goes to
  // our standard error. Throws Unavailable.
  Worker(std::vector<std::string> command, const std::string& plugin,
         const std::vector<std::string>& environment);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Throws BackendFailure after a crash or a time-out, and Interrupted. The worker is then dead.
  Reply ask(Request request, const TimeLimits& limits);

  // Stops every thread of it, until the next request.
  void pause();

  bool alive() const { return process_ > 0; }

  // Of the plan that the latest request made, if it got that far.
  std::string impl() const;

 private:
  class Descriptor {
   public:
    explicit Descriptor(int number = -1) : number_(number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(Descriptor&& other) noexcept;
    ~Descriptor();
    int get() const { return number_; }

   private:
    int number_;
  };

  std::string exchange(std::string_view message, const TimeLimits& limits);
  bool has_exited() const;
  int kill_and_reap();
  [[noreturn]] void report_death();
  [[noreturn]] void report_time_out(double limit_s);

  Descriptor socket_;
  std::shared_ptr<Activity> activity_;
  pid_t process_ = 0;
  bool paused_ = false;
};

}  // namespace assay
