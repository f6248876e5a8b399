// The multiply instructions of x86.
#pragma once

#include <optional>

#include "optimized/cpu/x86/assembler.h"

namespace assay::optimized {

inline constexpr int kAmxSide = 16;  // Rows, and lanes in a row, of an AMX tile.
inline constexpr int kMaxAmxRows = 2 * kAmxSide;
static_assert(kMaxAmxRows == kTallestTile);

struct Multiply : Recipe {
  using Emit = void(Assembler&, const Xmm& target, const Xmm& a, const Xbyak::Operand& b);

  Feature needs;
  std::optional<DataType> a, b;  // Where the recipe keeps them narrow.
  Emit* emit;                    // Unless it accumulates, the target is a scratch register.
};

// Every recipe is a row of this target's table.
inline const Multiply& multiply_of(const Recipe& recipe) {
  return static_cast<const Multiply&>(recipe);
}

// For u8 times s8. Null where the ISA has none.
const Multiply* byte_dot_product(Isa isa);

}  // namespace assay::optimized
