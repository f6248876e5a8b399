// Backend `onnxruntime`: QLinearConv, Conv, ConvTranspose, Gemm and the MatMuls on the CPU
// provider. It keeps packed weights and temporaries in memory of its own, where the harness cannot
// guard them.
#include <cstring>
#include <optional>
#include <string>

#include "../isa_cap.h"
#include "graph.h"
#include "session.h"

namespace assay::onnx {
namespace {

class Kernel : public plugin::Plan {
 public:
  static plugin::StartInfo start(const plugin::Settings& settings) {
    above_cap_ = cpu_exceeds(settings.isa);
    return {"ONNX Runtime " + runtime_version()};
  }

  Kernel(plugin::Problem& problem, const plugin::Options& options)
      : graph_(graph_of(problem)), threads_(options.threads) {
    for (const Node& node : graph_.nodes) {
      if (node.op != "Cast") impl += (impl.empty() ? "" : "+") + node.op;
      // ONNX rounds before it adds the zero point, and a gemm after, so their ties can differ.
      if (node.op == "QLinearMatMul" && problem.find_tensor("dst_zero_point"))
        contract.integer_error = 1;
    }
    for (const Port& port : graph_.inputs) {
      if (port.holds_prior_output()) workspace_bytes = port.tensor->bytes;
    }
    if (above_cap_) notice = "ONNX Runtime has no ISA cap: it uses all that this CPU has";
  }

  void prepare(const plugin::Call& call) { session_.emplace(graph_, call, threads_); }

  void run(const plugin::Call& call) const {
    // An input may not share memory with the output.
    if (workspace_bytes > 0) {
      std::memcpy(call.workspace(), call.data(*graph_.output.tensor), workspace_bytes);
    }
    session_.value().run(call);
  }

 private:
  static inline bool above_cap_ = false;

  Graph graph_;
  int threads_;
  std::optional<Session> session_;
};

}  // namespace
}  // namespace assay::onnx

ASSAY_PLUGIN("onnxruntime", assay::onnx::Kernel)
