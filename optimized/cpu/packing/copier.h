// Copies lines of any length with a few kernels of fixed lengths.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "optimized/cpu/packing/dequantiser.h"

namespace assay::optimized {

// The chunks that make up each of the lengths: `widest`, and what it leaves over. Widest first.
Dims chunk_widths(Index widest, const Dims& lengths);

// The same for lengths that only a run knows.
Dims any_widths(Index widest);

// A loop around a copy. The source moves in elements, and the target in bytes.
struct CopyLoop {
  Index count = 1, source = 0, target = 0, sides = 0;
};

// Where a copy starts. `at.sides` counts zero points, or is a dequantised factor's coordinates.
struct CopySource {
  const std::byte* data = nullptr;
  const std::int32_t* zero_points = nullptr;
  void* const* tensors = nullptr;
  FactorOffsets at;

  CopySource moved(const CopyLoop& loop, Index count) const {
    return {data,
            zero_points,
            tensors,
            {at.element + loop.source * count, at.sides + loop.sides * count}};
  }
};

CopySource source_of(const Factor& factor, void* const* tensors, FactorOffsets at);

class Copier {
 public:
  Copier() = default;

  // The specification's lanes are set for each width. Where it has no `to_chunk`, chunks follow one
  // another on both sides. Otherwise its chunk strides hold, and only a last chunk may be narrow.
  // `whole_vectors` lets a store run on to the end of its vector. A source that is a dequantised
  // `factor` has the strides of its coordinates in the place of the zero point's.
  Copier(KernelLibrary& library, const CopySpec& spec, const Dims& widths,
         bool whole_vectors = false, const Factor* factor = nullptr);

  void copy(CopySource source, std::byte* target, Index lanes, Index lines) const;

  // The same within loops, innermost first. Loops that only continue the lines join them.
  void copy(const CopySource& source, std::byte* target, Index lanes, Index lines,
            std::span<const CopyLoop> loops) const;

 private:
  struct Piece {
    Index lanes;
    CopyLoop step;  // From a chunk to the next.
    CopyKernel kernel;
  };

  void copy_dequantised(const Piece& piece, const CopySource& source, std::byte* target,
                        Index lines) const;

  CopySpec spec_;
  Index source_bytes_ = 0;
  std::vector<Piece> pieces_;
  std::optional<Dequantiser> dequantiser_;
};

}  // namespace assay::optimized
