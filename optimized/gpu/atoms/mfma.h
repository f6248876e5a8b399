// AMD's matrix cores, in their 16 by 16 forms, across 64 lanes.
#pragma once

#include <type_traits>

#include "optimized/gpu/atoms/chunks.h"

namespace assay::optimized::gpu {

// The words of a, and of b, that a lane gives to one instruction.
constexpr int mfma_words(Architecture architecture, AtomKind kind) {
  const bool narrow_s8 = kind == AtomKind::s8 && architecture == Architecture::gfx90a;
  if (kind == AtomKind::f32 || narrow_s8) return 1;
  return architecture == Architecture::gfx950 && kind >= AtomKind::s8 ? 4 : 2;
}

// Each quarter of the wave reads one chunk of 16 lines, and feeds it to up to four instructions.
// That visits the depth out of order, but in the same order for a and b.
template <Architecture kArchitecture, AtomKind kKind>
struct MfmaAtom {
  using Sum = std::conditional_t<kKind == AtomKind::s8, std::int32_t, float>;
  using A = Words;
  using B = Words;
  static constexpr int kSums = 4, kChunks = 4;

  static constexpr int row(int lane, int sum) { return lane / 16 * 4 + sum; }
  static constexpr int column(int lane, int /*sum*/) { return lane % 16; }

  template <class Gpu>
  static ASSAY_DEVICE A load_a(Gpu& gpu, const Panel& panel, int line, int chunk, int lane) {
    return load_chunk(gpu, panel, line, chunk, lane % 16, lane / 16);
  }

  template <class Gpu>
  static ASSAY_DEVICE B load_b(Gpu& gpu, const Panel& panel, int line, int chunk, int lane) {
    return load_a(gpu, panel, line, chunk, lane);
  }

  template <class Gpu>
  static ASSAY_DEVICE void multiply(Gpu& gpu, const A& a, const B& b, Sum (&sums)[kSums]) {
    ASSAY_UNROLLED
    for (int word = 0; word < 4; word += mfma_words(kArchitecture, kKind)) {
      gpu.template mfma<kArchitecture, kKind>(a.at + word, b.at + word, sums);
    }
  }
};

}  // namespace assay::optimized::gpu
