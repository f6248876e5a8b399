#include "harness/importing/onnx/fusing.h"

#include <algorithm>
#include <limits>

#include "problems/ops/scalars.h"

namespace assay::importing {
namespace {

Value real(double number) {
  constexpr double kFar = std::numeric_limits<float>::max();
  return Value::of_real(static_cast<float>(std::clamp(number, -kFar, kFar)));
}

std::optional<Value> clip_of(const OnnxNode& node, const OnnxGraph& graph) {
  constexpr double kFar = std::numeric_limits<float>::max();
  Value bounds = Value::of_list({});
  for (const std::size_t i : {1, 2}) {
    const auto& values = graph.tensor(node.input(i)).values;
    if (!node.input(i).empty() && (!values || values->size() != 1)) return std::nullopt;
    bounds.items.push_back(real(values   ? values->front()
                                : i == 1 ? node.real("min", -kFar)
                                         : node.real("max", kFar)));
  }
  return Value().set("clip", bounds);
}

class Fuser {
 public:
  Fuser(OnnxLayer& layer, const OnnxNode& node, const OnnxGraph& graph, const OnnxLinks& links)
      : layer_(layer), node_(node), graph_(graph), links_(links) {}

  // Takes the node or nodes that read `tensor`, and returns the last of them, or null.
  const OnnxNode* step(const std::string& tensor) {
    if (const OnnxNode* product = swish(tensor)) {
      layer_.draft.add_post_op(Value::of_text("swish"));
      return product;
    }
    const OnnxNode* next = links_.sole_consumer(tensor);
    if (next == nullptr) return nullptr;
    const bool is_first = next->input(0) == tensor;
    if (const auto activation = is_first ? activation_of(*next, graph_) : std::nullopt) {
      layer_.draft.add_post_op(*activation);
      return next;
    }
    if (is_first && next->op == "BatchNormalization") return fold_normalisation() ? next : nullptr;
    const bool is_binary =
        next->inputs.size() == 2 && (is_one_of(next->op, "Add Sum Mul Max Min") ||
                                     (is_first && is_one_of(next->op, "Sub Div PRelu")));
    return is_binary && binary(*next, next->input(is_first ? 1 : 0)) ? next : nullptr;
  }

 private:
  // x * Sigmoid(x)
  const OnnxNode* swish(const std::string& tensor) const {
    if (links_.consumers.count(tensor) != 2) return nullptr;
    const auto found = links_.consumers.lower_bound(tensor);
    const OnnxNode *sigmoid = found->second, *product = std::next(found)->second;
    const bool fits = sigmoid != nullptr && product != nullptr && sigmoid->op == "Sigmoid" &&
                      product->op == "Mul" && !sigmoid->outputs.empty() &&
                      links_.sole_consumer(sigmoid->outputs[0]) == product;
    return fits ? product : nullptr;
  }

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
      const OnnxNode* before = links_.producer(maker->input(0));
      const bool is_fused = maker->op == "BatchNormalization" || activation_of(*maker, graph_);
      maker = is_fused && before < maker ? before : nullptr;
    }
    return maker != nullptr && maker > &node_;
  }

  bool binary(const OnnxNode& next, const std::string& other) {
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
    const std::string word = next.op == "Sum" ? "add" : lower_case(next.op);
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

std::optional<Value> activation_of(const OnnxNode& node, const OnnxGraph& graph) {
  if (is_one_of(node.op, "Relu Abs Tanh Sigmoid HardSwish Exp Log Sqrt Round Mish")) {
    return Value::of_text(lower_case(node.op));
  }
  if (is_one_of(node.op, "Gelu FastGelu") && node.input(1).empty()) {
    const auto form = node.attributes.find("approximate");
    const bool by_tanh =
        node.op == "FastGelu" || (form != node.attributes.end() && form->second.text == "tanh");
    return Value::of_text(by_tanh ? "gelu_tanh" : "gelu_erf");
  }
  if (node.op == "Clip") return clip_of(node, graph);
  if (node.op == "LeakyRelu") return Value().set("leaky_relu", real(node.real("alpha", 0.01)));
  if (node.op == "Elu") return Value().set("elu", real(node.real("alpha", 1)));
  if (node.op == "Swish") return Value().set("swish", real(node.real("alpha", 1)));
  if (node.op == "Softplus") return Value().set("soft_relu", real(1));
  if (node.op != "HardSigmoid") return std::nullopt;
  return Value().set("hardsigmoid",
                     Value::of_list({real(node.real("alpha", 0.2)), real(node.real("beta", 0.5))}));
}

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
