// The supervisor's hold on one worker process: it starts it, watches it and always reaps it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "harness/running/workers/protocol.h"
#include "harness/timing/stopwatch.h"

namespace assay {

struct TimeLimits {
  double step_s = 0;     // For each step that runs the backend's code.
  double judging_s = 0;  // For the harness's own, which a damaged heap can hang too.
};

// What holds a backend and answers requests about it.
class Holder {
 public:
  virtual ~Holder() = default;

  // Throws BackendFailure after a crash or a time-out, or past the memory limit, and Interrupted.
  // The holder is then dead.
  virtual Reply ask(Request request, const TimeLimits& limits) = 0;

  // On top of what it holds now.
  virtual void limit_memory(Index /*bytes*/) {}

  // Stops every thread of it, until the next request.
  virtual void pause() {}

  virtual pid_t process() const = 0;  // 0 once it is dead.
  bool alive() const { return process() > 0; }

  // Of the plan that the latest request made, if it got that far.
  virtual std::string impl() const { return ""; }
};

// This very process. It has no limits, and a crash is the end of the run.
class InProcess final : public Holder {
 public:
  Reply ask(Request request, const TimeLimits& limits) override;
  pid_t process() const override;
};

class Worker final : public Holder {
 public:
  // Spawned, not forked, since this process may have threads. The worker's standard output goes to
  // our standard error. Throws Unavailable.
  Worker(std::vector<std::string> command, const std::string& plugin,
         const std::vector<std::string>& environment);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() override;

  Reply ask(Request request, const TimeLimits& limits) override;
  void limit_memory(Index bytes) override;
  void pause() override;
  pid_t process() const override { return process_; }
  std::string impl() const override;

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
  void watch_memory();
  bool has_exited() const;
  int kill_and_reap();
  [[noreturn]] void report_death();
  [[noreturn]] void report_time_out(double limit_s);

  Descriptor socket_, lifeline_;
  std::shared_ptr<Activity> activity_;
  pid_t process_ = 0;
  bool paused_ = false;
  Index memory_limit_ = 0, most_memory_ = 0;  // The second includes what it began with.
  Stopwatch since_memory_;
};

}  // namespace assay
