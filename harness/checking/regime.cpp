#include "harness/checking/regime.h"

#include <algorithm>

#include "harness/checking/expectation.h"
#include "harness/checking/guards/tensor_buffer.h"

namespace assay::checking {
namespace {

struct Size {
  double multiply_adds;
  double elements;

  bool within(const Size& limit) const {
    return multiply_adds <= limit.multiply_adds && elements <= limit.elements;
  }
};

// The tiers of problems, by their work and the elements of all their tensors.
constexpr Size kTiny{0x1p16, 0x1p14}, kModest{0x1p22, 0x1p17}, kSmall{0x1p26, 0x1p20};
constexpr Size kConcurrent{0x1p29, 0x1p23}, kLarge{0x1p35, 0x1p26};

// What the reference may spend on one data set, and on how many elements of the result.
constexpr Size kFirstBudget{0x1p21, 0x1p13};  // Of `exact` and `random`.
constexpr Size kFurtherBudget{0x1p17, 0x1p10}, kLargeBudget{0x1p21, 0x1p12};
constexpr Size kHugeBudget{0x1p26, 0x1p16}, kFileBudget{0x1p33, 0x1p22};
constexpr Size kLargestCore{0x1p32, 0x1p20};
constexpr double kFewestSamples = 8;

// A sample's position, sum and interval, while it is being evaluated.
constexpr Index kBytesOfSample = 176;

Size size_of_problem(const Problem& problem, const Signature& specs) {
  Size size{work(problem).multiply_adds, 0};
  for (const TensorSpec& spec : specs)
    size.elements += static_cast<double>(element_count(spec.view));
  return size;
}

bool has_float_addend(const Signature& specs) {
  return std::any_of(specs.begin(), specs.end(), [](const TensorSpec& spec) {
    return is_float(spec.type) && spec.access != Access::write && spec.kind != TensorKind::scale;
  });
}

// Beyond `exact` and `random`, those that apply, most telling first.
std::vector<Fill> further_fills(const Problem& problem, const Signature& specs) {
  using enum Fill;
  if (!is_float(specs[kFirstFactor].type)) {
    if (has_float_addend(specs)) return {ends, sparse, largest, rectified, special_rest};
    return {ends, sparse, largest, rectified};
  }
  // A 4-bit float has few enough values that `random` holds them all, and none of them is special.
  if (bits_of(specs[kFirstFactor].type) == 4) return {sparse, ends, rectified, special_rest};
  // A transform spreads a special input over whole tiles, loses the bits of a subnormal one, and
  // errs by the size of the inputs near an output, not of those that it sums.
  if (problem.math == Math::fast) return {ends, one_signed, special_rest};
  return {special_first, sparse,           ends,   rectified,   subnormal_first,
          one_signed,    subnormal_second, spread, special_rest};
}

// Races among a kernel's own threads show only now and then, and seldom in a short call.
int repeats_for(const Size& size, int threads) {
  if (!size.within(kConcurrent)) return 1;
  if (!size.within(kModest)) return threads > 1 ? 2 : 1;
  return threads > 1 && !size.within(kTiny) ? 3 : 2;
}

}  // namespace

std::vector<Round> rounds_for(const Problem& problem, const Signature& specs,
                              const Conditions& conditions) {
  using enum Placement;
  const Size size = size_of_problem(problem, specs);
  const Index results = element_count(specs[kResult].view);
  const double depth = depth_of(problem, specs);
  const auto count_within = [&](const Size& budget) {
    return std::clamp(budget.multiply_adds / depth, kFewestSamples, budget.elements);
  };
  const auto samples_within = [&](const Size& budget) {
    return std::min(results, static_cast<Index>(count_within(budget)));
  };
  const int repeats = repeats_for(size, conditions.threads);
  const bool concurrent = conditions.contract.reentrant && size.within(kConcurrent);

  std::vector<Round> rounds;
  if (conditions.from_file) {
    const Index samples = samples_within(kFileBudget);
    rounds = {{Fill::file, guard_end, samples},
              {Fill::file, guard_start, samples, Keeps::nothing, repeats}};
    if (concurrent) rounds.push_back({Fill::file, misaligned, samples, Keeps::constants});
    rounds.push_back({Fill::file, misaligned, samples});
    return rounds;
  }

  const Size& budget = size.within(kLarge) ? kFirstBudget : kHugeBudget;
  const Index first = samples_within(budget);
  const Index further = samples_within(size.within(kSmall)   ? kFurtherBudget
                                       : size.within(kLarge) ? kLargeBudget
                                                             : kHugeBudget);
  const Folds folds = first == results ? Folds{}
                                       : choose_folds(problem, specs, count_within(budget),
                                                      count_within(kLargestCore));
  rounds = {{Fill::exact, guard_end, first, Keeps::nothing, 0, folds},
            {Fill::random, guard_start, first, Keeps::nothing, repeats, folds},
            {Fill::renewed, guard_start, further, Keeps::addresses, 0, folds}};
  if (size.within(kTiny) && further == results) {
    rounds.push_back({Fill::nudged, guard_start, further, Keeps::addresses, 0, folds});
  }
  if (concurrent)
    rounds.push_back({Fill::renewed_again, misaligned, further, Keeps::constants, 0, folds});
  if (!size.within(kLarge)) return rounds;

  // The first of these brings new constants to the addresses of the last.
  constexpr std::array kPlacements = {guard_start, misaligned, guard_end};
  const std::vector<Fill> fills = further_fills(problem, specs);
  const std::size_t count = std::min<std::size_t>(fills.size(), size.within(kModest)  ? fills.size()
                                                                : size.within(kSmall) ? 3
                                                                                      : 2);
  for (std::size_t i = 0; i < count; ++i) {
    if (conditions.contract.finite_inputs && !is_finite(fills[i])) continue;
    rounds.push_back({fills[i], kPlacements[i % kPlacements.size()], further});
  }
  return rounds;
}

bool affords_leak_check(const Problem& problem, const Signature& specs) {
  return size_of_problem(problem, specs).within(kModest);
}

}  // namespace assay::checking

assay::Index assay::memory_needed(const Problem& problem) {
  const Signature specs = signature(problem);
  double tensors = 0, calls = 1, samples = 0;
  for (const TensorSpec& spec : specs)
    tensors += static_cast<double>(checking::resident_bytes(spec));
  for (const checking::Round& round : checking::rounds_for(problem, specs, {})) {
    if (round.keeps == checking::Keeps::constants) calls = 2;
    samples = std::max(samples, static_cast<double>(round.samples));
  }
  return static_cast<Index>(std::min(calls * tensors + samples * checking::kBytesOfSample, 0x1p62));
}
