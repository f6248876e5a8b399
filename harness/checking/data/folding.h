// Makes every element of a large result known, at the cost of a small one.
//
// Where the inputs repeat along an axis of the result, so does the result. So the reference
// evaluates only the `core`: one period along each axis, and a window's borders. Every other
// element must equal its twin in the core, whatever the post-ops and the output's type.
//
// Periods are primes, which no block size is a multiple of. Summed axes never repeat.
#pragma once

#include <vector>

#include "harness/checking/data/tensor_data.h"
#include "problems/ops/signature.h"

namespace assay::checking {

// Along one axis, the coordinates from `begin` up to `end` repeat with the period.
struct Fold {
  Index extent = 0;
  Index begin = 0, end = 0, period = 1;

  Index dropped() const { return end > begin + period ? end - begin - period : 0; }
  Index kept() const { return extent - dropped(); }

  // The coordinate in the core that has the same value.
  Index twin(Index at) const {
    return at < begin || at >= end ? at : begin + (at - begin) % period;
  }

  // The twin's place among the coordinates that are kept.
  Index place(Index at) const { return at >= end ? at - dropped() : twin(at); }
};

using Folds = std::vector<Fold>;  // One for each axis of the result, or none.

// Folds until the core has at most `wanted` elements, or no further. None if it then has over
// `most`.
Folds choose_folds(const Problem& problem, const Signature& specs, double wanted, double most);

std::vector<Index> core_positions(const Folds& folds);  // In order.

// The data, with the tensors repeating as the folds ask; with `constants_only`, just the constant
// ones.
DataSet folded(DataSet data, const Problem& problem, const Signature& specs, const Folds& folds,
               bool constants_only);

}  // namespace assay::checking
