// This file alone is compiled for 256-bit vectors, so it must share no inline function with any
// other.
#include "optimized/cpu/algorithms/winograd/transforms.h"

namespace assay::optimized {
namespace {

using Bytes = std::int64_t;
using Floats [[gnu::vector_size(32)]] = float;
// Lanes past the last channel hold anything, and a signed type must not overflow.
using WrappingShorts [[gnu::vector_size(32)]] = std::uint16_t;
using Ints [[gnu::vector_size(32)]] = std::int32_t;
using WrappingInts [[gnu::vector_size(32)]] = std::uint32_t;

template <class V>
V load(const std::byte* from) {
  V value;
  __builtin_memcpy(&value, from, sizeof value);
  return value;
}

template <class V>
void store(std::byte* to, V value) {
  __builtin_memcpy(to, &value, sizeof value);
}

// Interpolates at 0, 1, -1 and infinity.
struct TwoOutputs {
  static constexpr int kOutputs = 2, kInputs = 4, kSpareBits = 2;
  static constexpr std::uint32_t kOddInverse = 1;

  template <class V>
  static void input(const V* d, V* t) {
    t[0] = d[0] - d[2];
    t[1] = d[1] + d[2];
    t[2] = d[2] - d[1];
    t[3] = d[1] - d[3];
  }
  static void filter(const Floats* g, Floats* t) {
    t[0] = g[0];
    t[1] = (g[0] + g[2] + g[1]) * 0.5F;
    t[2] = (g[0] + g[2] - g[1]) * 0.5F;
    t[3] = g[2];
  }
  static void filter(const Ints* g, Ints* t) {
    t[0] = g[0] * 2;
    t[1] = g[0] + g[2] + g[1];
    t[2] = g[0] + g[2] - g[1];
    t[3] = g[2] * 2;
  }
  template <class V>
  static void output(const V* s, V* y) {
    y[0] = s[0] + s[1] + s[2];
    y[1] = s[1] - s[2] - s[3];
  }
};

// Interpolates at 0, 1, -1, 2, -2 and infinity.
struct FourOutputs {
  static constexpr int kOutputs = 4, kInputs = 6, kSpareBits = 6;
  static constexpr std::uint32_t kOddInverse = 0x38e38e39;
  static_assert(kOddInverse * 9 == 1);

  template <class V>
  static void input(const V* d, V* t) {
    const V even1 = d[4] - 4 * d[2], odd1 = d[3] - 4 * d[1];
    const V even2 = d[4] - d[2], odd2 = d[3] - d[1];
    t[0] = even2 + 4 * (d[0] - d[2]);
    t[1] = even1 + odd1;
    t[2] = even1 - odd1;
    t[3] = even2 + 2 * odd2;
    t[4] = even2 - 2 * odd2;
    t[5] = d[5] - d[3] - 4 * odd2;
  }
  static void filter(const Floats* g, Floats* t) {
    const Floats even1 = g[0] + g[2], even2 = g[0] + 4 * g[2];
    t[0] = g[0] / 4;
    t[1] = (even1 + g[1]) / -6;
    t[2] = (even1 - g[1]) / -6;
    t[3] = (even2 + 2 * g[1]) / 24;
    t[4] = (even2 - 2 * g[1]) / 24;
    t[5] = g[2];
  }
  // 24 times the above, but for a factor of 4 on three points, which would not fit and comes below.
  static void filter(const Ints* g, Ints* t) {
    const Ints even1 = g[0] + g[2], even2 = g[0] + 4 * g[2];
    t[0] = 6 * g[0];
    t[1] = -(even1 + g[1]);
    t[2] = g[1] - even1;
    t[3] = even2 + 2 * g[1];
    t[4] = even2 - 2 * g[1];
    t[5] = 6 * g[2];
  }
  static Floats owed(Floats sum) { return sum; }
  static WrappingInts owed(WrappingInts sum) { return 4 * sum; }
  template <class V>
  static void output(const V* s, V* y) {
    const V even1 = owed(s[1] + s[2]), odd1 = owed(s[1] - s[2]), even2 = s[3] + s[4],
            odd2 = s[3] - s[4];
    y[0] = s[0] + even1 + even2;
    y[1] = odd1 + 2 * odd2;
    y[2] = even1 + 4 * even2;
    y[3] = odd1 + 8 * odd2 + owed(s[5]);
  }
};

// Applies a one-dimensional transform down the columns of a square, and then along its rows.
template <class V, int kFrom, int kTo, class Read, class Transform, class Write>
[[gnu::always_inline]] inline void both_ways(Read read, Transform transform, Write write) {
  V half[kTo][kFrom], line[kFrom], result[kTo];
#pragma GCC unroll 6
  for (int column = 0; column < kFrom; ++column) {
#pragma GCC unroll 6
    for (int row = 0; row < kFrom; ++row) line[row] = read(row * kFrom + column);
    transform(line, result);
#pragma GCC unroll 6
    for (int row = 0; row < kTo; ++row) half[row][column] = result[row];
  }
#pragma GCC unroll 6
  for (int row = 0; row < kTo; ++row) {
    transform(half[row], result);
#pragma GCC unroll 6
    for (int column = 0; column < kTo; ++column) write(row * kTo + column, result[column]);
  }
}

template <class F, class Input, class Filter, class Sum>
struct Lines {
  static Floats rescaled(Floats sum) { return sum; }
  static WrappingInts rescaled(WrappingInts sum) {
    const Ints result = __builtin_convertvector(sum * F::kOddInverse, Ints) >> F::kSpareBits;
    return __builtin_convertvector(result, WrappingInts);
  }

