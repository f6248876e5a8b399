#include "reference/bounds/interval.h"

#include <algorithm>
#include <bit>
#include <cstdint>

namespace assay::reference {
namespace {

// round_to(f32, value, up), which is called too often to go the general way every time.
double f32_not_below(double value) {
  const double size = std::abs(value);
  if (size < kSmallestNormal || !(size < 0x1p127))
    return round_to(DataType::f32, value, RoundTo::up);
  constexpr std::uint64_t kDropped = (1U << 29) - 1;  // The mantissa bits that an f32 lacks.
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return std::bit_cast<double>((bits + (value > 0 ? kDropped : 0)) & ~kDropped);
}

}  // namespace

Interval widened(Interval interval, double radius) {
  if (interval.is_nan()) return interval;
  if (!std::isfinite(radius)) return kAnything;
  return {interval.low - radius, interval.high + radius};
}

Interval hull(Interval interval, double value) {
  if (interval.is_nan() != std::isnan(value)) return kAnything;
  if (interval.is_nan()) return interval;
  return {std::min(interval.low, value), std::max(interval.high, value)};
}

Interval rounded_outward(Interval interval) {
  return {-f32_not_below(-interval.low), f32_not_below(interval.high)};
}

Interval stored(Interval interval, DataType type, Rounding rounding) {
  if (interval.is_anything() || (interval.is_nan() && !is_float(type))) return kAnything;
  const bool either_way = rounding == Rounding::stochastic && is_float(type);
  const double low =
      round_to(type, interval.low, either_way ? RoundTo::down : RoundTo::nearest_even);
  const double high =
      round_to(type, interval.high, either_way ? RoundTo::up : RoundTo::nearest_even);
  // A kernel saturates an s32 while the value is still an f32, and the last f32 in range is this.
  if (type == DataType::s32) return {std::min(low, 0x1p31 - 128), high};
  // An infinite end becomes NaN in a type that has no infinity.
  return std::isnan(low) == std::isnan(high) ? Interval{low, high} : kAnything;
}

double smallest_normal(DataType type) {
  return is_float(type) ? std::ldexp(1.0, 1 - float_format(type).bias) : 0;
}

bool is_subnormal(DataType type, double value) {
  return value != 0 && std::abs(value) < smallest_normal(type);
}

Interval flushed(Interval interval, DataType type) {
  const double limit = smallest_normal(type);
  return interval.low < limit && interval.high > -limit ? hull(interval, 0) : interval;
}

}  // namespace assay::reference
