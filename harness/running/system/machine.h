// What this machine offers a run: instruction sets, cores and memory.
#pragma once

#include <string>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

// Every ISA that a CPU backend may have on this kind of processor, from `portable` up.
const std::vector<std::string>& cpu_isas();

// Those of the other kind, which a suite's rules may name too.
std::vector<std::string> foreign_cpu_isas();

// Those that both the processor and the operating system support, in the same order.
std::vector<std::string> native_isas();

// Both heed the limits that this process was given, as in a container or a batch job.
int usable_cores();
Index usable_memory();

}  // namespace assay
