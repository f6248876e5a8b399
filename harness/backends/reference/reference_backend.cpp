// The naive references as a backend: slow, and they take every problem. It tests the harness
// itself, and gives a plug-in's author something to compare with.
#include "assay/plugin.hpp"
#include "harness/abi/bridge.h"
#include "reference/naive.h"

namespace assay {
namespace {

class ReferencePlan : public plugin::Plan {
 public:
  static plugin::StartInfo start(const plugin::Settings& /*settings*/) { return {ASSAY_VERSION}; }

  ReferencePlan(plugin::Problem& problem, const plugin::Options& /*options*/)
      : problem_(from_abi(problem.whole(), all_extensions())) {
    impl = "reference";
  }

  void run(const plugin::Call& call) const { reference::compute(problem_, call.tensors()); }

 private:
  Problem problem_;
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN("reference", assay::ReferencePlan)
