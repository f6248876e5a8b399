// The matrix instructions of AMD's RDNA, 16 by 16 by 16, across 32 lanes.
#pragma once

#include <type_traits>

#include "optimized/gpu/atoms/chunks.h"

namespace assay::optimized::gpu {

// On gfx1100 both halves of the wave hold the same 16 lines, with the whole depth. On gfx1201 each
// half has one of the two chunks, in the same order for a and b.
template <Architecture kArchitecture, AtomKind kKind>
struct WmmaAtom {
  static constexpr bool kRepeats = kArchitecture == Architecture::gfx1100;
  static constexpr int kSums = 8, kChunks = 2, kHeld = kRepeats ? 2 : 1;

  using Sum = std::conditional_t<kKind == AtomKind::s8, std::int32_t, float>;
  using A = LineChunks<kHeld>;
  using B = A;

  static constexpr int row(int lane, int sum) {
    return kRepeats ? sum * 2 + lane / 16 : lane / 16 * 8 + sum;
  }
  static constexpr int column(int lane, int /*sum*/) { return lane % 16; }

  template <class Gpu>
  static ASSAY_DEVICE A load_a(Gpu& gpu, const Panel& panel, int line, int chunk, int lane) {
    A a;
    ASSAY_UNROLLED
    for (int i = 0; i < kHeld; ++i) {
      a.lines[i] = load_chunk(gpu, panel, line, chunk, lane % 16, kRepeats ? i : lane / 16);
    }
    return a;
  }

  template <class Gpu>
  static ASSAY_DEVICE B load_b(Gpu& gpu, const Panel& panel, int line, int chunk, int lane) {
    return load_a(gpu, panel, line, chunk, lane);
  }

  // Bytes take two instructions.
  template <class Gpu>
  static ASSAY_DEVICE void multiply(Gpu& gpu, const A& a, const B& b, Sum (&sums)[kSums]) {
    struct Flat {
      Word at[4 * kHeld];
    };
    const auto left = bits_as<Flat>(a), right = bits_as<Flat>(b);
    ASSAY_UNROLLED
    for (int word = 0; word < 4 * kHeld; word += 2 * kHeld * operand_bytes(kKind)) {
      gpu.template wmma<kArchitecture, kKind>(left.at + word, right.at + word, sums);
    }
  }
};

}  // namespace assay::optimized::gpu
