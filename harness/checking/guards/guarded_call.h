// Calls a backend's entry point and notices whether it kept the calling convention.
#pragma once

#include <string>

#include "assay/plugin.h"

namespace assay::checking {

using CallEntry = AssayStatus (*)(void* plan, const AssayCall*, AssayText* message);

struct CallResult {
  AssayStatus status = ASSAY_OK;
  std::string clobbered;           // "rbx, MXCSR", or "". All of it has been restored.
  bool left_upper_halves = false;  // Of the ymm registers: `vzeroupper` was left out.
};

// On x86-64: the callee-saved registers, the control bits of MXCSR and of the x87 unit, and the
// direction flag. On AArch64: x19 to x29, d8 to d15, and FPCR.
CallResult guarded_call(CallEntry entry, void* plan, const AssayCall& call, AssayText& message);

}  // namespace assay::checking