  [[gnu::flatten]] static void input(const std::byte* const* patch, std::byte* target, Bytes pitch,
                                     Bytes bytes) {
    for (Bytes at = 0; at < bytes; at += sizeof(Input)) {
      std::byte* to = target + at;
      both_ways<Input, F::kInputs, F::kInputs>([&](int i) { return load<Input>(patch[i] + at); },
                                               [](const Input* d, Input* t) { F::input(d, t); },
                                               [&](int, Input value) {
                                                 store(to, value);
                                                 to += pitch;
                                               });
    }
  }

  [[gnu::flatten]] static void filter(const std::byte* taps, std::byte* target, Bytes bytes) {
    for (Bytes at = 0; at < bytes; at += sizeof(Filter)) {
      both_ways<Filter, kWinogradTaps, F::kInputs>(
          [&](int i) { return load<Filter>(taps + i * bytes + at); },
          [](const Filter* g, Filter* t) { F::filter(g, t); },
          [&](int i, Filter value) { store(target + i * bytes + at, value); });
    }
  }

  [[gnu::flatten]] static void output(const std::byte* sums, Bytes pitch, std::byte* const* outputs,
                                      Bytes bytes, bool adds) {
    for (Bytes at = 0; at < bytes; at += sizeof(Sum)) {
      both_ways<Sum, F::kInputs, F::kOutputs>(
          [&](int i) { return load<Sum>(sums + i * pitch + at); },
          [](const Sum* s, Sum* y) { F::output(s, y); },
          [&](int i, Sum value) {
            store(outputs[i] + at,
                  adds ? load<Sum>(outputs[i] + at) + rescaled(value) : rescaled(value));
          });
    }
  }

  static constexpr WinogradTransform kTransform = {F::kOutputs, F::kInputs, F::kSpareBits,
                                                   input,       filter,     output};
};

}  // namespace

const WinogradTransform kFloatWinograd2 = Lines<TwoOutputs, Floats, Floats, Floats>::kTransform;
const WinogradTransform kFloatWinograd4 = Lines<FourOutputs, Floats, Floats, Floats>::kTransform;
const WinogradTransform kIntegerWinograd2 =
    Lines<TwoOutputs, WrappingShorts, Ints, WrappingInts>::kTransform;
const WinogradTransform kIntegerWinograd4 =
    Lines<FourOutputs, WrappingShorts, Ints, WrappingInts>::kTransform;

}  // namespace assay::optimized
