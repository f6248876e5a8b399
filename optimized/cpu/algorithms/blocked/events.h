// What a task does, as counts of things that take time. The model puts a price on each.
#pragma once

#include "optimized/cpu/model/cost.h"
#include "optimized/cpu/tiling/tiling.h"

namespace assay::optimized {

// For the average task.
Events count_events(const Nest& nest, const Tiling& tiling, const Epilogue& epilogue,
                    const Machine& machine);

}  // namespace assay::optimized
