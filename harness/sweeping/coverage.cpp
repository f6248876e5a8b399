#include "harness/sweeping/coverage.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include "harness/suites/keys.h"
#include "problems/ops/signature.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

enum Heading {
  operators,
  inputs,
  outputs,
  layouts,
  shapes,
  attributes,
  post_ops,
  threads,
  algorithms
};
constexpr std::array kHeadings = {"operators",  "src types", "dst types", "layouts",   "shapes",
                                  "attributes", "post-ops",  "threads",   "algorithms"};

// A backend may put anything in `impl`, sizes included.
constexpr std::size_t kFeatureLimit = 40;

using Features = std::set<std::pair<Heading, std::string>>;

void add_geometry(const Problem& problem, Features& features) {
  if (const auto* conv = std::get_if<Convolution>(&problem.geometry)) {
    features.emplace(layouts, name(conv->layout));
    features.emplace(shapes, fmt::format("{}D", conv->axes.size()));
    if (conv->groups > 1)
      features.emplace(shapes, conv->groups == conv->ic ? "depthwise" : "grouped");
    for (const ConvAxis& axis : conv->axes) {
      if (axis.stride > 1) features.emplace(shapes, "strided");
      if (axis.dilation > 1) features.emplace(shapes, "dilated");
      if (axis.pad_begin != axis.pad_end) features.emplace(shapes, "uneven padding");
    }
  }
  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry)) {
    features.emplace(layouts, name(gemm->order));
    if (gemm->batch > 1) features.emplace(shapes, "batched gemm");
  }
  for (const TensorSpec& tensor : signature(problem)) {
    if (tensor.bytes() == 0) features.emplace(shapes, "empty");
    if (tensor.bytes() > Index{1} << 32) features.emplace(shapes, "past 4 GiB");
    const Dims& shape = tensor.view.shape;
    if (*std::max_element(shape.begin(), shape.end()) > 1 << 16)
      features.emplace(shapes, "an axis past 2^16");
  }
}

Features features_of(const Problem& problem, const Trial& trial) {
  Features features;
  features.emplace(operators, varies(problem.op, "dir")
                                  ? fmt::format("{} {}", name(problem.op), name(problem.direction))
                                  : std::string(name(problem.op)));
  features.emplace(inputs, name(problem.types.src));
  features.emplace(outputs, name(problem.types.dst));
  if (bits_of(problem.types.wei) == 4)
    features.emplace(attributes, fmt::format("{} weights", name(problem.types.wei)));
  const auto within_sum = [&](const TensorSpec& side) { return varies_within_sum(problem, side); };
  if (std::ranges::any_of(signature(problem), within_sum))
    features.emplace(attributes, "blocks along the sum");
  add_geometry(problem, features);
  for (const std::string& key : brief_fields(problem).keys) {
    const FieldKind kind = find_field(key)->kind;
    const bool is_counted = kind == FieldKind::integer || kind == FieldKind::axes || key == "op" ||
                            key == "dir" || key == "dtype" || key == "layout" || key == "order";
    if (!is_counted) features.emplace(attributes, key);
  }
  for (const PostOp& step : problem.post_ops) features.emplace(post_ops, name(step.kind));
  features.emplace(threads, std::to_string(trial.target.threads));
  if (!trial.record.impl.empty()) {
    features.emplace(algorithms, printable(algorithm_of(trial.record.impl)));
  }
  return features;
}

std::string describe_reasons(const std::map<std::string, Index>& counts) {
  constexpr std::size_t kShown = 8;
  std::vector<std::pair<Index, std::string>> reasons;
  Index total = 0;
  for (const auto& [reason, count] : counts) {
    reasons.emplace_back(-count, reason);
    total += count;
  }
  std::sort(reasons.begin(), reasons.end());
  reasons.resize(std::min(reasons.size(), kShown));
  std::string text =
      fmt::format("  It declined {}, and was given the nearest that it takes instead:\n",
                  counted(total, "drawn problem"));
  for (const auto& [count, reason] : reasons) text += fmt::format("  {:>10}  {}\n", -count, reason);
  return text;
}

template <class Count>
Count& entry_of(std::map<std::string, Count>& counts, const std::string& key) {
  return counts[counts.size() < kFeatureLimit || counts.contains(key) ? key : "others"];
}

}  // namespace

void Coverage::add(const Trial& trial) {
  const std::string backend = printable(trial.target.backend);
  auto& headings = by_backend_[backend];
  const Features features = features_of(trial.subject.problem, trial);
  for (const auto& [heading, feature] : features) {
    Tally& tally = entry_of(headings[heading], feature);
    ++(trial.record.status == Status::unsupported ? tally.declined : tally.checked);
  }
  if (!trial.declined) return;
  ++entry_of(reasons_[backend], printable(trial.why_declined));
  for (const auto& drawn : features_of(*trial.declined, trial)) {
    if (!features.contains(drawn)) ++entry_of(headings[drawn.first], drawn.second).declined;
  }
}

std::string Coverage::to_string() const {
  constexpr std::size_t kWidth = 100, kIndent = 14;
  std::string text;
  for (const auto& [backend, headings] : by_backend_) {
    text += fmt::format("\nCovered on {} (checked, or checked/drawn where some were declined):\n",
                        backend);
    for (const auto& [heading, tallies] : headings) {
      std::string line = fmt::format("  {:<{}}", kHeadings[heading], kIndent - 2);
      for (const auto& [feature, tally] : tallies) {
        std::string item = fmt::format("{}: {}", feature, tally.checked);
        if (tally.declined > 0) item += fmt::format("/{}", tally.checked + tally.declined);
        if (line.size() > kIndent && line.size() + item.size() + 3 > kWidth) {
          text += std::exchange(line, std::string(kIndent, ' ')) + ",\n";
        }
        line += (line.size() > kIndent ? ", " : "") + item;
      }
      text += line + "\n";
    }
    if (reasons_.contains(backend)) text += describe_reasons(reasons_.at(backend));
  }
  return text;
}

}  // namespace assay
