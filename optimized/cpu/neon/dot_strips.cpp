// This file alone is compiled for the dot-product extension, and runs only on a CPU that has it.
#include "optimized/cpu/neon/strips.h"

namespace assay::optimized::neon {
namespace {

struct ByteQuads {
  static uint32x2_t load_element(Index address) { return uint32x2_t{read<std::uint32_t>(address)}; }
  static Quad arrange(Quad b) { return b; }
};

struct SignedDot : ByteQuads {
  static Quad by_element(Quad sum, Quad b, uint32x2_t a) {
    return bits(vdotq_lane_s32(ints(sum), vreinterpretq_s8_u32(b), vreinterpret_s8_u32(a), 0));
  }
};

struct UnsignedDot : ByteQuads {
  static Quad by_element(Quad sum, Quad b, uint32x2_t a) {
    return vdotq_lane_u32(sum, vreinterpretq_u8_u32(b), vreinterpret_u8_u32(a), 0);
  }
};

}  // namespace

const Strips& dot_strips(const ProductSpec& spec) {
  return spec.b_type == DataType::s8 ? kStrips<SharedLoop<SignedDot, Words>>
                                     : kStrips<SharedLoop<UnsignedDot, Words>>;
}

}  // namespace assay::optimized::neon
