// Which recipe multiplies two factors on an ISA, and in which types.
#pragma once

#include <optional>

#include "optimized/cpu/target/target.h"
#include "optimized/lowering/lower.h"

namespace assay::optimized {

struct Arithmetic {
  Isa isa{};
  const Recipe* recipe = nullptr;
  DataType a = DataType::f32, b = DataType::f32;  // As the kernel takes them, once converted.
};

// Empty where the ISA has no such recipe.
std::optional<Arithmetic> arithmetic_of(Isa isa, Tier tier, Lane lane, DataType a, DataType b);

// Empty where the ISA has no such instruction for types that these factors may take.
std::optional<Arithmetic> choose_arithmetic(Isa isa, Tier tier, const Factor& a, const Factor& b);

}  // namespace assay::optimized
