// A backend's plan for one problem, from `create` to `destroy`. Every call throws Declined or
// Finding where it does not succeed.
#pragma once

#include <string>

#include "assay/plugin.h"
#include "harness/abi/bridge.h"
#include "harness/checking/check.h"

namespace assay::checking {

class BackendPlan {
 public:
  BackendPlan(const AssayBackend& backend, const Problem& problem, const PlanOptions& options,
              const std::string& data_file);
  BackendPlan(const BackendPlan&) = delete;
  BackendPlan& operator=(const BackendPlan&) = delete;
  ~BackendPlan();

  const AssayPlanInfo& info() const { return info_; }
  const AssayDevice* device() const { return backend_.device; }
  double create_seconds() const { return create_seconds_; }

  // With the registers guarded.
  void prepare(const AssayCall& call) const;
  void run(const AssayCall& call) const;

  // With nothing around the call.
  void run_bare(const AssayCall& call) const;

 private:
  const AssayBackend& backend_;
  AbiProblem problem_;
  AssayPlanInfo info_{};
  double create_seconds_ = 0;
};

// A plug-in may have filled the text to its last byte.
std::string text_of(const AssayText& text);

}  // namespace assay::checking
