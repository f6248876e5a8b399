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
};

// Whether constants of this size come from beyond the cores' own caches in every call.
inline bool outgrows_caches(Index bytes, const Machine& machine) {
  return bytes > 2 * machine.l2_bytes * machine.threads;
}

// The best native ISA, the threads of the current oneTBB arena, and the real caches.
Machine this_machine();

}  // namespace assay::optimized
