// Writes the planner's values in the form that the kernels read.
#pragma once

#include <vector>

#include "optimized/gpu/algorithms/program.h"

namespace assay::optimized::gpu {

Format format_of(DataType type);
Divisor divisor_of(Index value);

// The axes are innermost first. The innermost is padded to a multiple where others lie outside it.
MultiIndex multi_index_of(std::vector<Axis> axes, Index multiple = 1);

// With its origin, windows and depth. Throws ScheduleError where a window's coordinates need more
// than 32 bits.
Part begin_part(const Nest& nest);

// Gives the part `blocks` for each split, which takes whole steps of the depth.
void add_part(std::vector<Part>& parts, Launch& launch, Part part, Index blocks, Index splits,
              Index step);

// `held` is the type in which the kernel wants the input.
Source source_of(const Input& input, DataType held);

Argument argument_of(const Product& product, const Operand& operand);
Lookup lookup_of(const std::optional<Operand>& operand);

OutputSpec output_spec_of(Program& program, const Product& product);

// Stores the parts in the tables, and appends the launch to the list unless it has no blocks.
void add_launch(Program& program, std::vector<Launch>& list, Launch launch,
                const std::vector<Part>& parts);

}  // namespace assay::optimized::gpu
