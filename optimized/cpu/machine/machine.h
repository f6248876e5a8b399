// What schedules are made for. It is always an argument, so tests can plan for any machine.
#pragma once

#include "optimized/cpu/machine/code_host.h"
#include "optimized/cpu/machine/isa.h"
#include "problems/tensor/index.h"

namespace assay::optimized {

struct Prices;

struct Machine {
  Isa isa = Isa::portable;
  int threads = 1;
  Index l1_bytes = 32 << 10;       // Of one core.
  Index l2_bytes = 512 << 10;      // Of one core.
  CodeHost* host = nullptr;        // Needed to run a plan whose ISA this CPU lacks.
  const Prices* prices = nullptr;  // Of the cost model. Null: the built-in ones.

  // A core reads memory faster as several runs side by side than as one. An Ice Lake gains half;
  // a Zen 4 loses a quarter.
  bool gains_from_runs = false;
};

// Whether to prefetch constants of this size as several runs. They must come from beyond the cores'
// own caches in every call: on any others, that only costs time.
inline bool prefetches_in_runs(Index bytes, const Machine& machine) {
  return machine.gains_from_runs && bytes > 2 * machine.l2_bytes * machine.threads;
}

// The best native ISA, the threads of the current oneTBB arena, and the real caches.
Machine this_machine();

}  // namespace assay::optimized
