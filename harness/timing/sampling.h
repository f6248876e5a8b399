// Times one plan for a few milliseconds. A benchmark is many such slices, taken in turn from each
// backend, so that a slow moment of the machine falls on all of them alike.
#pragma once

#include <string>

#include "problems/tensor/index.h"

namespace assay {

class TimedPlan;

struct SliceRequest {
  double warm_up_s = 0;  // Untimed calls first: at least one, unless this is 0.
  double measure_s = 0;  // Then timed calls: at least one.
  bool cold = false;     // Every timed call starts with its memory flushed from the caches.
};

struct Slice {
  double call_s = 0;  // The median of the timed calls.
  double wall_s = 0;  // What the whole slice took.

  // The share of their time that this process's threads were ready, but had no core to run on.
  double waiting = 0;

  double convert_s = 0;  // What the plug-in's untimed conversions of activations took.
  std::string wrong;     // What is wrong with the last timed call's output, or "".
};

// Each slice has new data, and its last call is judged. With `packs`, each call is `prepare` and
// `run`: the weights are not constant.
Slice time_slice(TimedPlan& plan, bool packs, int threads, const SliceRequest& request);

}  // namespace assay
