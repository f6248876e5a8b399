// A recipe is one multiply instruction, as the facts that tiling and packing need of it.
#pragma once

#include <cstddef>
#include <string_view>

#include "problems/tensor/index.h"

namespace assay::optimized {

// What 32 bits of an operand hold. Every integer form is exact over the whole 8-bit range.
enum class Lane {
  f32,
  integers_as_f32,  // For sums with no pairs to form. Its accumulators end as s32.
  s32,              // For terms that need all of it. Sums wrap.
  s16_pairs,        // Packing widens, and takes the zero points off.
  byte_quads,       // The kernel compensates for the zero points.
  float_pairs,      // Of bf16 or f16.
  f8_quads
};

// A schedule's `recipe`. The first serves every problem on every ISA.
enum class Tier { widened, dot_products, matrices };

inline constexpr int kMaxTileRows = 8;   // Of a kernel that is generated for one height.
inline constexpr int kTallestTile = 32;  // Of any kernel.

// Products of two 9-bit integers that f32 adds up exactly.
inline constexpr Index kMostExactTerms = 256;

struct Recipe {
  std::string_view name;
  Lane lane = Lane::f32;
  Tier tier = Tier::widened;
  bool accumulates = true;  // Otherwise adding the product takes a second instruction.
  Index most_steps = 1;     // Lanes of depth that one instruction takes.
  Index most_rows = kMaxTileRows;

  // A tile's rows must lie one pitch apart in A, and one kernel takes tiles of any height. An
  // instruction reads a fixed number of them, so a shorter tile also reads those before its first.
  bool rows_by_pitch = false;
  Index instruction_rows = 1;  // That number, unless the tallest tile has fewer.

  bool multiplies_bytes() const { return lane == Lane::byte_quads; }
  bool sums_integers() const {
    return lane == Lane::integers_as_f32 || lane == Lane::s32 || lane == Lane::s16_pairs ||
           multiplies_bytes();
  }

  // Whether lanes hold several elements of an operand's own type, and not widened ones.
  bool keeps_narrow() const {
    return multiplies_bytes() || lane == Lane::float_pairs || lane == Lane::f8_quads;
  }

  Index depth_per_lane() const {
    if (lane == Lane::s16_pairs || lane == Lane::float_pairs) return 2;
    return keeps_narrow() ? 4 : 1;
  }
};

// A second way to run a recipe, for one tile. It moves work from the kernel to packing, which
// stores a trailer just past each segment: a step of B, and `a_trailer_bytes` of A.
struct Variant {
  // For `count` segments of `steps` steps each, `pitch` bytes apart.
  using AppendTrailers = void(std::byte* first, Index pitch, Index count, Index steps);

  std::string_view name;
  Index most_rows = 0, panel = 0;
  int steps_together = 1;
  Index a_trailer_bytes = 0;
  AppendTrailers *append_to_a = nullptr, *append_to_b = nullptr;
};

}  // namespace assay::optimized
