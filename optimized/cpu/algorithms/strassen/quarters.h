// Strassen's product of two by two blocks, in seven multiplications for eight. It is exact on
// integers: a sum of two terms needs one more bit, and 16 hold it.
//
// Every function works on lines that are `bytes` long, in whole vectors of 32.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace assay::optimized {

inline constexpr int kStrassenProducts = 7;

// Top left, top right, bottom left and bottom right.
template <class Byte>
using Quarters = std::array<Byte*, 4>;

// Each gives a factor for each product, `pitch` bytes apart. A's elements are s16, and B's s32.
void combine_a(const Quarters<const std::byte>& a, std::byte* factors, std::int64_t pitch,
               std::int64_t bytes);
void combine_b(const Quarters<const std::byte>& b, std::byte* factors, std::int64_t pitch,
               std::int64_t bytes);

// From the s32 products, `pitch` bytes apart, for `lines` lines. Those of a product follow one
// another, and those of a quarter lie `line_pitch` apart.
void combine_products(const std::byte* products, std::int64_t pitch, Quarters<std::byte> sums,
                      std::int64_t line_pitch, std::int64_t lines, std::int64_t bytes);

}  // namespace assay::optimized
