// Refits the prices of the CPU kernels' cost model to this machine, and stores them in a tuning
// database.
#pragma once

#include <string>

#include "harness/fitting/refit.h"
#include "harness/session/observer.h"
#include "harness/session/options.h"

namespace assay {

struct FitResult {
  std::string isa;
  int threads = 1;
  fitting::Refit refit;
  bool stored = false;  // Only prices that choose better than the built-in ones are.
};

// For one native ISA and one thread count. Ctrl-C throws Interrupted, and stores nothing.
FitResult run_fit(const RunOptions& options, double seconds, Observer& observer);

}  // namespace assay
