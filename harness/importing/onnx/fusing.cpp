#include "harness/importing/onnx/fusing.h"

#include <algorithm>
#include <functional>

#include "harness/importing/onnx/activations.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

class Fuser {
 public:
  Fuser(OnnxLayer& layer, const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links)
      : layer_(layer), node_(node), graph_(graph), links_(links) {}

  // Takes the node or nodes that read `tensor`, and returns the last of them, or null.
  const OnnxNode* step(const std::string& tensor) {
    if (const auto activation = activation_after(tensor, graph_, links_)) {
      layer_.draft.add_post_op(activation->post_op);
      return activation->last;
    }
    const OnnxNode* next = links_.sole_consumer(tensor);
    if (next == nullptr) return nullptr;
    const bool is_first = next->input(0) == tensor;
    if (is_first && is_one_of(next->op, "BiasGelu FastGelu")) {
      if (!binary("add", next->input(1))) return nullptr;
      layer_.draft.add_post_op(Value::of_text(next->op == "BiasGelu" ? "gelu_erf" : "gelu_tanh"));
      return next;
    }
    if (is_first && next->op == "BatchNormalization") return fold_normalisation() ? next : nullptr;
    const bool is_binary =
        next->inputs.size() == 2 && (is_one_of(next->op, "Add Sum Mul Max Min") ||
                                     (is_first && is_one_of(next->op, "Sub Div PRelu")));
    const std::string word = next->op == "Sum" ? "add" : lower_case(next->op);
    return is_binary && binary(word, next->input(is_first ? 1 : 0)) ? next : nullptr;
  }

 private:
  std::size_t post_ops() const {
    const Value* list = layer_.draft.fields.find("post_ops");
    return list != nullptr ? list->items.size() : 0;
  }

  // It goes into the weights and the bias, which then are not the model's.
  bool fold_normalisation() {
    if (!contains(node_.op, "Conv") || post_ops() > 0 || node_.op.ends_with("Integer"))
      return false;
    const auto type = data_type_of(graph_.tensor(node_.outputs[0]).type);
    if (!type) return false;
    layer_.draft.set("bias", name(*type));
    layer_.has_data = false;
    return true;
  }

  // Of two operators whose results are added, the later one takes the sum.
  bool is_left_to_later_operator(const std::string& other) const {
    const OnnxNode* maker = links_.producer(other);
    while (maker != nullptr && maker > &node_ && !is_imported(*maker)) {
      const OnnxNode* before = nullptr;  // The latest that it reads, constants aside.
      for (const std::string& input : maker->inputs) {
        if (!graph_.tensor(input).is_constant)
          before = std::max(before, links_.producer(input), std::less<>());
      }
      const bool is_fused =
          is_one_of(
              maker->op,
              "BatchNormalization BiasGelu FastGelu Add Sum Mul Max Min Sub Div PRelu Erf Pow") ||
          activation_of(*maker, graph_);
      maker = is_fused && before < maker ? before : nullptr;
    }
    return maker != nullptr && maker > &node_;
  }

  bool binary(const std::string& word, const std::string& other) {
    const OnnxTensor& operand = graph_.tensor(other);
    const auto type = data_type_of(operand.type);
    const Dims& result = layer_.result.shape;
    if (!type || !is_float(*type) || !operand.has_sizes() ||
        operand.shape->size() > result.size() || is_left_to_later_operator(other)) {
      return false;
    }
    Dims shape = operand.shape.value_or(Dims{}), blocks(result.size());
    shape.insert(shape.begin(), result.size() - shape.size(), 1);
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
      if (shape[axis] != 1 && shape[axis] != result[axis]) return false;
      blocks[axis] = shape[axis] == 1 ? 0 : 1;
    }
    Draft& draft = layer_.draft;
    const Value per = operand_per(draft, layer_.result, blocks);
    if (word == "add" && per.text == "channel" && post_ops() == 0 &&
        draft.fields.find("bias") == nullptr) {
      draft.set("bias", name(*type));
      layer_.sources["bias"] = {other};
    } else {
      layer_.sources["post" + std::to_string(post_ops())] = {other};
      draft.add_post_op(Value().set(word, side_tensor(name(*type), per)));
    }
    return true;
  }

  OnnxLayer& layer_;
  const OnnxNode& node_;
  const OnnxGraph& graph_;
  const OnnxLinks& links_;
};

}  // namespace

bool fuse(OnnxLayer& layer, const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links) {
  constexpr int kMostSteps = 8;
  Fuser fuser(layer, node, graph, links);
  std::string& tensor = layer.sources["dst"].tensor;
  int steps = 0;
  for (; steps < kMostSteps && !layer.result.shape.empty(); ++steps) {
    const OnnxNode* last = fuser.step(tensor);
    if (last == nullptr) break;
    tensor = last->outputs[0];
  }
  return steps > 0;
}

}  // namespace assay::importing
