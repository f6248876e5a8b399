// How much checking a problem gets. Past a budget of multiply-adds, the reference is asked for a
// core or a sample only, and the kernel is run fewer times.
#pragma once

#include <vector>

#include "harness/checking/data/fills.h"
#include "harness/checking/data/folding.h"
#include "harness/checking/guards/region.h"

namespace assay::checking {

// What a round keeps of the one before it.
enum class Keeps {
  nothing,    // All tensors are placed and filled again, and `prepare` is called.
  addresses,  // And the constants, with their packed form. The other tensors get new data.
  constants   // The rest goes to new addresses. The two calls are then made at once.
};

// One data set, loaded, run and judged.
struct Round {
  Fill fill = Fill::exact;
  Placement placement = Placement::guard_end;
  Index samples = 0;  // Elements of the result that the reference evaluates; perhaps all.
  Keeps keeps = Keeps::nothing;
  int repeats = 0;  // More runs of the same call, which must agree with the first.

  // How the data repeats; in a round that keeps the constants, how those do.
  Folds folds;

  bool judges_by_core() const { return !folds.empty() && keeps == Keeps::nothing; }
};

struct Conditions {
  bool from_file = false;
  int threads = 1;
  Contract contract;
};

// Conditions may leave rounds out and change their repeats, but never what is evaluated in one.
std::vector<Round> rounds_for(const Problem& problem, const Signature& specs,
                              const Conditions& conditions);

// Whether the problem is small enough to be planned and run some hundreds of times.
bool affords_leak_check(const Problem& problem, const Signature& specs);

}  // namespace assay::checking
