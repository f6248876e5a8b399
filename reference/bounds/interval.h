// The set of right answers for one element, and how it passes through a rounding.
#pragma once

#include <cmath>
#include <limits>

#include "problems/ops/problem.h"

namespace assay::reference {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kRoundoff = 0x1p-24;  // u: the largest relative error of an f32 step.
inline constexpr double kSmallestNormal = 0x1p-126, kSmallestSubnormal = 0x1p-149;

// Ends that are NaN ask for NaN. The whole line admits everything, NaN included.
struct Interval {
  double low = 0, high = 0;

  bool is_nan() const { return std::isnan(low); }
  bool is_anything() const { return low == -kInfinity && high == kInfinity; }
  bool is_point() const { return low == high; }

  // -0 counts as 0: the sign of a zero sum depends on the order of summation.
  bool admits(double value) const {
    return std::isnan(value) ? is_nan() || is_anything() : low <= value && value <= high;
  }
};

inline constexpr Interval kAnything{-kInfinity, kInfinity};

constexpr Interval point(double value) { return {value, value}; }
Interval widened(Interval interval, double radius);
Interval hull(Interval interval, double value);

// What an f32 step may leave: the ends move out to f32 values. That covers a step that rounds and
// one that a fused multiply-add skips, and it keeps an exact result a point.
Interval rounded_outward(Interval interval);

// What a store may leave. A neighbour is admitted only where the interval straddles a boundary.
Interval stored(Interval interval, DataType type, Rounding rounding);

double smallest_normal(DataType type);  // 0 for an integer type.
bool is_subnormal(DataType type, double value);

// Adds zero where a part of the interval is subnormal in the type.
Interval flushed(Interval interval, DataType type);

}  // namespace assay::reference
