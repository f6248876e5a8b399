// The strips that every AArch64 CPU runs: fmla on f32, mla on s32, and smlal on pairs of s16.
#include <stdexcept>
#include <type_traits>

#include "optimized/cpu/neon/strips.h"

namespace assay::optimized::neon {
namespace {

struct Bf16 {
  using Code = std::uint16_t;
  static Quad widen(Quad packed) { return vshll_n_u16(low_halves(packed), 16); }
};

struct F16 {
  using Code = std::uint16_t;
  static Quad widen(Quad packed) {
    return bits(vcvt_f32_f16(vreinterpret_f16_u16(low_halves(packed))));
  }
};

// Each lane is two bytes, on their way to 16 bits each.
template <bool kSigned>
struct BytePairs {
  using Code = std::uint16_t;
  static Quad widen(Quad packed) {
    return kSigned ? vreinterpretq_u32_s16(vmovl_s8(vreinterpret_s8_u8(low_bytes(packed))))
                   : vreinterpretq_u32_u16(vmovl_u8(low_bytes(packed)));
  }
};

template <bool kSigned, bool kToFloat>
struct Bytes {
  using Code = std::uint8_t;
  static Quad widen(Quad packed) {
    const Quad x =
        bits(vmovl_s16(vreinterpret_s16_u16(low_halves(BytePairs<kSigned>::widen(packed)))));
    return kToFloat ? integers_to_floats(x) : x;
  }
};

struct Fmla {
  static float load_element(Index address) { return read<float>(address); }
  static Quad arrange(Quad b) { return b; }
  static Quad by_element(Quad sum, Quad b, float a) {
    return bits(vfmaq_n_f32(floats(sum), floats(b), a));
  }
  static Quad by_lane(Quad sum, Quad b, Quad a) {
    return bits(vfmaq_f32(floats(sum), floats(b), floats(a)));
  }
  static float total(Quad sum) { return vaddvq_f32(floats(sum)); }
};

struct Mla {
  static Quad load_element(Index address) { return vdupq_n_u32(read<std::uint32_t>(address)); }
  static Quad arrange(Quad b) { return b; }
  static Quad by_element(Quad sum, Quad b, Quad a) { return sum + b * a; }
  static Quad by_lane(Quad sum, Quad b, Quad a) { return sum + b * a; }
};

struct Smlal {
  static int16x4_t load_element(Index address) {
    return vreinterpret_s16_u32(uint32x2_t{read<std::uint32_t>(address)});
  }
  // The first terms of four columns, and then their second ones.
  static Quad arrange(Quad b) {
    return vreinterpretq_u32_u16(vshrn_high_n_u32(vmovn_u32(b), b, 16));
  }
  static Quad by_element(Quad sum, Quad b, int16x4_t a) {
    const int16x8_t terms = vreinterpretq_s16_u32(b);
    return bits(
        vmlal_high_lane_s16(vmlal_lane_s16(ints(sum), vget_low_s16(terms), a, 0), terms, a, 1));
  }
  // Terms change lanes here, so only the total means anything.
  static Quad by_lane(Quad sum, Quad b, Quad a) {
    const int16x8_t x = vreinterpretq_s16_u32(a), y = vreinterpretq_s16_u32(b);
    return bits(vmlal_high_s16(vmlal_s16(ints(sum), vget_low_s16(x), vget_low_s16(y)), x, y));
  }
  static std::uint32_t total(Quad sum) { return vaddvq_u32(sum); }
};

// Every lane multiplies an element of A of its own.
template <class Multiply, class A>
struct LanewiseLoop {
  static constexpr Index kALane = sizeof(typename A::Code), kBLane = 0;

  static constexpr bool has(int /*rows*/, int width) { return width == 0 || width == 2; }

  template <int kRows, int kWidth>
  [[gnu::flatten]] static void run(const Strip& strip) {
    constexpr int kQuads = kWidth == 0 ? 1 : kWidth;
    for_each_step<kRows, kQuads>(strip, [&](auto& sums, Index a, Index b) {
      ASSAY_UNROLLED
      for (int quad = 0; quad < kQuads; ++quad) {
        const Quad columns =
            strip.b_type == DataType::bf16  ? load_quad<Bf16, kWidth>(b, quad, strip.lanes)
            : strip.b_type == DataType::f16 ? load_quad<F16, kWidth>(b, quad, strip.lanes)
                                            : load_quad<Words, kWidth>(b, quad, strip.lanes);
        ASSAY_UNROLLED
        for (int row = 0; row < kRows; ++row) {
          sums[row][quad] =
              Multiply::by_lane(sums[row][quad], columns,
                                load_quad<A, kWidth>(strip.rows[row] + a, quad, strip.lanes));
        }
      }
    });
  }
};

// Lanes are neighbours in depth, and each column has a quad of its own until the end.
template <class Multiply, class B>
struct DepthLoop {
  static constexpr Index kALane = 0, kBLane = 0;

