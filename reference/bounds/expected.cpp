#include "reference/bounds/expected.h"

#include <algorithm>
#include <cmath>

namespace assay::reference {
namespace {

bool is_f8(DataType type) { return is_float(type) && size_of(type) == 1; }

// Whether rounding would give a value past the type's largest, if the type went on.
bool overflows(DataType type, double value, RoundTo mode) {
  const double step = spacing(type, highest(type)), steps = value / step;
  const double rounded = mode == RoundTo::up     ? std::ceil(steps)
                         : mode == RoundTo::down ? std::floor(steps)
                                                 : std::nearbyint(steps);
  return std::abs(rounded) * step > highest(type);
}

// The value that round_to turns into what the contract's f8 store leaves.
double before_saturation(const Store& store, double value, RoundTo mode) {
  if (!store.contract.saturates || !is_f8(store.type) || std::isnan(value)) return value;
  if (!overflows(store.type, value, mode)) return value;
  return std::copysign(*store.contract.saturates ? highest(store.type) : kInfinity, value);
}

}  // namespace

double spacing(DataType type, double value) {
  if (!is_float(type)) return 1;
  const int exponent = std::ilogb(std::max(std::abs(value), smallest_normal(type)));
  return std::ldexp(1.0, exponent - float_format(type).mantissa_bits);
}

Expected Store::operator()(double exact, Interval unstored) const {
  if (contract.flushes_subnormals) unstored = flushed(unstored, type);
  Interval saturated = unstored;
  if (!unstored.is_anything()) {
    const bool either_way = rounding == Rounding::stochastic;
    saturated = {
        before_saturation(*this, unstored.low, either_way ? RoundTo::down : RoundTo::nearest_even),
        before_saturation(*this, unstored.high, either_way ? RoundTo::up : RoundTo::nearest_even)};
  }
  Expected expected{.value = round_to(type, before_saturation(*this, exact, RoundTo::nearest_even)),
                    .allowed = stored(saturated, type, rounding),
                    .exact = exact,
                    .slack = std::max(exact - unstored.low, unstored.high - exact)};
  if (contract.integer_error > 0 && !is_float(type) && size_of(type) == 1) {
    expected.allowed = widened(expected.allowed, static_cast<double>(contract.integer_error));
    expected.slack += static_cast<double>(contract.integer_error);
  }
  return expected;
}

double Store::error_behind(const Expected& expected, double got) const {
  if (got == expected.value || !std::isfinite(got) || !std::isfinite(expected.exact)) return 0;
  const double reach = rounding == Rounding::stochastic && is_float(type) ? 1 : 0.5;
  const double target = std::clamp(expected.exact, lowest(type), highest(type));
  return std::max(std::abs(got - target) - reach * spacing(type, got), 0.0);
}

}  // namespace assay::reference
