// Plain multiply-adds, for f32 and s8 where there is no matrix instruction. Lanes exchange nothing,
// so its wave of 32 need not be the hardware's.
#pragma once

#include <cmath>
#include <type_traits>

#include "optimized/gpu/atoms/chunks.h"

namespace assay::optimized::gpu {

ASSAY_DEVICE void multiply_add(Word a, Word b, float& sum) {
#if defined(__HIP__) || defined(__CUDACC__) || defined(FP_FAST_FMAF)
  sum = fmaf(bits_as<float>(a), bits_as<float>(b), sum);
#else
  sum += bits_as<float>(a) * bits_as<float>(b);  // Without the instruction, fmaf is a slow call.
#endif
}

ASSAY_DEVICE void multiply_add(Word a, Word b, Word& sum) {
  ASSAY_UNROLLED
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<std::int8_t>(a >> shift) * static_cast<std::int8_t>(b >> shift);
  }
}

// A lane has two rows, eight apart, and four columns, four apart.
template <AtomKind kKind>
struct FmaAtom {
  using Sum = std::conditional_t<kKind == AtomKind::s8, Word, float>;
  using A = LineChunks<2>;
  using B = LineChunks<4>;
  static constexpr int kSums = 8, kChunks = 1;

  static constexpr int row(int lane, int sum) { return lane / 4 + sum / 4 * 8; }
  static constexpr int column(int lane, int sum) { return lane % 4 + sum % 4 * 4; }

  template <class Gpu>
  static ASSAY_DEVICE A load_a(Gpu& gpu, const Panel& panel, int line, int chunk, int lane) {
    return {{load_chunk(gpu, panel, line, chunk, row(lane, 0), 0),
             load_chunk(gpu, panel, line, chunk, row(lane, 4), 0)}};
  }

  template <class Gpu>
  static ASSAY_DEVICE B load_b(Gpu& gpu, const Panel& panel, int line, int chunk, int lane) {
    B b;
    ASSAY_UNROLLED
    for (int i = 0; i < 4; ++i)
      b.lines[i] = load_chunk(gpu, panel, line, chunk, column(lane, i), 0);
    return b;
  }

  template <class Gpu>
  static ASSAY_DEVICE void multiply(Gpu& /*gpu*/, const A& a, const B& b, Sum (&sums)[kSums]) {
    ASSAY_UNROLLED
    for (int word = 0; word < 4; ++word) {
      ASSAY_UNROLLED
      for (int i = 0; i < kSums; ++i) {
        multiply_add(a.lines[i / 4].at[word], b.lines[i % 4].at[word], sums[i]);
      }
    }
  }
};

}  // namespace assay::optimized::gpu
