#include "optimized/cpu/algorithms/strassen/quarters.h"

namespace assay::optimized {
namespace {

// Unsigned, so that they wrap.
using Shorts [[gnu::vector_size(32), gnu::may_alias, gnu::aligned(1)]] = std::uint16_t;
using Words [[gnu::vector_size(32), gnu::may_alias, gnu::aligned(1)]] = std::uint32_t;

const Shorts& shorts(const std::byte* at) { return *reinterpret_cast<const Shorts*>(at); }
const Words& words(const std::byte* at) { return *reinterpret_cast<const Words*>(at); }

}  // namespace

void combine_a(const Quarters<const std::byte>& a, std::byte* factors, std::int64_t pitch,
               std::int64_t bytes) {
  const auto [top_left, top_right, bottom_left, bottom_right] = a;
  for (std::int64_t at = 0; at < bytes; at += sizeof(Shorts)) {
    const Shorts a11 = shorts(top_left + at), a12 = shorts(top_right + at);
    const Shorts a21 = shorts(bottom_left + at), a22 = shorts(bottom_right + at);
    const auto factor = [&](int i) -> Shorts& {
      return *reinterpret_cast<Shorts*>(factors + i * pitch + at);
    };
    factor(0) = a11 + a22;
    factor(1) = a21 + a22;
    factor(2) = a11;
    factor(3) = a22;
    factor(4) = a11 + a12;
    factor(5) = a21 - a11;
    factor(6) = a12 - a22;
  }
}

void combine_b(const Quarters<const std::byte>& b, std::byte* factors, std::int64_t pitch,
               std::int64_t bytes) {
  for (std::int64_t at = 0; at < bytes; at += sizeof(Words)) {
    const Words b11 = words(b[0] + at), b12 = words(b[1] + at), b21 = words(b[2] + at),
                b22 = words(b[3] + at);
    const auto factor = [&](int i) -> Words& {
      return *reinterpret_cast<Words*>(factors + i * pitch + at);
    };
    factor(0) = b11 + b22;
    factor(1) = b11;
    factor(2) = b12 - b22;
    factor(3) = b21 - b11;
    factor(4) = b22;
    factor(5) = b11 + b12;
    factor(6) = b21 + b22;
  }
}

void combine_products(const std::byte* products, std::int64_t pitch, Quarters<std::byte> sums,
                      std::int64_t line_pitch, std::int64_t lines, std::int64_t bytes) {
  for (std::int64_t line = 0; line < lines; ++line) {
    for (std::int64_t at = 0; at < bytes; at += sizeof(Words), products += sizeof(Words)) {
      Words m[kStrassenProducts];
#pragma GCC unroll 7
      for (int i = 0; i < kStrassenProducts; ++i) m[i] = words(products + i * pitch);
      const auto sum = [&](int i) -> Words& {
        return *reinterpret_cast<Words*>(sums[i] + line * line_pitch + at);
      };
      sum(0) = m[0] + m[3] - m[4] + m[6];
      sum(1) = m[2] + m[4];
      sum(2) = m[1] + m[3];
      sum(3) = m[0] - m[1] + m[2] + m[5];
    }
  }
}

}  // namespace assay::optimized
