// The data that a problem is checked on. Each fill is sized to the problem, so that results land
// where the output type and the post-ops can show a fault: on ties, within range, or just past it.
#pragma once

#include <cstdint>
#include <string_view>

#include "harness/checking/data/tensor_data.h"
#include "problems/ops/signature.h"

namespace assay::checking {

enum class Fill {
  exact,             // Small integers and powers of two, whose results often fall on ties.
  tiny_integers,     // The same within 4, as other harnesses have them.
  random,            // Both signs and full mantissas; the whole range of an 8-bit integer.
  renewed,           // The constants of `random`, and everything else drawn again.
  nudged,            // `renewed`, but for one element of each tensor that is not constant.
  renewed_again,     // Like `renewed`.
  rectified,         // The first factor as after a ReLU.
  sparse,            // Mostly zeros, alone and in runs.
  one_signed,        // Each factor has one sign, so that nothing cancels.
  spread,            // Widely spread exponents; often one factor is huge and the other tiny.
  ends,              // Integers at their ends, every f8 code, results past the output's range.
  largest,           // Integer factors at one end, or a step from it.
  subnormal_first,   // The first factor is subnormal.
  subnormal_second,  // The second is.
  special_first,     // A few NaN and infinities in the first factor.
  special_rest,      // A few in each of the other float tensors.
  file               // Not generated: see data_set_file.h.
};

// As users know them: "exact", "random", "realistic", "extreme", "special" or "data".
std::string_view name(Fill fill);

bool is_finite(Fill fill);

// Under a contract that narrows the arithmetic, `exact` is made small enough to stay exact.
DataSet generate(const Problem& problem, const Signature& specs, Fill fill, std::uint64_t seed,
                 const Contract& contract = {});

// The mean number of products in one element of the result, padding included; at least 1.
double depth_of(const Problem& problem, const Signature& specs);

}  // namespace assay::checking
