#include "harness/checking/guards/companion.h"

#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

namespace assay::checking {
namespace {

class Companion {
 public:
  Companion() {
    std::thread([this] { serve(); }).detach();
  }

  void start(std::packaged_task<void()> task) {
    {
      const std::lock_guard lock(mutex_);
      task_ = std::move(task);
    }
    wake_.notify_one();
  }

  // A forked child inherits this object, but not its thread.
  bool is_running() const { return process_ == getpid(); }

 private:
  [[noreturn]] void serve() {
    std::fesetenv(FE_DFL_ENV);
    for (;;) {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return task_.valid(); });
      std::packaged_task<void()> task = std::move(task_);
      lock.unlock();
      task();
    }
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable wake_;
  std::packaged_task<void()> task_;
};

}  // namespace

void run_together(const std::function<void()>& here, const std::function<void()>& beside) {
  // Never destroyed: at exit, a backend's thread-local destructors may already have been unloaded.
  static Companion* companion = nullptr;
  if (companion == nullptr || !companion->is_running()) companion = new Companion;

  // A small kernel ends sooner than a thread wakes, so this one first waits without sleeping.
  // Yielding would not do: on a busy machine each yield gives up a whole time slice.
  constexpr auto kLongestSpin = std::chrono::microseconds(60);
  std::atomic<bool> awake = false;
  std::packaged_task<void()> task([&] {
    awake = true;
    awake.notify_one();
    beside();
  });
  std::future<void> done = task.get_future();
  companion->start(std::move(task));
  const auto limit = std::chrono::steady_clock::now() + kLongestSpin;
  while (!awake && std::chrono::steady_clock::now() < limit) {
  }
  awake.wait(false);
  try {
    here();
  } catch (...) {
    done.wait();
    throw;
  }
  done.get();
}

}  // namespace assay::checking
