#include "optimized/cpu/algorithms/strassen/quarters.h"

#include <cstring>

namespace assay::optimized {
namespace {

// Unsigned, so that they wrap.
using Shorts [[gnu::vector_size(32)]] = std::uint16_t;
using Words [[gnu::vector_size(32)]] = std::uint32_t;

// An alias with a lower alignment will not do: clang drops that, and uses aligned moves.
template <class Vector>
void store(std::byte* at, const Vector& value) {
  std::memcpy(at, &value, sizeof value);
}

template <class Vector>
void load(Vector& value, const std::byte* at) {
  std::memcpy(&value, at, sizeof value);
}

}  // namespace

void combine_a(const Quarters<const std::byte>& a, std::byte* factors, std::int64_t pitch,
               std::int64_t bytes) {
  const Quarters<const std::byte> from = a;  // A copy, which the stores cannot change.
  for (std::int64_t at = 0; at < bytes; at += sizeof(Shorts)) {
    Shorts a11, a12, a21, a22;
    load(a11, from[0] + at), load(a12, from[1] + at), load(a21, from[2] + at),
        load(a22, from[3] + at);
    const auto factor = [&](int i, const Shorts& value) { store(factors + i * pitch + at, value); };
    factor(0, a11 + a22);
    factor(1, a21 + a22);
    factor(2, a11);
    factor(3, a22);
    factor(4, a11 + a12);
    factor(5, a21 - a11);
    factor(6, a12 - a22);
  }
}

void combine_b(const Quarters<const std::byte>& b, std::byte* factors, std::int64_t pitch,
               std::int64_t bytes) {
  for (std::int64_t at = 0; at < bytes; at += sizeof(Words)) {
    Words b11, b12, b21, b22;
    load(b11, b[0] + at), load(b12, b[1] + at), load(b21, b[2] + at), load(b22, b[3] + at);
    const auto factor = [&](int i, const Words& value) { store(factors + i * pitch + at, value); };
    factor(0, b11 + b22);
    factor(1, b11);
    factor(2, b12 - b22);
    factor(3, b21 - b11);
    factor(4, b22);
    factor(5, b11 + b12);
    factor(6, b21 + b22);
  }
}

void combine_products(const std::byte* products, std::int64_t pitch, Quarters<std::byte> sums,
                      std::int64_t line_pitch, std::int64_t lines, std::int64_t bytes) {
  for (std::int64_t line = 0; line < lines; ++line) {
    for (std::int64_t at = 0; at < bytes; at += sizeof(Words), products += sizeof(Words)) {
      Words m[kStrassenProducts];
#pragma GCC unroll 7
      for (int i = 0; i < kStrassenProducts; ++i) load(m[i], products + i * pitch);
      const auto sum = [&](int i, const Words& value) {
        store(sums[i] + line * line_pitch + at, value);
      };
      sum(0, m[0] + m[3] - m[4] + m[6]);
      sum(1, m[2] + m[4]);
      sum(2, m[1] + m[3]);
      sum(3, m[0] - m[1] + m[2] + m[5]);
    }
  }
}

}  // namespace assay::optimized
