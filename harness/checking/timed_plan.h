// A backend's plan with operands of random data, for the timing code. Nothing here is guarded:
// buffers are aligned and resident, as an application would have them.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "assay/plugin.h"
#include "harness/checking/check.h"

namespace assay {

class TimedPlan {
 public:
  // Creates the plan, fills the operands and prepares once. Like `prepare` and `run`, throws
  // std::runtime_error with the backend's message where it declines or fails.
  TimedPlan(const AssayBackend& backend, const Problem& problem, const DataSource& source,
            const PlanOptions& options);
  ~TimedPlan();

  void prepare();  // Packs the constants again, and measures that.

  // Nothing but the backend's `run`, after its `prepare` with `packs`. A device may still be busy.
  void run(bool packs = false);

  // A kernel must not gain from having seen its inputs before. `renew` draws the first factor
  // again, and `nudge`, which costs next to nothing, one element of each factor that is not
  // constant. A data file's tensors stay as they are.
  void renew();
  void nudge();

  // Judges a sample of what the latest run wrote. Says what is wrong, or "".
  std::string judge();

  // What the plug-in's latest conversions of activations took, in and out; 0 where it has none.
  double convert_seconds() const;

  bool on_device() const;

  // On a device: the seconds between two events, before and after all that `queue` queues.
  double device_seconds(const std::function<void()>& queue);

  // On a device: moves on to another copy of all the buffers, which no cache still holds.
  void rotate();

  // Whether a run reads the last one's output (beta, or a `sum` post-op), so that values drift
  // over many runs; `reset_output` puts the first contents back.
  bool accumulates() const;
  void reset_output();

  const AssayPlanInfo& info() const;
  double create_seconds() const;   // Of the backend's `create` alone.
  double prepare_seconds() const;  // Of the latest `prepare`.

  // All the memory that a run may touch, for flushing it from the caches. Wide gaps are left out.
  std::vector<std::span<const std::byte>> memory() const;

  // Whether the weights are constant and the packed buffer is too small to hold them, so that the
  // backend may have a copy in memory of its own.
  bool may_keep_weights() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
