// Backend `gpu-sim`: the GPU kernels' own source, run on the host.
#pragma once

#include "harness/backends/gpu/gpu_plan.h"
#include "harness/backends/gpu_sim/simulated_device.h"

namespace assay::gpu_sim {

class SimulatedPlan : public GpuPlan {
 public:
  static plugin::StartInfo start(const plugin::Settings& settings) {
    using optimized::gpu::kArchitectures;
    auto chosen = kArchitectures.front();
    std::string names;
    for (const auto architecture : kArchitectures) {
      if (name(architecture) == settings.isa) chosen = architecture;
      names.append(name(architecture)).append(" ");
    }
    use(std::make_unique<SimulatedDevice>(simulated_info(chosen)), "gpu-sim", settings.isa,
        settings.database);
    return {ASSAY_VERSION, true, names};
  }

  // The executor rounds its sums to nearest, so it is held to the tighter bound.
  SimulatedPlan(plugin::Problem& given, const plugin::Options& options) : GpuPlan(given, options) {
    behaviours &= ~std::uint32_t{ASSAY_TRUNCATES_SUMS};
  }
};

}  // namespace assay::gpu_sim
