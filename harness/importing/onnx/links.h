// Which node of a graph makes each tensor, and which read it.
#pragma once

#include <map>
#include <string>

#include "harness/importing/onnx/graph.h"

namespace assay::importing {

struct OnnxLinks {
  explicit OnnxLinks(const OnnxGraph& graph) {
    for (const OnnxNode& node : graph.nodes) {
      for (const std::string& name : node.inputs) consumers.emplace(name, &node);
      for (const std::string& name : node.outputs) producers.emplace(name, &node);
    }
    for (const std::string& name : graph.outputs) consumers.emplace(name, nullptr);
    producers.erase("");
  }

  const OnnxNode* producer(const std::string& tensor) const {
    const auto found = producers.find(tensor);
    return found != producers.end() ? found->second : nullptr;
  }

  // Null unless one node alone reads the tensor, and makes something of it.
  const OnnxNode* sole_consumer(const std::string& tensor) const {
    const OnnxNode* node = consumers.count(tensor) == 1 ? consumers.find(tensor)->second : nullptr;
    return node != nullptr && !node->outputs.empty() ? node : nullptr;
  }

  std::map<std::string, const OnnxNode*> producers;
  std::multimap<std::string, const OnnxNode*> consumers;  // Null for an output of the graph.
};

}  // namespace assay::importing
