#include "harness/generating/acceptance.h"

#include <algorithm>
#include <utility>

#include "harness/generating/blend.h"
#include "harness/generating/drawing.h"
#include "harness/generating/generators.h"
#include "harness/suites/keys.h"
#include "problems/ops/signature.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

using namespace drawing;

constexpr Index kFewestDraws = 800, kMostDraws = 5000;  // While learning.
constexpr int kFormsOfADraw = 5;
constexpr Index kAnchorsOfAType = 2;
constexpr double kLargestAnchor = 3e7;  // Multiply-adds.

std::string family_of(const Problem& problem) {
  return std::string(name(problem.op)) + ' ' + std::string(name(problem.direction)) +
         std::to_string(rank_of(problem));
}

bool same_inputs(const Problem& a, const Problem& b) {
  return a.types.src == b.types.src && a.types.wei == b.types.wei;
}

// Kernels ask for round sizes and few attributes, but some insist on one, such as a layout. So each
// optional key is kept by chance, and the types may be any that have been drawn so far.
// Throws ProblemError.
Problem plainer(const Problem& problem, const Ranges& ranges, const std::vector<Value>& types) {
  const Index keeps = one_of<Index>({0, 0, 50, 80}),
              multiple = one_of<Index>({1, 16, 16, 32, 64, 128});
  const bool rounds_all = percent(30), keeps_window = percent(50);
  Value fields = per_group(brief_fields(problem));
  for (const Field& field : field_list(problem.op)) {
    const Value* value = fields.find(field.key);
    if (value == nullptr || is_narrowed(ranges, field.key) || field.key == "dir" ||
        field.key == "dtype")
      continue;
    const bool is_window = field.kind == FieldKind::axes || field.key == "groups";
    const bool is_needed = field.required || field.key == "input" || (is_window && keeps_window);
    if (!is_needed && (is_storage(field.key) || !percent(keeps))) fields.erase(field.key);
  }
  for (const Field& field : field_list(problem.op)) {
    const bool is_main = field.required && field.kind == FieldKind::integer;
    if (!is_extent(field.key) || !(is_main || rounds_all)) continue;
    const Value* value = fields.find(field.key);
    if (value == nullptr && field.key != "batch") continue;
    // A depthwise kernel wants its groups round, and its channels 1.
    if (is_main && value->text == "1" && fields.find("groups") != nullptr) continue;
    const Value size = rounded_up(value != nullptr ? *value : Value::of_integer(1),
                                  is_main ? multiple : std::min<Index>(multiple, 16));
    if (allows(ranges, field.key, size, fields)) fields.set(field.key, size);
  }
  if (!is_narrowed(ranges, "dtype") && percent(40))
    fields.set("dtype", types[between(0, std::ssize(types) - 1)]);
  fields = in_totals(fields);
  if (!percent(30)) return parse_problem(fields);
  // Where a range keeps a size from being round, its leading dimension still can be.
  const Value dense = full_fields(parse_problem(fields));
  for (const std::string& key : dense.keys) {
    if (key.starts_with("ld") && !is_narrowed(ranges, key))
      fields.set(key, rounded_up(*dense.find(key), multiple));
  }
  return parse_problem(fields);
}

}  // namespace

Acceptance::Acceptance(Ranges ranges, std::uint64_t seed, const Accepts& accepts)
    : ranges_(std::move(ranges)), seed_(seed) {
  Ranges small = ranges_;
  narrow(small, {"tier", {Value::of_text("small")}});
  std::vector<Value> types;
  const auto offer = [&](const Problem& problem) {
    const double size = work(problem).multiply_adds;
    if (size == 0 || (size > kLargestAnchor && ranges_.empty())) return;
    const auto family = anchors_.find(family_of(problem));
    const auto alike = [&](const Problem& anchor) { return same_inputs(anchor, problem); };
    if (family != anchors_.end() &&
        std::count_if(family->second.begin(), family->second.end(), alike) >= kAnchorsOfAType)
      return;
    if (accepts(problem)) anchors_[family_of(problem)].push_back(problem);
  };
  for (Index draw = 0; draw < (anchors_.empty() ? kMostDraws : kFewestDraws); ++draw) {
    const Problem drawn = generate_case(small, ~seed, draw).problem;
    const Value type = *full_fields(drawn).find("dtype");
    if (std::find(types.begin(), types.end(), type) == types.end()) types.push_back(type);
    for (int form = 0; form < kFormsOfADraw; ++form) {
      try {
        offer(plainer(drawn, ranges_, types));
      } catch (const ProblemError&) {
        // Not every edit leaves a valid problem.
      }
    }
  }
}

std::optional<Problem> Acceptance::nearest(Index number, int attempt,
                                           const Accepts& accepts) const {
  constexpr std::uint64_t kRedraws = 2000;
  if (anchors_.empty()) return std::nullopt;
  // The first is the case's own draw. All have its tier.
  for (std::uint64_t redraw = 0; redraw < kRedraws; ++redraw) {
    const std::uint64_t stream = redraw + kRedraws * static_cast<std::uint64_t>(attempt);
    const Problem drawn = sweep_case(ranges_, seed_ ^ stream * 0x9e3779b97f4a7c15, number).problem;
    const auto family = anchors_.find(family_of(drawn));
    if (family == anchors_.end()) continue;
    std::vector<const Problem*> choices;
    for (const bool alike : {true, false}) {
      if (!choices.empty()) break;
      for (const Problem& anchor : family->second) {
        if (same_inputs(anchor, drawn) == alike) choices.push_back(&anchor);
      }
    }
    const Problem& anchor = *choices[between(0, std::ssize(choices) - 1)];
    return accepts(drawn) ? drawn : blend(anchor, drawn, ranges_, accepts);
  }
  return std::nullopt;
}

}  // namespace assay
