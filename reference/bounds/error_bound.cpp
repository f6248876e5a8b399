#include "reference/bounds/error_bound.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/interval.h"

namespace assay::reference {
namespace {

// Measured errors of right kernels reach 1.2 in this unit, and planted faults start near 50.
constexpr double kDeviations = 8;

// What one element of surveyed data may exceed its likely error by.
constexpr double kUnlikelyFactor = 4;

double growth_by_chance(double count, const Contract& contract) {
  // Truncation errs by up to 2u a step, always towards zero, so its errors do not cancel.
  return kDeviations * std::sqrt(count) + (contract.truncates_sums ? 4 * count : 0);
}

// By how much the products may move in all, before they are summed.
double product_error(const Sum& sum, const Assumptions& assumptions) {
  double worst = sum.drift, typical = std::sqrt(sum.drift_squares), pieces = 0;
  const Contract& contract = assumptions.contract;
  if (contract.product_bits > 0 && !has_whole_products(sum, assumptions)) {
    // Split in two, each factor loses 2^-N, and so does the product of the two low pieces.
    const double slip = std::ldexp(4.0, -static_cast<int>(contract.product_bits));
    worst += slip * sum.magnitude;
    typical += slip * std::sqrt(sum.squares);
    // A low piece underflows long before its factor does; bf16 has the coarsest subnormals.
    const double tiny = contract.flushes_subnormals ? kSmallestNormal : 0x1p-133;
    pieces = 4 * tiny * sum.count * std::max(sum.largest_factor, 1.0);
  }
  return pieces + (assumptions.random_signs ? std::min(worst, kDeviations * typical) : worst);
}

double with_products(double growth, double size, const Sum& sum, const Assumptions& assumptions) {
  const Accumulator accumulator = accumulator_of(assumptions.contract);
  const double drift = product_error(sum, assumptions);
  return accumulator.roundoff * growth * (size + drift) + drift + sum.count * accumulator.underflow;
}

double bound_by_assumption(const Sum& sum, const Assumptions& assumptions) {
  const double size =
      assumptions.random_signs ? std::sqrt(sum.squares) + std::abs(sum.value) : sum.magnitude;
  return with_products(error_growth(sum.count, assumptions), size, sum, assumptions);
}

// The bound of our own fills, plus the worst case for the share of the products that does not
// cancel by chance. Few distinct values can bias every rounding alike; a plain f32 sum shows that.
double bound_by_survey(const Sum& sum, const Assumptions& assumptions) {
  if (!assumptions.surveyed || assumptions.contract.sum_bits > 0 || sum.magnitude == 0 ||
      !std::isfinite(sum.f32_error)) {
    return kInfinity;
  }
  const double coherent = std::max(sum.coherent, std::abs(sum.value));
  const double growth =
      growth_by_chance(sum.count, assumptions.contract) + sum.count * coherent / sum.magnitude;
  const double size = std::sqrt(sum.squares) + std::max(sum.peak, coherent);
  return with_products(growth, size, sum, assumptions) + 4 * sum.f32_error;
}

}  // namespace

Accumulator accumulator_of(const Contract& contract) {
  const int bits = contract.sum_bits > 0 ? static_cast<int>(contract.sum_bits) : 24;
  // A sum with f16's bits is taken to be an f16, whose range is narrow too.
  const DataType type = bits == 11 ? DataType::f16 : DataType::f32;
  const double normal = smallest_normal(type);
  return {.roundoff = std::ldexp(1.0, -bits),
          .underflow = contract.flushes_subnormals ? 2 * normal : std::ldexp(normal, 1 - bits),
          .highest = highest(type)};
}

double error_growth(double count, const Assumptions& assumptions) {
  const double by_chance = growth_by_chance(count, assumptions.contract);
  if (assumptions.random_signs) return by_chance;
  return std::max(by_chance, assumptions.contract.truncates_sums ? 5 * count : count);
}

double partial_reach(const Sum& sum, const Assumptions& assumptions) {
  if (!assumptions.random_signs) return sum.magnitude;
  return std::min(sum.magnitude, kDeviations * std::sqrt(sum.squares) + std::abs(sum.value));
}

bool has_whole_products(const Sum& sum, const Assumptions& assumptions) {
  const auto bits = static_cast<int>(assumptions.contract.product_bits);
  return assumptions.whole_numbers && sum.drift == 0 &&
         (bits == 0 || sum.largest_factor * sum.largest_factor <= std::ldexp(sum.grain, bits));
}

double error_bound(const Sum& sum, const Assumptions& assumptions) {
  return std::min(bound_by_assumption(sum, assumptions),
                  kUnlikelyFactor * bound_by_survey(sum, assumptions));
}

double likely_error(const Sum& sum, const Assumptions& assumptions) {
  return std::min(bound_by_assumption(sum, assumptions), bound_by_survey(sum, assumptions));
}

}  // namespace assay::reference
