// A backend's plan for one problem, from `create` to `destroy`. Every call throws Declined or
// Finding where it does not succeed.
#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "assay/plugin.h"
#include "harness/abi/bridge.h"
#include "harness/checking/check.h"
#include "harness/checking/guards/call_memory.h"
#include "harness/checking/guards/guarded_call.h"

namespace assay::checking {

class BackendPlan {
 public:
  BackendPlan(const AssayBackend& backend, const Problem& problem, const PlanOptions& options,
              const std::string& data_file);
  BackendPlan(const BackendPlan&) = delete;
  BackendPlan& operator=(const BackendPlan&) = delete;
  ~BackendPlan();

  const AssayPlanInfo& info() const { return info_; }
  const Contract& contract() const { return contract_; }
  Needs needs() const;
  double create_seconds() const { return create_seconds_; }

  // With the registers guarded.
  void prepare(const AssayCall& call) const;
  void run(const AssayCall& call) const;                         // Between its conversions.
  bool left_upper_halves() const { return left_upper_halves_; }  // In any call so far.

  // With nothing around the call.
  void run_bare(const AssayCall& call) const;

  bool converts() const {
    return backend_.convert_inputs != nullptr || backend_.convert_outputs != nullptr;
  }
  void convert_inputs(const AssayCall& call) const;
  void convert_outputs(const AssayCall& call) const;

 private:
  void call_guarded(std::string_view name, CallEntry entry, const AssayCall& call) const;

  const AssayBackend& backend_;
  AbiProblem problem_;
  AssayPlanInfo info_{};
  Contract contract_;
  double create_seconds_ = 0;
  mutable std::atomic<bool> left_upper_halves_ = false;
};

// A plug-in may have filled the text to its last byte.
std::string text_of(const AssayText& text);

}  // namespace assay::checking
