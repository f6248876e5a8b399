// Copies lines of any length with a few kernels of fixed lengths.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "optimized/cpu/target/target.h"

namespace assay::optimized {

// The chunks that make up each of the lengths: `widest`, and what it leaves over. Widest first.
Dims chunk_widths(Index widest, const Dims& lengths);

// A loop around a copy. The source and zero points move in elements, the target in bytes.
struct CopyLoop {
  Index count = 1, source = 0, target = 0, zero_point = 0;
};

class Copier {
 public:
  Copier() = default;

  // The specification's lanes are set for each width. Where it has no `to_chunk`, chunks follow one
  // another on both sides. Otherwise its chunk strides hold, and only a last chunk may be narrow.
  // `whole_vectors` lets a store run on to the end of its vector.
  Copier(KernelLibrary& library, const CopySpec& spec, const Dims& widths,
         bool whole_vectors = false);

  void copy(const std::byte* source, std::byte* target, const std::int32_t* zero_points,
            Index lanes, Index lines) const;

  // The same within loops, innermost first. Loops that only continue the lines join them.
  void copy(const std::byte* source, std::byte* target, const std::int32_t* zero_points,
            Index lanes, Index lines, std::span<const CopyLoop> loops) const;

 private:
  struct Piece {
    Index lanes;
    CopyLoop step;  // From a chunk to the next.
    CopyKernel kernel;
  };

  CopySpec spec_;
  Index source_bytes_ = 0;
  std::vector<Piece> pieces_;
};

}  // namespace assay::optimized
