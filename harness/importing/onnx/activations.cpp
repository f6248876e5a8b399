// Exporters order and group the terms of a formula in many ways. So several nodes are not matched
// by their pattern: they are evaluated at a few points, and compared with each activation there.
#include "harness/importing/onnx/activations.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <numbers>
#include <set>
#include <vector>

#include "harness/importing/draft.h"
#include "problems/ops/text/scalars.h"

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

using Samples = std::array<double, 14>;
constexpr Samples kPoints = {-1e4, -7, -3.25, -2.75, -2, -1, -0.4, 0.3, 1, 2, 2.75, 3.25, 7, 1e4};

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double hard_sigmoid(double x, double a, double b) { return std::clamp(a * x + b, 0.0, 1.0); }
double gelu_erf(double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }
double gelu_tanh(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

// The inputs that are left out are empty.
std::optional<double> evaluate(const OnnxNode& node,
                               const std::array<std::optional<double>, 3>& in) {
  if (!in[0]) return std::nullopt;
  const double x = *in[0];
  if (node.op == "Erf") return std::erf(x);
  if (node.op == "Tanh") return std::tanh(x);
  if (node.op == "Sigmoid") return sigmoid(x);
  if (node.op == "Softplus") return softplus(x);
  if (node.op == "HardSigmoid")
    return hard_sigmoid(x, node.real("alpha", 0.2), node.real("beta", 0.5));
  if (node.op == "Clip") {
    return std::min(std::max(x, in[1].value_or(node.real("min", x))),
                    in[2].value_or(node.real("max", HUGE_VAL)));
  }
  if (!in[1]) return std::nullopt;
  if (node.op == "Add") return x + *in[1];
  if (node.op == "Mul") return x * *in[1];
  if (node.op == "Div") return x / *in[1];
  if (node.op == "Pow") return std::pow(x, *in[1]);
  return std::nullopt;
}

std::optional<double> scalar_constant(const OnnxTensor& tensor) {
  if (!tensor.is_constant || !tensor.values || tensor.values->size() != 1) return std::nullopt;
  return tensor.values->front();
}

std::optional<Samples> sample(const OnnxNode& node, const std::map<std::string, Samples>& known,
                              const OnnxGraph& graph) {
  Samples result{};
  for (std::size_t point = 0; point < result.size(); ++point) {
    std::array<std::optional<double>, 3> inputs;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::string name = node.input(i);
      if (name.empty()) continue;
      inputs[i] =
          known.contains(name) ? known.at(name)[point] : scalar_constant(graph.tensor(name));
      if (!inputs[i]) return std::nullopt;
    }
    const std::optional<double> value = evaluate(node, inputs);
    if (!value) return std::nullopt;
    result[point] = *value;
  }
  return result;
}

struct Candidate {
  Value post_op;
  std::function<double(double)> function;
};

// The activations that a formula with this node may be. Values alone would not tell the two GELUs
// apart where the constants have 16 bits.
std::vector<Candidate> candidates_with(const OnnxNode& node, const OnnxGraph& graph) {
  const auto swish = [](double a) { return [a](double x) { return x * sigmoid(a * x); }; };
  const auto hardswish = [](double a, double b) {
    return [a, b](double x) { return x * hard_sigmoid(x, a, b); };
  };
  if (node.op == "Erf") return {{Value::of_text("gelu_erf"), gelu_erf}};
  if (node.op == "Tanh") {
    return {{Value::of_text("gelu_tanh"), gelu_tanh},
            {Value::of_text("mish"), [](double x) { return x * std::tanh(softplus(x)); }}};
  }
  if (node.op == "Sigmoid") return {{Value::of_text("swish"), swish(1)}};
  if (is_one_of(node.op, "Clip HardSigmoid")) {
    const double a = node.real("alpha", 0.2), b = node.real("beta", 0.5);
    return {{Value::of_text("hardswish"), hardswish(1.0 / 6, 0.5)},
            {Value().set("hardswish", Value::of_list({real(a), real(b)})), hardswish(a, b)}};
  }
  for (const std::string& name : node.inputs) {
    const auto factor = node.op == "Mul" ? scalar_constant(graph.tensor(name)) : std::nullopt;
    if (factor) return {{Value().set("swish", real(*factor)), swish(*factor)}};
  }
  return {};
}

// The model's constants are rounded to the tensor's type, or typed with five digits.
bool agrees(const Candidate& candidate, const Samples& samples, std::optional<DataType> type) {
  const double tolerance = type == DataType::bf16 ? 8e-3 : type == DataType::f16 ? 1e-3 : 2e-5;
  return std::ranges::equal(kPoints, samples, [&](double x, double y) {
    return std::abs(candidate.function(x) - y) <= tolerance * std::max(1.0, std::abs(x));
  });
}

std::optional<OnnxActivation> formula_after(const std::string& tensor, const OnnxGraph& graph,
                                            const OnnxLinks& links) {
  constexpr int kMostNodes = 12;
  std::map<std::string, Samples> known = {{tensor, kPoints}};
  std::set<const OnnxNode*>
      readers;  // In the graph's order, after null for an output of the graph.
  std::vector<Candidate> candidates;
  std::string newest = tensor;
  for (int nodes = 0; nodes < kMostNodes; ++nodes) {
    const auto [first, last] = links.consumers.equal_range(newest);
    for (auto link = first; link != last; ++link) readers.insert(link->second);
    const OnnxNode* node = readers.empty() ? nullptr : readers.extract(readers.begin()).value();
    if (node == nullptr || node->outputs.empty()) break;
    const std::optional<Samples> samples = sample(*node, known, graph);
    if (!samples) break;
    newest = node->outputs[0];
    known[newest] = *samples;
    for (Candidate& one : candidates_with(*node, graph)) candidates.push_back(std::move(one));
    if (!readers.empty()) continue;
    for (const Candidate& one : candidates) {
      if (agrees(one, *samples, data_type_of(graph.tensor(tensor).type)))
        return OnnxActivation{one.post_op, node};
    }
  }
  return std::nullopt;
}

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
  if (node.op == "QuickGelu") return Value().set("swish", real(node.real("alpha", 1.702)));
  if (node.op == "Softplus") return Value().set("soft_relu", real(1));
  if (node.op != "HardSigmoid") return std::nullopt;
  return Value().set("hardsigmoid",
                     Value::of_list({real(node.real("alpha", 0.2)), real(node.real("beta", 0.5))}));
}

std::optional<OnnxActivation> activation_after(const std::string& tensor, const OnnxGraph& graph,
                                               const OnnxLinks& links) {
  const OnnxNode* node = links.sole_consumer(tensor);
  if (node == nullptr) return formula_after(tensor, graph, links);
  const auto post_op = node->input(0) == tensor ? activation_of(*node, graph) : std::nullopt;
  return post_op ? std::optional(OnnxActivation{*post_op, node}) : std::nullopt;
}

}  // namespace assay::importing
