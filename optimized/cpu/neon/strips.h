// The multiplying loops. A strip is the rows of a tile by some of its columns, with all its sums in
// registers, and there is one compiled function for each shape.
#pragma once

#include <array>
#include <span>
#include <utility>

#include "optimized/cpu/neon/vectors.h"
#include "optimized/cpu/target/kernels.h"

namespace assay::optimized::neon {

inline constexpr int kMostSums = 24;  // Quads in a tile.

// Addresses, and strides in bytes.
struct Strip {
  std::array<Index, kMaxTileRows> rows{};
  Index a = 0, b = 0;  // Each segment counts from here, and A's from each row too.
  Index a_step = 0, b_step = 0, b_column = 0;
  std::span<const Segment> segments;
  DataType b_type = DataType::f32;
  int lanes = 0;  // Of a strip of width 0.
  bool adds = false;
  Index sums = 0, sums_pitch = 0;
};

// By rows less one and by width, and null for a shape that is not compiled. The width is in quads,
// or in columns for `along_depth`. 0 stands for one quad of which only `lanes` may be read.
struct Strips {
  static constexpr int kWidths = 9;

  Index a_lane = 0, b_lane = 0;  // From one column to the next. 0 for B: by its type.
  std::array<std::array<void (*)(const Strip&), kWidths>, kMaxTileRows> run{};
};

// For the recipes that widen their operands, and for those that need the dot-product extension.
const Strips& widened_strips(const ProductSpec& spec);
const Strips& dot_strips(const ProductSpec& spec);

template <class Loop>
constexpr Strips strips_of() {
  Strips strips{Loop::kALane, Loop::kBLane};
  const auto add = [&]<int kRows, int kWidth>() {
    if constexpr (Loop::has(kRows, kWidth))
      strips.run[kRows - 1][kWidth] = Loop::template run<kRows, kWidth>;
  };
  [&]<int... kShape>(std::integer_sequence<int, kShape...>) {
    (add.template operator()<kShape / Strips::kWidths + 1, kShape % Strips::kWidths>(), ...);
  }
  (std::make_integer_sequence<int, kMaxTileRows * Strips::kWidths>());
  return strips;
}

template <class Loop>
inline constexpr Strips kStrips = strips_of<Loop>();

// A format is how an operand's lanes lie in memory. This one has them as they are multiplied.
struct Words {
  using Code = std::uint32_t;
  static Quad widen(Quad packed) { return packed; }
};

template <class Format, int kWidth>
Quad load_quad(Index address, int quad, int lanes) {
  using Code = typename Format::Code;
  if (kWidth == 0) return Format::widen(load_packed<Code>(address, lanes));
  return Format::widen(load_packed<Code>(address + Index{sizeof(Code)} * kLanes * quad));
}

#define ASSAY_UNROLLED _Pragma("GCC unroll 24")

// Calls step(sums, offset in A, address in B) for each step of each segment.
template <int kRows, int kQuads, class Step>
[[gnu::always_inline]] inline void for_each_step(const Strip& strip, Step step) {
  Quad sums[kRows][kQuads];
  const Index first = strip.sums, pitch = strip.sums_pitch;
  const auto place = [&](int i) { return first + i / kQuads * pitch + Index{i % kQuads} * 16; };
  ASSAY_UNROLLED
  for (int i = 0; i < kRows * kQuads; ++i) sums[i / kQuads][i % kQuads] = Quad{};
  if (strip.adds) {
    ASSAY_UNROLLED
    for (int i = 0; i < kRows * kQuads; ++i) sums[i / kQuads][i % kQuads] = read<Quad>(place(i));
  }
  for (const Segment& segment : strip.segments) {
    Index a = strip.a + segment.a, b = strip.b + segment.b;
    for (Index left = segment.steps; left > 0; --left, a += strip.a_step, b += strip.b_step)
      step(sums, a, b);
  }
  ASSAY_UNROLLED
  for (int i = 0; i < kRows * kQuads; ++i) write(place(i), sums[i / kQuads][i % kQuads]);
}

// Every lane multiplies the same element of A. In each step's outer product, the shorter side stays
// in registers while the longer one streams past.
template <class Multiply, class B, int kWidest = 8, int kNarrowest = 1>
struct SharedLoop {
  static constexpr Index kALane = 0, kBLane = sizeof(typename B::Code);

  static constexpr bool has(int rows, int width) {
    return width >= kNarrowest && width <= kWidest && (width == 1 || width % 2 == 0) &&
           rows * width <= kMostSums;
  }

  template <int kRows, int kWidth>
  [[gnu::flatten]] static void run(const Strip& strip) {
    constexpr int kQuads = kWidth == 0 ? 1 : kWidth;
    for_each_step<kRows, kQuads>(strip, [&](auto& sums, Index a, Index b) {
      const auto load_a = [&](int row) { return Multiply::load_element(strip.rows[row] + a); };
      const auto load_b = [&](int quad) {
        return Multiply::arrange(load_quad<B, kWidth>(b, quad, strip.lanes));
      };
      if constexpr (kQuads <= kRows) {
        Quad held[kQuads];
        ASSAY_UNROLLED
        for (int quad = 0; quad < kQuads; ++quad) held[quad] = load_b(quad);
        ASSAY_UNROLLED
        for (int row = 0; row < kRows; ++row) {
          const auto element = load_a(row);
          ASSAY_UNROLLED
          for (int quad = 0; quad < kQuads; ++quad)
            sums[row][quad] = Multiply::by_element(sums[row][quad], held[quad], element);
        }
      } else {
        decltype(load_a(0)) held[kRows];
        ASSAY_UNROLLED
        for (int row = 0; row < kRows; ++row) held[row] = load_a(row);
        ASSAY_UNROLLED
        for (int quad = 0; quad < kQuads; ++quad) {
          const Quad columns = load_b(quad);
          ASSAY_UNROLLED
          for (int row = 0; row < kRows; ++row)
            sums[row][quad] = Multiply::by_element(sums[row][quad], columns, held[row]);
        }
      }
    });
  }
};

}  // namespace assay::optimized::neon
