// How far from its true value a right kernel's sum of products may lie.
#pragma once

#include "reference/bounds/sum.h"

namespace assay::reference {

// The arithmetic of the running sum: f32's, unless the contract narrows it.
struct Accumulator {
  double roundoff = 0;   // The largest relative error of one step.
  double underflow = 0;  // The largest absolute one, near zero.
  double highest = 0;
};

Accumulator accumulator_of(const Contract& contract);

// How many roundings' worth of error K additions may gather.
double error_growth(double count, const Assumptions& assumptions);

// No sum of some of the products, in an order that ignores their values, is larger than this.
double partial_reach(const Sum& sum, const Assumptions& assumptions);

// Whether every product is a whole number that the kernel forms without rounding.
bool has_whole_products(const Sum& sum, const Assumptions& assumptions);

// The largest error of a right sum, in any order, with or without fused multiply-adds.
double error_bound(const Sum& sum, const Assumptions& assumptions);

// For surveyed data: an error that right sums seldom exceed. At most error_bound.
double likely_error(const Sum& sum, const Assumptions& assumptions);

}  // namespace assay::reference
