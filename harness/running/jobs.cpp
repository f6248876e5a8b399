#include "harness/running/jobs.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "harness/running/system/interrupt.h"
#include "harness/running/system/memory_budget.h"

namespace assay {
namespace {

// Far enough that the other jobs keep working through one job's time-out.
constexpr Index kLookAhead = 2048;

class OrderedQueue {
 public:
  explicit OrderedQueue(Index count) : end_(count) {}

  std::optional<Index> take() {
    std::unique_lock lock(mutex_);
    moved_.wait(lock, [this] { return taken_ >= end_ || taken_ < delivered_ + kLookAhead; });
    return taken_ < end_ ? std::optional(taken_++) : std::nullopt;
  }

  // Whoever finishes the next piece delivers it, and any that were waiting behind it.
  void finish(Index number, Delivery delivery) {
    std::unique_lock lock(mutex_);
    finished_[number] = std::move(delivery);
    while (delivered_ < end_) {
      const auto next = finished_.extract(delivered_);
      if (next.empty()) break;
      lock.unlock();
      bool goes_on = false;
      try {
        goes_on = !next.mapped() || next.mapped()();
      } catch (...) {
        error_ = std::current_exception();
      }
      lock.lock();
      ++delivered_;
      if (!goes_on) end_ = delivered_;
      moved_.notify_all();
    }
  }

  // An exception takes its turn like any result, but nothing after it is started.
  void fail(Index number, const std::exception_ptr& error) {
    {
      const std::lock_guard lock(mutex_);
      end_ = std::min(end_, number + 1);
      moved_.notify_all();
    }
    finish(number, [error]() -> bool { std::rethrow_exception(error); });
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable moved_;
  Index taken_ = 0, delivered_ = 0, end_;
  std::map<Index, Delivery> finished_;
  std::exception_ptr error_;
};

}  // namespace

void run_in_order(const RunSettings& settings, int jobs, Index count,
                  const std::function<Delivery(Index number, Runner& runner)>& work) {
  if (settings.in_process) jobs = 1;
  OrderedQueue queue(count);
  const auto memory = std::make_shared<MemoryBudget>(settings.memory_limit);
  const auto job = [&] {
    Runner runner(settings, memory);
    while (const std::optional<Index> number = queue.take()) {
      try {
        throw_if_interrupted();
        queue.finish(*number, work(*number, runner));
      } catch (...) {
        queue.fail(*number, std::current_exception());
      }
    }
  };
  {
    std::vector<std::jthread> others;
    for (Index started = 1; started < std::min<Index>(jobs, count); ++started) {
      others.emplace_back(job);
    }
    job();
  }
  queue.rethrow();
}

}  // namespace assay
