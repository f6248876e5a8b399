// The GPU library behind the plug-in interface. Backends `gpu` and `gpu-sim` differ only in their
// device.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "assay/plugin.hpp"
#include "optimized/gpu/planner.h"

namespace assay {

class GpuPlan : public plugin::Plan {
 public:
  // For `start`. `backend` is the name under which `tune` stores schedules.
  static void use(std::unique_ptr<optimized::gpu::Device> device, const std::string& backend,
                  const std::string& isa, const std::string& database);

  static std::vector<std::string> schedules(plugin::Problem& given, const plugin::Options& options);

  GpuPlan(plugin::Problem& given, const plugin::Options& options);

  void prepare(const plugin::Call& call);
  void run(const plugin::Call& call) const;

 private:
  std::unique_ptr<optimized::Plan> plan_;
};

}  // namespace assay
