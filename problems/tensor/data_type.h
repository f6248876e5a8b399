// The element types, and the one definition of how a real number is stored in each.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

// The numbers are the plug-in interface's AssayType, and never change.
enum class DataType {
  f32 = 0,
  bf16 = 1,
  f16 = 2,
  f8_e4m3 = 3,
  f8_e5m2 = 4,
  f8_e4m3_fnuz = 5,
  f8_e5m2_fnuz = 6,
  s8 = 7,
  u8 = 8,
  s32 = 9,
  tf32 = 10,
  s4 = 11,
  u4 = 12,
  f4_e2m1 = 13,
  e8m0 = 14
};

// What a type may be used for.
enum class TypeUse {
  input = 1,
  output = 2,  // Also a bias, or a post-op's operand.
  scale = 4,
  zero_point = 8,
  compute = 16
};

// The types of TypeUse::output.
inline constexpr std::array kStoredTypes = {
    DataType::f32,     DataType::bf16,         DataType::f16,          DataType::f8_e4m3,
    DataType::f8_e5m2, DataType::f8_e4m3_fnuz, DataType::f8_e5m2_fnuz, DataType::s8,
    DataType::u8,      DataType::s32};

// Which codes of a float type are not finite.
enum class Specials {
  ieee,               // The top exponent holds the infinities and NaNs.
  top_code_is_nan,    // No infinity; all exponent and mantissa bits set is NaN.
  minus_zero_is_nan,  // No infinity and no negative zero; the sign bit alone is NaN.
  none                // Every code is a number.
};

struct FloatFormat {
  int exponent_bits = 0;
  int mantissa_bits = 0;  // Stored bits, without the implicit one.
  int bias = 0;
  Specials specials = Specials::ieee;
};

std::string_view name(DataType type);

// Takes any letter case, and other tools' names such as fp32, float16 and int8.
std::optional<DataType> parse_data_type(std::string_view text);

std::vector<DataType> data_types();  // All of them.
std::vector<DataType> data_types(TypeUse use);
bool serves_as(DataType type, TypeUse use);

// A data file holds the type under this safetensors tag. Empty for tf32.
std::string_view file_tag(DataType type);

int bits_of(DataType type);
Index size_of(DataType type);                // Bytes that an element touches: 1 for a 4-bit type.
Index bytes_of(DataType type, Index count);  // Of that many neighbouring elements.
bool is_float(DataType type);
FloatFormat float_format(DataType type);  // All zero for an integer type.

// The finite ends of the type's range.
double lowest(DataType type);
double highest(DataType type);

enum class RoundTo { nearest_even, down, up };

// A code is an element's bits, in the low bits_of(type) bits.
double decode(DataType type, std::uint32_t code);

// Integers, and floats of up to 8 bits, saturate finite values; wider floats overflow to infinity.
// An infinity becomes NaN in a float type that has none. In a type without NaN either, an infinity
// saturates and NaN is 0.
std::uint32_t encode(DataType type, double value, RoundTo mode = RoundTo::nearest_even);

// The value that a store leaves behind.
double round_to(DataType type, double value, RoundTo mode = RoundTo::nearest_even);

// Element `offset` of an array of that type, which need not be aligned. A 4-bit element lies in
// byte offset / 2, in the low half where the offset is even; a store rewrites that whole byte.
std::uint32_t load_code(DataType type, const void* data, Index offset);
void store_code(DataType type, void* data, Index offset, std::uint32_t code);
double load(DataType type, const void* data, Index offset);
void store(DataType type, void* data, Index offset, double value);

}  // namespace assay
