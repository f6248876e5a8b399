// Dequantises a piece of a factor that fits the L1 cache, on its way to being packed. The tensor
// itself stays as it is stored.
//
// The piece is cut where a block of a scale or zero point ends, so that one value of each serves a
// whole vector, or a whole call of the kernel. Values of short blocks are gathered for each lane.
#pragma once

#include <cstddef>

#include "optimized/cpu/target/target.h"
#include "optimized/lowering/factor.h"

namespace assay::optimized {

// A position or a stride in a factor: in its elements, and for its side tensors.
struct FactorOffsets {
  Index element = 0, sides = 0;
};

class Dequantiser {
 public:
  // Vectors follow `lane`.
  Dequantiser(KernelLibrary& library, const Factor& factor, FactorOffsets lane, FactorOffsets line);

  // f32, or s32.
  DataType output_type() const { return spec_.to_float ? DataType::f32 : DataType::s32; }

  // Each line of the target needs room for a vector more than its lanes.
  void run(void* const* tensors, FactorOffsets first, Index lanes, Index lines, std::byte* target,
           Index target_pitch) const;

 private:
  Index run_length(Index sides, Index stride, Index most) const;
  void run_patch(void* const* tensors, FactorOffsets first, Index lanes, DequantiseCall call) const;

  std::size_t tensor_;
  Dequantisation how_;
  FactorOffsets lane_, line_;
  Index vector_lanes_;
  DequantiseSpec spec_;
  DequantiseKernel kernel_;
};

}  // namespace assay::optimized
