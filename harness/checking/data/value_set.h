// What a tensor's elements are drawn from: one of 256 codes, with some bits flipped at random.
// An element then costs a hash and a lookup, whatever its type.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "problems/tensor/data_type.h"

namespace assay::checking {

struct ValueSet {
  DataType type = DataType::f32;
  std::array<std::uint32_t, 256> codes{};
  std::uint32_t noise = 0;  // Sign and mantissa bits only.

  // The bits that choose the code are those of an f32's exponent, which noise never uses.
  std::uint32_t draw(std::uint32_t bits) const { return codes[bits >> 23 & 255] ^ (bits & noise); }
};

// Each value about equally often, rounded to the type. At most 256 of them.
ValueSet value_set_of(DataType type, const std::vector<double>& values);

// Every finite code of a type of up to 8 bits.
ValueSet every_code(DataType type);

// Both signs and full mantissas, from `binades` binades of which the highest holds `size`. Below
// the type's normal range: the subnormals up to twice `size`, which may be zero alone.
ValueSet signed_reals(DataType type, double size, int binades);

// The same sizes, all with one sign. For a float type.
ValueSet with_sign(ValueSet values, bool negative);

// Every value of an 8-bit integer type from `least` up.
ValueSet integers_from(DataType type, double least);

struct Moments {
  double mean = 0, root_mean_square = 0;
};

// Of a drawn value less `origin`; approximate where there is noise.
Moments moments(const ValueSet& value_set, double origin);

// The codes of a float type that are not finite, or a few of each sort for the wide types.
std::vector<std::uint32_t> special_codes(DataType type);

double power_of_two_below(double value);

}  // namespace assay::checking
