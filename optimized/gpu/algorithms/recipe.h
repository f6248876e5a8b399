// Which atom multiplies a pair of types, and what is known of it.
#pragma once

#include "optimized/gpu/algorithms/program.h"

namespace assay::optimized::gpu {

struct Recipe {
  AtomKind atom = AtomKind::f32;
  Architecture architecture = Architecture::generic;
  Numerics numerics;

  // The type of a factor in a panel. A tf32 atom reads f32 and ignores the low bits; an s8 atom
  // is given u8 with the top bit flipped.
  DataType held(int side, const Input& input) const;
  Index chunk_elements() const { return kChunkBytes / operand_bytes(atom); }
};

// The fastest atom that loses nothing, or nothing that `compute` does not allow. Sets the casts.
Recipe choose_recipe(Architecture architecture, int tile, Product& product);

}  // namespace assay::optimized::gpu
