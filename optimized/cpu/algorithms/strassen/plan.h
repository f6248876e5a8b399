// One level of Strassen's algorithm, for integer products with constant weights. The halves are
// those of a task's rows, of the whole depth, and of each pair of neighbouring panels.
#pragma once

#include <memory>
#include <optional>

#include "optimized/cpu/tiling/tiling.h"
#include "optimized/planning/plan.h"

namespace assay::optimized {

// Empty unless the recipe has a variant: elsewhere, multiplies are too cheap to be worth saving.
std::optional<Nest> strassen_nest(const Stage& stage, Isa isa);

struct StrassenShape {
  const Variant* variant = nullptr;
  Tiling tiling;                       // Its panel is a pair of the variant's.
  Index half_rows = 0, steps = 0;      // Of each product.
  Index a_pitch = 0, panel_bytes = 0;  // Of one product's factors, with their trailers.
};

// At most that many rows and columns in a task.
StrassenShape strassen_shape(const Nest& nest, Index rows, Index columns);

std::unique_ptr<Plan> make_strassen_plan(const Nest& nest, const StrassenShape& shape,
                                         const Epilogue& epilogue, const Machine& machine);

}  // namespace assay::optimized
