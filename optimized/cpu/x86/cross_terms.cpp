#include "optimized/cpu/x86/cross_terms.h"

#include <immintrin.h>

namespace assay::optimized {
namespace {

constexpr Index kCrossedPanel = 16, kCrossedRows = 4;  // What the registers hold.

// The steps are a multiple of 8.
[[gnu::target("avx2")]] void append_cross_terms_of_a(std::byte* first, Index pitch, Index count,
                                                     Index steps) {
  for (Index segment = 0; segment < count; ++segment, first += pitch) {
    auto* vector = reinterpret_cast<__m256i_u*>(first);
    __m256i sums = _mm256_setzero_si256();  // In the even lanes.
    for (Index step = 0; step < steps; step += 8, ++vector) {
      const __m256i lanes = _mm256_loadu_si256(vector);
      sums = _mm256_add_epi32(sums, _mm256_madd_epi16(lanes, _mm256_srli_epi64(lanes, 32)));
    }
    const __m128i half =
        _mm_add_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
    _mm_storeu_si32(vector, _mm_add_epi32(half, _mm_unpackhi_epi64(half, half)));
  }
}

[[gnu::target("avx2")]] void append_cross_terms_of_b(std::byte* first, Index pitch, Index count,
                                                     Index steps) {
  constexpr Index kVectors = kCrossedPanel / 8;
  for (Index segment = 0; segment < count; ++segment, first += pitch) {
    for (Index i = 0; i < kVectors; ++i) {
      auto* vector = reinterpret_cast<__m256i_u*>(first) + i;
      __m256i sums = _mm256_setzero_si256();
      for (Index step = 0; step < steps; step += 2, vector += 2 * kVectors) {
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_loadu_si256(vector),
                                                        _mm256_loadu_si256(vector + kVectors)));
      }
      _mm256_storeu_si256(vector, sums);
    }
  }
}

}  // namespace

const Variant kCrossTerms{.name = "crossed",
                          .most_rows = kCrossedRows,
                          .panel = kCrossedPanel,
                          .steps_together = 2,
                          .a_trailer_bytes = 32,  // A whole vector, to keep lines aligned.
                          .append_to_a = append_cross_terms_of_a,
                          .append_to_b = append_cross_terms_of_b};

}  // namespace assay::optimized
