#include "problems/tensor/data_type.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "problems/tensor/view.h"

namespace assay {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::uint32_t code_count(DataType type) { return 1U << (8 * size_of(type)); }

// From the formats' definitions: OCP's 8-bit specification, ONNX's FNUZ types and IEEE 754.
struct Format {
  DataType type;
  double smallest, largest;
  int nans, infinities;
  std::uint32_t code_of_one;
};

class NarrowFloat : public testing::TestWithParam<Format> {
 protected:
  static std::vector<double> finite_values() {
    std::vector<double> values;
    for (std::uint32_t code = 0; code < code_count(GetParam().type); ++code) {
      if (const double value = decode(GetParam().type, code); std::isfinite(value))
        values.push_back(value);
    }
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
  }
};

INSTANTIATE_TEST_SUITE_P(
    Every, NarrowFloat,
    testing::Values(Format{DataType::bf16, 0x1p-133, 0x1.fep127, 254, 2, 0x3f80},
                    Format{DataType::f16, 0x1p-24, 65504, 2046, 2, 0x3c00},
                    Format{DataType::f8_e4m3, 0x1p-9, 448, 2, 0, 0x38},
                    Format{DataType::f8_e5m2, 0x1p-16, 57344, 6, 2, 0x3c},
                    Format{DataType::f8_e4m3_fnuz, 0x1p-10, 240, 1, 0, 0x40},
                    Format{DataType::f8_e5m2_fnuz, 0x1p-17, 57344, 1, 0, 0x40}));

TEST_P(NarrowFloat, HasThePublishedRangeAndSpecials) {
  const Format& format = GetParam();
  int nans = 0, infinities = 0;
  for (std::uint32_t code = 0; code < code_count(format.type); ++code) {
    nans += std::isnan(decode(format.type, code)) ? 1 : 0;
    infinities += std::isinf(decode(format.type, code)) ? 1 : 0;
  }
  EXPECT_EQ(nans, format.nans);
  EXPECT_EQ(infinities, format.infinities);
  EXPECT_EQ(decode(format.type, 1), format.smallest);
  EXPECT_EQ(decode(format.type, format.code_of_one), 1);
  EXPECT_EQ(finite_values().back(), format.largest);
  EXPECT_EQ(finite_values().front(), lowest(format.type));
}

TEST_P(NarrowFloat, EveryCodeSurvivesARoundTrip) {
  const DataType type = GetParam().type;
  for (std::uint32_t code = 0; code < code_count(type); ++code) {
    const double value = decode(type, code);
    ASSERT_TRUE(std::isnan(value) ? std::isnan(decode(type, encode(type, value)))
                                  : encode(type, value) == code)
        << code;
  }
}

TEST_P(NarrowFloat, EveryGapRoundsToItsNearerEndAndTiesToEven) {
  const DataType type = GetParam().type;
  const std::vector<double> values = finite_values();
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double low = values[i - 1], high = values[i], middle = (low + high) / 2;
    ASSERT_EQ(round_to(type, std::nextafter(middle, low)), low);
    ASSERT_EQ(round_to(type, std::nextafter(middle, high)), high);
    ASSERT_EQ(round_to(type, middle), encode(type, low) % 2 == 0 ? low : high);
    ASSERT_EQ(round_to(type, middle, RoundTo::down), low);
    ASSERT_EQ(round_to(type, middle, RoundTo::up), high);
  }
}

TEST_P(NarrowFloat, OnlyEightBitTypesSaturate) {
  const Format& format = GetParam();
  EXPECT_EQ(round_to(format.type, -1e300),
            size_of(format.type) == 1 ? -format.largest : -kInfinity);
  const double stored = decode(format.type, encode(format.type, kInfinity));
  EXPECT_TRUE(format.infinities > 0 ? stored == kInfinity : std::isnan(stored));
}

TEST(DataType, Bf16IsTheHighHalfOfF32) {
  for (std::uint32_t code = 0; code < 0x7f80; ++code) {
    ASSERT_EQ(decode(DataType::bf16, code), std::bit_cast<float>(code << 16));
  }
}

TEST(DataType, IntegersRoundToEvenAndSaturate) {
  for (std::uint32_t code = 0; code < 256; ++code) {
    ASSERT_EQ(decode(DataType::u8, code), code);
    ASSERT_EQ(decode(DataType::s8, code), code < 128 ? code : code - 256.0);
    ASSERT_EQ(encode(DataType::s8, decode(DataType::s8, code)), code);
    ASSERT_EQ(encode(DataType::u8, code + 0.5), std::min(code + code % 2, 255U));
  }
  EXPECT_EQ(round_to(DataType::u8, -3), 0);
  EXPECT_EQ(round_to(DataType::s8, -kInfinity), -128);
  EXPECT_EQ(round_to(DataType::s32, 3e9), 2147483647);
}

TEST(View, FindsOverlapButAllowsInterleaving) {
  EXPECT_TRUE(may_overlap({{2, 3, 4}, {11, 4, 1}}));
  EXPECT_FALSE(may_overlap({{2, 3, 4}, {4, 8, 1}}));
  EXPECT_EQ(span({{2, 3, 4}, {4, 8, 1}}), 24);
  EXPECT_EQ(span({{2, 0}, {9, 1}}), 0);
}

TEST(View, VisitsElementsInLogicalOrder) {
  const View view = dense_view({2, 3}, {1, 0});
  Dims offsets;
  for_each_element(view, [&](Index position, Index offset) {
    EXPECT_EQ(offset, offset_of(view, position));
    offsets.push_back(offset);
  });
  EXPECT_EQ(offsets, (Dims{0, 2, 4, 1, 3, 5}));
}

TEST(DataType, SmallTypesHaveThePublishedValues) {
  const double magnitudes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  for (std::uint32_t code = 0; code < 16; ++code) {
    EXPECT_EQ(decode(DataType::u4, code), code);
    EXPECT_EQ(decode(DataType::s4, code), code < 8 ? code : code - 16.0);
    EXPECT_EQ(decode(DataType::f4_e2m1, code), (code < 8 ? 1 : -1) * magnitudes[code % 8]);
    for (const DataType type : {DataType::u4, DataType::s4, DataType::f4_e2m1}) {
      EXPECT_EQ(encode(type, decode(type, code)), code);
    }
  }
  for (std::uint32_t code = 0; code < 255; ++code) {
    EXPECT_EQ(decode(DataType::e8m0, code), std::ldexp(1.0, static_cast<int>(code) - 127));
    EXPECT_EQ(encode(DataType::e8m0, decode(DataType::e8m0, code)), code);
  }
  EXPECT_TRUE(std::isnan(decode(DataType::e8m0, 255)));
  EXPECT_EQ(round_to(DataType::f4_e2m1, 2.5), 2);
  EXPECT_EQ(round_to(DataType::f4_e2m1, -100), -6);
}

TEST(DataType, AnEvenElementIsTheLowHalfOfItsByte) {
  std::uint8_t bytes[] = {0xab, 0xcd};
  store(DataType::s4, bytes, 2, -1);
  store(DataType::s4, bytes, 1, 2);
  EXPECT_EQ(bytes[0], 0x2b);
  EXPECT_EQ(bytes[1], 0xcf);
  EXPECT_EQ(load(DataType::u4, bytes, 3), 12);
}

}  // namespace
}  // namespace assay
