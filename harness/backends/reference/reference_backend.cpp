// The reference as a backend: slow, takes every problem, and right by definition. It tests the
// harness itself, and gives a plug-in's author something to compare with.
#include <algorithm>
#include <deque>
#include <numeric>
#include <vector>

#include "assay/plugin.hpp"
#include "harness/abi/bridge.h"
#include "reference/bounds/evaluator.h"

namespace assay {
namespace {

// The reference holds some hundred bytes for each element that it is working on.
constexpr Index kElementsAtOnce = 1 << 16;

class ReferencePlan : public plugin::Plan {
 public:
  static plugin::StartInfo start(const plugin::Settings& /*settings*/) { return {ASSAY_VERSION}; }

  ReferencePlan(plugin::Problem& problem, const plugin::Options& /*options*/)
      : problem_(from_abi(problem.whole())), specs_(signature(problem_)) {
    impl = "reference";
  }

  void run(const plugin::Call& call) const {
    std::deque<reference::MemoryElements> memory;
    std::vector<const reference::Elements*> tensors;
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      tensors.push_back(&memory.emplace_back(specs_[i].type, call.tensors()[i]));
    }
    // Only the values are wanted, and no assumption changes those.
    const reference::Reference definition(problem_, tensors, {.finite = true});
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (specs_[i].access != Access::read) write_output(definition, i, call.tensors()[i]);
    }
  }

 private:
  void write_output(const reference::Reference& definition, std::size_t output, void* data) const {
    const TensorSpec& spec = specs_[output];
    const Index count = element_count(spec.view);
    for (Index first = 0; first < count; first += kElementsAtOnce) {
      std::vector<Index> positions(std::min(kElementsAtOnce, count - first));
      std::iota(positions.begin(), positions.end(), first);
      const std::vector<reference::Expected> expected = definition.evaluate(output, positions);
      for (std::size_t i = 0; i < positions.size(); ++i) {
        store(spec.type, data, offset_of(spec.view, positions[i]), expected[i].value);
      }
    }
  }

  Problem problem_;
  Signature specs_;
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN("reference", assay::ReferencePlan)
