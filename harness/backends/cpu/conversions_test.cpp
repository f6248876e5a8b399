// The kernels' conversions against the definitions in problems/, over every code.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "optimized/cpu/target/target.h"
#include "testing.h"

#ifdef __x86_64__
#include "harness/emulation/x86/interpreter.h"
#endif

namespace assay::optimized {
namespace {

struct Converted {
  std::vector<std::byte> elements;
  bool flushes_subnormals = false;
};

Converted convert(Isa isa, DataType from, DataType to, const std::vector<std::byte>& source) {
  const Index count = std::ssize(source) / size_of(from);
  std::unique_ptr<CodeHost> interpreter;
#ifdef __x86_64__
  if (!runs_natively(isa)) interpreter = std::make_unique<x86::Interpreter>();
#endif
  KernelLibrary library({.isa = isa, .host = interpreter.get()});
  const CopyKernel kernel = library.kernel(CopySpec{.from = from,
                                                    .to = to,
                                                    .to_bytes = size_of(to),
                                                    .lanes = kMostLanes,
                                                    .stored_lanes = kMostLanes,
                                                    .source = {.lane = 1, .chunk = kMostLanes},
                                                    .to_chunk = kMostLanes * size_of(to)});
  library.seal();
  std::vector<std::byte> target(count * size_of(to));
  kernel(source.data(), target.data(), 1, count / kMostLanes, nullptr);
  return {target, library.flushes_subnormals()};
}

bool same(double x, double y) {
  return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
}

class Conversions : public testing::TestWithParam<DataType> {
 protected:
  // Each of these converts some type in a way of its own.
  static std::vector<Isa> isas() {
    return runnable({Isa::avx2, Isa::avx2_vnni_2, Isa::avx512_core, vector_isas().back()});
  }
  static std::uint32_t codes() { return size_of(GetParam()) == 1 ? 1 << 8 : 1 << 16; }
};

INSTANTIATE_TEST_SUITE_P(Every, Conversions, testing::ValuesIn(kStoredTypes));

TEST_P(Conversions, LoadEveryCode) {
  const DataType type = GetParam();
  const DataType wide = is_float(type) ? DataType::f32 : DataType::s32;
  std::vector<std::byte> stored(codes() * size_of(type));
  for (std::uint32_t code = 0; code < codes(); ++code)
    store_code(type, stored.data(), code, code * 0x10001);
  for (const Isa isa : isas()) {
    const std::vector<std::byte> loaded = convert(isa, type, wide, stored).elements;
    for (std::uint32_t code = 0; code < codes(); ++code) {
      ASSERT_TRUE(same(load(wide, loaded.data(), code), load(type, stored.data(), code)))
          << name(isa) << " " << code;
    }
  }
}

// Every sign, exponent and high mantissa, with the low bits at and around each format's ties.
TEST_P(Conversions, StoreRoundsAsDefined) {
  const DataType type = GetParam();
  std::vector<std::byte> floats;
  for (std::uint32_t high = 0; high < 1 << 16; ++high) {
    for (const std::uint32_t low :
         {0x0000, 0x0001, 0x0fff, 0x1000, 0x1001, 0x3000, 0x7fff, 0x8000, 0x8001, 0xffff}) {
      floats.resize(floats.size() + 4);
      store_code(DataType::f32, floats.data(), std::ssize(floats) / 4 - 1, high << 16 | low);
    }
  }
  for (const Isa isa : isas()) {
    const Converted stored = convert(isa, DataType::f32, type, floats);
    for (Index i = 0; i < std::ssize(floats) / 4; ++i) {
      double value = load(DataType::f32, floats.data(), i);
      if (std::isnan(value) && !is_float(type)) continue;  // Any integer will do.
      if (stored.flushes_subnormals && std::abs(value) < 0x1p-126) value *= 0;
      if (!same(load(type, stored.elements.data(), i), round_to(type, value)))
        FAIL() << name(isa) << " " << std::hexfloat << value;
    }
  }
}

}  // namespace
}  // namespace assay::optimized
