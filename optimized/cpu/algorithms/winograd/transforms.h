// Winograd's minimal filtering F(m x m, 3 x 3), after Lavin and Gray. With n = m + 2, a patch of
// n x n inputs d and a filter g give m x m outputs as
//   A' [(G g G') * (B' d B)] A
// where * multiplies element by element. Summed over channels, each of those n x n products is a
// GEMM.
//
// Every function works on a line of channels at once: `bytes` long, in whole vectors.
#pragma once

#include <cstddef>
#include <cstdint>

namespace assay::optimized {

inline constexpr int kWinogradTaps = 3, kLargestPatch = 6;
inline constexpr int kTransformLanes =
    8;  // Of 32 bits. The transforms have one width on every ISA.

struct WinogradTransform {
  int outputs;     // m
  int inputs;      // n
  int spare_bits;  // That integer sums need above the result, and lose at the end.

  // From a line for each input to n x n lines, `pitch` bytes apart.
  void (*input)(const std::byte* const* patch, std::byte* target, std::int64_t pitch,
                std::int64_t bytes);

  // From a line for each tap, `bytes` apart, to n x n lines likewise.
  void (*filter)(const std::byte* taps, std::byte* target, std::int64_t bytes);

  // From n x n lines of sums, `pitch` bytes apart, to a line for each output, or added to it.
  void (*output)(const std::byte* sums, std::int64_t pitch, std::byte* const* outputs,
                 std::int64_t bytes, bool adds);
};

extern const WinogradTransform kFloatWinograd2, kFloatWinograd4;

// Exact. G is scaled to clear its fractions, which makes the sums 4 or 576 times too large. They
// may wrap: modulo 2^32 an odd factor divides out exactly, so only the factors of two cost bits.
// Inputs are s16, and stay so; filters and sums are s32, and the filters fit in s16.
extern const WinogradTransform kIntegerWinograd2, kIntegerWinograd4;

}  // namespace assay::optimized
