// What a fill draws each of a problem's tensors from.
#pragma once

#include <cstdint>
#include <vector>

#include "harness/checking/data/fills.h"

namespace assay::checking {

struct Ingredient {
  ValueSet values;
  Zeros zeros;
};

// One for each tensor of the signature.
std::vector<Ingredient> choose_ingredients(const Problem& problem, const Signature& specs,
                                           Fill fill, std::uint64_t key, const Contract& contract);

}  // namespace assay::checking
