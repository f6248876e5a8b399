#include "harness/generating/generators.h"

#include <fmt/core.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>

#include "harness/generating/drawing.h"
#include "harness/generating/shrinking.h"
#include "harness/suites/keys.h"
#include "problems/ops/defaults.h"
#include "problems/ops/extensions.h"
#include "problems/ops/signature.h"
#include "problems/ops/text/scalars.h"
#include "problems/ops/text/words.h"

namespace assay {
namespace {

// rapidcheck's own way to chain draws, `*generator`, keeps its state in a global that threads
// would share.
thread_local rc::Random source;

}  // namespace

Index drawing::between(Index least, Index most) {
  return rc::gen::inRange(least, most + 1)(source.split(), rc::kNominalSize).value();
}

namespace {

using namespace drawing;

// Whether the operator has every key that the ranges narrow.
bool has_all_keys(Op op, const Ranges& ranges) {
  return std::all_of(ranges.begin(), ranges.end(), [&](const Range& range) {
    if (range.key == "rank") return op != Op::gemm;
    return find_field(range.key) == nullptr || find_field(op, range.key) != nullptr;
  });
}

Op draw_op(const Ranges& ranges, const Pins& pins, bool large) {
  if (const Value* op = pins.find("op")) return words::read<Op>("op", *op);

  // Only a gemm can be large in span and small in work.
  if (large && has_all_keys(Op::gemm, ranges)) return Op::gemm;
  const auto suits = [&](Op op) { return has_all_keys(op, ranges); };
  const bool any_suits = std::any_of(kOps.begin(), kOps.end(), suits);
  while (true) {
    const Op op = weighted<Op>(
        {{42, Op::conv}, {13, Op::deconv}, {10, Op::ip}, {25, Op::gemm}, {10, Op::qlinearconv}});
    if (!any_suits || suits(op)) return op;
  }
}

Direction draw_direction(Op op, const Pins& pins) {
  if (const Value* direction = pins.find("dir")) {
    return words::read<Direction>("dir", *direction);
  }
  if (!varies(op, "dir")) return Direction::fwd;
  return weighted<Direction>(
      {{54, Direction::fwd}, {22, Direction::bwd_data}, {24, Direction::bwd_weights}});
}

constexpr std::array<std::pair<std::string_view, Tier>, 3> kTiers = {
    {{"stretched", Tier::stretched}, {"wide", Tier::wide}, {"big", Tier::big}}};

Scale draw_scale(const Value* tier) {
  Scale scale{.effort = weighted<double>({{58, 4e4}, {34, 2.5e5}, {7, 1.5e6}, {1, 1e7}})};
  for (const auto& [word, named] : kTiers) {
    if (tier != nullptr && lower_case(tier->text) == word) scale.tier = named;
  }
  return scale;
}

// Throws ProblemError where the pins do not go with what was drawn.
Problem attempt_problem(const Ranges& ranges, bool with_extensions) {
  const Pins pins(ranges);
  const Value* tier = pins.find("tier");
  const bool large = tier != nullptr && lower_case(tier->text) == "large";
  Problem problem = default_problem(draw_op(ranges, pins, large));
  problem.direction = draw_direction(problem.op, pins);

  const Scale scale = draw_scale(tier);
  if (problem.op == Op::gemm) {
    problem.geometry = draw_gemm(pins, scale);
  } else if (problem.op == Op::ip) {
    problem.geometry = draw_inner_product(pins, scale);
  } else {
    problem.geometry = draw_convolution(problem.op, pins, scale);
  }
  draw_arithmetic(pins, problem);
  draw_extensions(pins, problem, with_extensions);

  Value fields = brief_fields(problem);
  pins.lay_over(fields, problem.op, rank_of(problem));
  problem = parse_problem(fields);
  if (with_extensions && extensions_of(problem).empty()) {
    throw ProblemError("extensions", "the ranges left no room for an extension");
  }
  const bool may_spread = problem.op == Op::gemm && problem.row_groups.empty() && tier == nullptr &&
                          std::none_of(ranges.begin(), ranges.end(), [](const Range& range) {
                            return range.key.starts_with("ld") || range.key.starts_with("stride_");
                          });
  if (large || (may_spread && percent(6))) enlarge(problem);
  validate(problem);
  const auto is_large = [](const TensorSpec& tensor) { return tensor.bytes() > Index{1} << 32; };
  if (large && with_extensions && std::ranges::none_of(signature(problem), is_large)) {
    throw ProblemError("tier", "the extensions kept every tensor under 4 GiB");
  }
  return problem;
}

Problem draw_problem(const Ranges& ranges) {
  constexpr int kAttempts = 5000;
  const Pins pins(ranges);
  const bool wanted = wants_extensions(pins), insists = find_range(ranges, "extensions") != nullptr;
  for (int attempt = 1;; ++attempt) {
    std::string key = "op", why;
    try {
      return attempt_problem(ranges, wanted && (insists || attempt < kAttempts / 100));
    } catch (const ProblemError& error) {
      key = error.key();
      why = error.what();
    } catch (const std::overflow_error&) {
      why = "the sizes overflow 64 bits when multiplied";
    }
    if (attempt < kAttempts) continue;
    const Range* cause = find_range(ranges, key);
    throw InputError(cause != nullptr ? cause->location : ranges.at(0).location,
                     fmt::format("the sweep's ranges gave no valid problem in {} draws; in the "
                                 "last, {}",
                                 kAttempts, why));
  }
}

GeneratedCase draw_case(const Ranges& ranges) {
  GeneratedCase drawn{draw_problem(ranges)};

  // The same on every machine, so that a seed means the same there too.
  const Index threads =
      weighted<Index>({{42, 1}, {26, 2}, {11, 3}, {6, 4}, {4, 5}, {2, 6}, {4, 7}, {3, 8}, {2, 16}});
  const Range* given = find_range(ranges, "threads");
  drawn.threads = static_cast<int>(given != nullptr ? Pins({*given}).size("threads", 1) : threads);
  drawn.dice = between(0, Index{1} << 40);
  return drawn;
}

}  // namespace

rc::Gen<Problem> problems(Ranges ranges) {
  return [ranges = std::move(ranges)](const rc::Random& random, int /*size*/) {
    rc::Random seeds = random;
    return rc::shrinkable::shrinkRecur(
        generate_case(ranges, seeds.next(), 0).problem,
        [](const Problem& problem) { return rc::seq::fromContainer(simpler_problems(problem)); });
  };
}

GeneratedCase generate_case(const Ranges& ranges, std::uint64_t seed, Index number) {
  source = rc::Random(rc::Random::Key{seed, static_cast<std::uint64_t>(number), 0, 0});
  return draw_case(ranges);
}

GeneratedCase sweep_case(const Ranges& ranges, std::uint64_t seed, Index number) {
  // By the number and not by chance, so that a short sweep has its share of each.
  const char* tier = number % 80 == 76   ? "big"
                     : number % 20 == 14 ? "wide"
                     : number % 4 == 3   ? "stretched"
                                         : nullptr;
  if (tier == nullptr || find_range(ranges, "tier") != nullptr)
    return generate_case(ranges, seed, number);
  Ranges with_tier = ranges;
  with_tier.push_back({"tier", {Value::of_text(tier)}});
  GeneratedCase drawn = generate_case(with_tier, seed, number);
  // Threads share out only what is large enough.
  const bool has_threads = find_range(ranges, "threads") != nullptr;
  if (drawn.threads == 1 && !has_threads && percent(number % 4 == 3 ? 30 : 75))
    drawn.threads = one_of({2, 3, 4});
  return drawn;
}

}  // namespace assay
