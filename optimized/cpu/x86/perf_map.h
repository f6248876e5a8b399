// Names for generated code, as disassembly and profilers show them.
#pragma once

#include <string>

#include "optimized/cpu/target/target.h"

namespace assay::optimized {

std::string kernel_name(Isa isa, const TileSpec& spec);
std::string kernel_name(Isa isa, const CopySpec& spec);
std::string kernel_name(Isa isa, const DequantiseSpec& spec);
std::string kernel_name(Isa isa, const NibbleSpec& spec);

// Whether the environment has ASSAY_PERF_MAP=1.
bool wants_perf_map();

// Appends to /tmp/perf-PID.map, where perf looks. Throws std::system_error.
void add_to_perf_map(const GeneratedCode& code);

}  // namespace assay::optimized
