#include "harness/checking/regime.h"

#include <algorithm>

#include "harness/checking/expectation.h"
#include "harness/checking/guards/tensor_buffer.h"
#include "harness/checking/judging/projection.h"

namespace assay::checking {
namespace {

enum class Tier { small, large, huge };

// What the reference may spend on one data set.
struct Budget {
  double multiply_adds;
  double elements;
};

constexpr Budget kSmallBudget{0x1p22, 0x1p16}, kLargeBudget{0x1p22, 0x1p13};
constexpr Budget kFurtherBudget{0x1p19, 0x1p12};  // For a small problem's later rounds.
constexpr Budget kHugeBudget{0x1p26, 0x1p16};
constexpr Budget kUnprojectedBudget{0x1p26, 0x1p20}, kFileBudget{0x1p33, 0x1p22};
constexpr double kFewestSamples = 48;

// A sample's position, sum and interval, while it is being evaluated.
constexpr Index kBytesOfSample = 112;

Tier tier_of(const Problem& problem, const Signature& specs) {
  double elements = 0;
  for (const TensorSpec& spec : specs) elements += static_cast<double>(element_count(spec.view));
  const double multiply_adds = work(problem).multiply_adds;
  if (multiply_adds <= 0x1p26 && elements <= 0x1p22) return Tier::small;
  return multiply_adds <= 0x1p35 && elements <= 0x1p26 ? Tier::large : Tier::huge;
}

bool has_float_addend(const Signature& specs) {
  return std::any_of(specs.begin(), specs.end(), [](const TensorSpec& spec) {
    return is_float(spec.type) && spec.access != Access::write && spec.kind != TensorKind::scale;
  });
}

// Beyond `exact` and `random`, those that apply, most telling first.
std::vector<Fill> further_fills(const Problem& problem, const Signature& specs) {
  if (!is_float(specs[kFirstFactor].type)) {
    if (has_float_addend(specs)) return {Fill::ends, Fill::largest, Fill::special_rest};
    return {Fill::ends, Fill::largest};
  }
  // A transform spreads a special input over whole tiles, and loses the bits of a subnormal one.
  if (problem.math == Math::fast) return {Fill::ends, Fill::special_rest};
  return {Fill::special_first, Fill::ends, Fill::subnormal_first, Fill::subnormal_second,
          Fill::special_rest};
}

}  // namespace

std::vector<Round> rounds_for(const Problem& problem, const Signature& specs, bool from_file) {
  const Tier tier = tier_of(problem, specs);
  const bool small = tier == Tier::small;
  const Index results = element_count(specs[kResult].view);
  const double depth = depth_of(problem, specs);
  const auto samples_within = [&](const Budget& budget) {
    const double count = std::clamp(budget.multiply_adds / depth, kFewestSamples, budget.elements);
    return std::min(results, static_cast<Index>(count));
  };
  const Index samples = samples_within(from_file             ? kFileBudget
                                       : small               ? kSmallBudget
                                       : tier == Tier::large ? kLargeBudget
                                                             : kHugeBudget);

  const Index further = small && !from_file ? samples_within(kFurtherBudget) : samples;

  Round first{from_file ? Fill::file : Fill::exact, Placement::guard_end, samples};
  if (!from_file && samples < results) {
    if (can_project(problem, specs)) {
      first.fill = Fill::exact_held;
    } else if (samples_within(kUnprojectedBudget) == results) {
      first.samples = results;
    }
  }
  const int repeats = !problem.deterministic ? 0 : small ? 2 : 1;
  std::vector<Round> rounds = {
      first, {from_file ? Fill::file : Fill::random, Placement::guard_start, samples, repeats}};
  if (small) {
    rounds.push_back(
        {from_file ? Fill::file : Fill::renewed, Placement::misaligned, further, 0, true});
  }
  if (from_file) {
    rounds.push_back({Fill::file, Placement::misaligned, samples});
  } else if (tier != Tier::huge) {
    constexpr std::array kPlacements = {Placement::misaligned, Placement::guard_end,
                                        Placement::guard_start};
    const std::vector<Fill> fills = further_fills(problem, specs);
    for (std::size_t i = 0; i < (small ? fills.size() : 2); ++i) {
      rounds.push_back({fills[i], kPlacements[i % kPlacements.size()], further});
    }
  }
  return rounds;
}

}  // namespace assay::checking

assay::Index assay::memory_needed(const Problem& problem) {
  const Signature specs = signature(problem);
  double tensors = 0, banks = 1, samples = 0;
  for (const TensorSpec& spec : specs)
    tensors += static_cast<double>(checking::resident_bytes(spec));
  for (const checking::Round& round : checking::rounds_for(problem, specs, false)) {
    if (round.beside_last) banks = 2;
    samples = std::max(samples, static_cast<double>(round.samples));
  }
  return static_cast<Index>(std::min(banks * tensors + samples * checking::kBytesOfSample, 0x1p62));
}
