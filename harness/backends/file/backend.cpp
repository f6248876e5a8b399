// Backend `file` computes nothing. It answers with the outputs stored in the problem's data file,
// so that a dump from any framework can be judged.
#include <cstddef>
#include <utility>
#include <vector>

#include "assay/plugin.hpp"
#include "harness/abi/bridge.h"
#include "harness/suites/data_file.h"

namespace assay {
namespace {

class StoredAnswer : public plugin::Plan {
 public:
  static plugin::StartInfo start(const plugin::Settings& /*settings*/) { return {"safetensors"}; }

  StoredAnswer(plugin::Problem& problem, const plugin::Options& options)
      : tensors_(signature(from_abi(problem.whole(), all_extensions()))) {
    plugin::require(!options.data_file.empty(), "the problem has no `data` file");
    for (std::size_t index = 0; index < tensors_.size(); ++index) {
      const TensorSpec& spec = tensors_[index];
      if (spec.access == Access::read) continue;
      plugin::require(has_tensor(options.data_file, spec.name),
                      "the data file holds no " + spec.name);
      outputs_.emplace_back(index, read_tensor(options.data_file, spec.name, spec));
    }
    impl = "stored";
  }

  void run(const plugin::Call& call) const {
    for (const auto& [index, stored] : outputs_) {
      scatter(stored, tensors_[index], call.tensors()[index]);
    }
  }

 private:
  Signature tensors_;
  std::vector<std::pair<std::size_t, StoredTensor>> outputs_;
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN("file", assay::StoredAnswer)
