// An atom adds the product of 16 rows and 16 columns, kChunks deep, to sums that are spread over
// one wave. It gives the tile kernel
//
//   Sum, kSums                  what each lane holds
//   row(lane, i), column(...)   which output its i-th sum is
//   load_a, load_b              a lane's share of 16 lines of a panel, from a line and a chunk on
//   multiply                    the instructions
#pragma once

#include <type_traits>

#include "optimized/gpu/atoms/fma.h"
#include "optimized/gpu/atoms/mfma.h"
#include "optimized/gpu/atoms/mma.h"
#include "optimized/gpu/atoms/wmma.h"

namespace assay::optimized::gpu {

template <Architecture kArchitecture, AtomKind kKind,
          Instruction kInstruction = instruction_of(kArchitecture, kKind)>
using Atom = std::conditional_t<
    kInstruction == Instruction::mfma, MfmaAtom<kArchitecture, kKind>,
    std::conditional_t<
        kInstruction == Instruction::wmma, WmmaAtom<kArchitecture, kKind>,
        std::conditional_t<kInstruction == Instruction::mma, MmaAtom<kKind>, FmaAtom<kKind>>>>;

ASSAY_DEVICE void flip(Words& chunk, Word bits) {
  ASSAY_UNROLLED
  for (Word& word : chunk.at) word ^= bits;
}

template <int kLines>
ASSAY_DEVICE void flip(LineChunks<kLines>& chunks, Word bits) {
  ASSAY_UNROLLED
  for (Words& chunk : chunks.lines) flip(chunk, bits);
}

}  // namespace assay::optimized::gpu
