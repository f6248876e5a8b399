// How much checking a problem gets. The reference is naive, so past a budget of multiply-adds it
// is asked for a sample only, and the kernel is run fewer times.
#pragma once

#include <vector>

#include "harness/checking/data/fills.h"
#include "harness/checking/guards/region.h"

namespace assay::checking {

// One data set, loaded, prepared, run and judged.
struct Round {
  Fill fill = Fill::exact;
  Placement placement = Placement::guard_end;
  Index samples = 0;  // Elements of the result that the reference evaluates; perhaps all.

  int repeats = 0;  // More runs of the same call, which must agree with the first.

  // Keeps the last round's constants and packed weights, and puts the rest at new addresses. Then
  // the two calls are made again, from two threads at once.
  bool beside_last = false;
};

std::vector<Round> rounds_for(const Problem& problem, const Signature& specs, bool from_file);

}  // namespace assay::checking
