// A rough model of each launch's time, in nanoseconds. It ranks schedules; `tune` measures them.
// Its figures are round numbers from the vendors' peak rates, and were not fitted to a device.
#pragma once

#include <vector>

#include "optimized/gpu/algorithms/program.h"

namespace assay::optimized::gpu {

// Of a launch whose parts are not in the tables yet.
double estimate(const DeviceInfo& device, const Launch& launch, const std::vector<Part>& parts);

}  // namespace assay::optimized::gpu
