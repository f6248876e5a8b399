#include "harness/timing/sampling.h"

#include <vector>

#include "harness/checking/timed_plan.h"
#include "harness/timing/cache.h"
#include "harness/timing/stopwatch.h"
#include "harness/timing/threads.h"
#include "reports/summaries/statistics.h"

namespace assay {
namespace {

// Reading the clock takes some tens of nanoseconds, so shorter calls are timed in batches.
constexpr double kShortestReading = 20e-6;

double waiting_share(const ThreadTimes& before, const ThreadTimes& after) {
  const double running = after.running - before.running, waiting = after.waiting - before.waiting;
  return running > 0 && waiting > 0 ? waiting / (running + waiting) : 0;
}

// An event costs microseconds. Cold calls can be batched here, since each has buffers of its own.
Slice time_on_device(TimedPlan& plan, bool packs, const SliceRequest& request) {
  constexpr double kShortestBetweenEvents = 200e-6;
  constexpr Index kLongestBatch = 1024;  // An empty problem queues nothing.
  const Stopwatch whole;
  Index batch = 1;
  const auto read = [&] {
    if (plan.accumulates()) plan.reset_output();
    if (request.cold) plan.rotate();

    // An idle device would stamp the first event at once, and then wait for the first launch.
    if (!plan.accumulates()) {
      plan.run(packs);
      if (request.cold) plan.rotate();
    }
    return plan.device_seconds([&] {
      for (Index done = 0; done < batch; ++done) {
        if (request.cold && done > 0) plan.rotate();
        plan.run(packs);
      }
    });
  };
  for (bool warming = request.warm_up_s > 0; warming;
       warming = whole.seconds() < request.warm_up_s) {
    read();
  }

  std::vector<double> readings;
  const Stopwatch measuring;
  while (readings.empty() || measuring.seconds() < request.measure_s) {
    const double seconds = read();
    if (seconds < kShortestBetweenEvents && batch < kLongestBatch && !plan.accumulates()) {
      batch *= 2;
    } else {
      readings.push_back(seconds / static_cast<double>(batch));
    }
  }
  return {.call_s = median(readings)};
}

Slice time_on_host(TimedPlan& plan, bool packs, int threads, const SliceRequest& request) {
  const Stopwatch whole;
  const auto call = [&plan, packs] { plan.run(packs); };
  // An output that feeds the next call would drift to infinity or into the subnormals.
  const bool accumulates = plan.accumulates();
  const auto memory = plan.memory();
  const auto warm_up = [&] {
    if (accumulates) plan.reset_output();
    call();
  };

  // In a fresh worker, a pool has no threads to keep apart until its first call.
  if (request.warm_up_s > 0) warm_up();
  const ThreadsApart apart(threads);
  const ThreadTimes before = thread_times();
  while (whole.seconds() < request.warm_up_s) warm_up();

  std::vector<double> readings;
  Index batch = 1;
  const Stopwatch measuring;
  while (readings.empty() || measuring.seconds() < request.measure_s) {
    if (accumulates) plan.reset_output();
    plan.nudge();
    if (request.cold && plan.may_keep_weights()) flush_private_memory();
    if (request.cold) flush_from_caches(memory);
    const Stopwatch reading;
    for (Index done = 0; done < batch; ++done) call();
    const double seconds = reading.seconds();
    if (seconds < kShortestReading && !request.cold && !accumulates) {
      batch *= 2;
    } else {
      readings.push_back(seconds / static_cast<double>(batch));
    }
  }
  return {.call_s = median(readings), .waiting = waiting_share(before, thread_times())};
}

}  // namespace

Slice time_slice(TimedPlan& plan, bool packs, int threads, const SliceRequest& request) {
  const Stopwatch whole;
  plan.renew();
  Slice slice = plan.on_device() ? time_on_device(plan, packs, request)
                                 : time_on_host(plan, packs, threads, request);
  slice.wrong = plan.judge();
  slice.convert_s = plan.convert_seconds();
  slice.wall_s = whole.seconds();
  return slice;
}

}  // namespace assay