  static constexpr bool has(int rows, int width) {
    return (width == 1 || width == 2 || width == 4) && rows * width <= kMostSums / 2;
  }

  template <int kRows, int kColumns>
  [[gnu::flatten]] static void run(const Strip& strip) {
    Quad sums[kRows][kColumns] = {};
    const auto take = [&]<int kWidth>(Index a, Index b) {
      Quad held[kColumns];
      ASSAY_UNROLLED
      for (int column = 0; column < kColumns; ++column)
        held[column] = load_quad<B, kWidth>(b + column * strip.b_column, 0, 1);
      ASSAY_UNROLLED
      for (int row = 0; row < kRows; ++row) {
        const Quad steps = load_quad<Words, kWidth>(strip.rows[row] + a, 0, 1);
        ASSAY_UNROLLED
        for (int column = 0; column < kColumns; ++column)
          sums[row][column] = Multiply::by_lane(sums[row][column], held[column], steps);
      }
    };
    for (const Segment& segment : strip.segments) {
      const Index a = strip.a + segment.a, b = strip.b + segment.b;
      Index step = 0;
      for (; step + kLanes <= segment.steps; step += kLanes)
        take.template operator()<1>(a + step * strip.a_step, b + step * strip.b_step);
      for (; step < segment.steps; ++step)
        take.template operator()<0>(a + step * strip.a_step, b + step * strip.b_step);
    }
    ASSAY_UNROLLED
    for (int i = 0; i < kRows * kColumns; ++i) {
      write(strip.sums + i / kColumns * strip.sums_pitch + Index{i % kColumns} * 4,
            Multiply::total(sums[i / kColumns][i % kColumns]));
    }
  }
};

template <class Multiply>
const Strips& lanewise_strips(DataType a) {
  constexpr bool kFloats = std::is_same_v<Multiply, Fmla>;
  if (a == DataType::s8) return kStrips<LanewiseLoop<Multiply, Bytes<true, kFloats>>>;
  if (a == DataType::u8) return kStrips<LanewiseLoop<Multiply, Bytes<false, kFloats>>>;
  if (a == DataType::bf16) return kStrips<LanewiseLoop<Fmla, Bf16>>;
  if (a == DataType::f16) return kStrips<LanewiseLoop<Fmla, F16>>;
  return kStrips<LanewiseLoop<Multiply, Words>>;
}

const Strips& depth_strips(DataType b) {
  switch (b) {
    case DataType::s32:  // Only in an empty sum, whose bits are zero in either type.
    case DataType::f32:
      return kStrips<DepthLoop<Fmla, Words>>;
    case DataType::bf16:
      return kStrips<DepthLoop<Fmla, Bf16>>;
    case DataType::f16:
      return kStrips<DepthLoop<Fmla, F16>>;
    case DataType::s8:
      return kStrips<DepthLoop<Smlal, BytePairs<true>>>;
    case DataType::u8:
      return kStrips<DepthLoop<Smlal, BytePairs<false>>>;
    default:
      throw std::logic_error("no kernel runs along the depth of this type");
  }
}

// Only floats are read in place, and so may end in the middle of a quad.
const Strips& shared_strips(DataType b) {
  switch (b) {
    case DataType::f32:
      return kStrips<SharedLoop<Fmla, Words, 8, 0>>;
    case DataType::bf16:
      return kStrips<SharedLoop<Fmla, Bf16, 8, 0>>;
    case DataType::f16:
      return kStrips<SharedLoop<Fmla, F16, 8, 0>>;
    case DataType::s32:
      return kStrips<SharedLoop<Smlal, Words>>;
    case DataType::s8:
      return kStrips<SharedLoop<Smlal, BytePairs<true>, 4>>;
    case DataType::u8:
      return kStrips<SharedLoop<Smlal, BytePairs<false>, 4>>;
    default:
      throw std::logic_error("no kernel multiplies this type");
  }
}

}  // namespace

const Strips& widened_strips(const ProductSpec& spec) {
  const bool words = spec.recipe->lane == Lane::s32;
  if (spec.group_width == 1)
    return words ? lanewise_strips<Mla>(spec.a_type) : lanewise_strips<Fmla>(spec.a_type);
  if (words) return kStrips<SharedLoop<Mla, Words, 2>>;
  if (spec.pattern == Pattern::along_depth) return depth_strips(spec.b_type);
  return shared_strips(spec.quantised ? DataType::f32 : spec.b_type);
}

}  // namespace assay::optimized::neon
