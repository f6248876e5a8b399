// Which ISAs a test can run on this machine.
#pragma once

#include <algorithm>
#include <vector>

#include "optimized/cpu/machine/isa.h"

#ifdef __x86_64__
#include "harness/emulation/x86/disassembler.h"
#endif

namespace assay::optimized {

// Those of them that this build has, and that run natively or in the interpreter.
inline std::vector<Isa> runnable(std::vector<Isa> isas) {
  std::erase_if(isas, [](Isa isa) {
    if (std::ranges::count(all_isas(), isa) == 0) return true;
#ifdef __x86_64__
    if (x86::decodes(isa)) return false;
#endif
    return !runs_natively(isa);
  });
  return isas;
}

// From the oldest.
inline const std::vector<Isa>& vector_isas() {
  static const std::vector<Isa> isas = runnable({all_isas().begin() + 1, all_isas().end()});
  return isas;
}

}  // namespace assay::optimized
