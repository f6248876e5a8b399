// The last step of the reference: what a store may leave in one element, and how far a kernel's
// value is from the truth.
#pragma once

#include "problems/contract.h"
#include "reference/bounds/interval.h"

namespace assay::reference {

struct Expected {
  double value = 0;  // The f64 result, stored in the output's type.
  Interval allowed;

  double exact = 0;  // The f64 result, before it is stored.
  double slack = 0;  // How far from that a right kernel may be, before it stores.

  // For surveyed data: how far most elements of a right kernel are at most, and whether even that
  // would hide a missing term.
  double likely_slack = kInfinity;
  bool hides_a_term = false;
};

// How an output is stored.
struct Store {
  DataType type = DataType::f32;
  Rounding rounding = Rounding::nearest;
  Contract contract;

  // `unstored` holds what a right kernel may have in hand.
  Expected operator()(double exact, Interval unstored) const;

  // The least error before the store that would leave `got`. 0 for a value that is not finite.
  double error_behind(const Expected& expected, double got) const;
};

// The distance between the type's values, from `value` away from zero.
double spacing(DataType type, double value);

}  // namespace assay::reference
