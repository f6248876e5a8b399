#include "harness/checking/data/value_set.h"

#include <algorithm>
#include <cmath>

#include "reference/bounds/interval.h"
#include "reference/elements.h"

namespace assay::checking {
namespace {

ValueSet repeated(DataType type, const std::vector<std::uint32_t>& codes) {
  ValueSet value_set{type};
  for (std::size_t i = 0; i < value_set.codes.size(); ++i) {
    value_set.codes[i] = codes[i * codes.size() / value_set.codes.size()];
  }
  return value_set;
}

template <class Wanted>
std::vector<std::uint32_t> byte_codes(DataType type, Wanted wanted) {
  const reference::Decoder value_of(type);
  std::vector<std::uint32_t> codes;
  for (std::uint32_t code = 0; code < 1U << bits_of(type); ++code) {
    if (wanted(value_of(code))) codes.push_back(code);
  }
  return codes;
}

std::uint32_t sign_bit(DataType type) { return 1U << (bits_of(type) - 1); }

}  // namespace

double power_of_two_below(double value) { return std::ldexp(1.0, std::ilogb(value)); }

ValueSet value_set_of(DataType type, const std::vector<double>& values) {
  std::vector<std::uint32_t> codes;
  codes.reserve(values.size());
  for (const double value : values) codes.push_back(encode(type, value));
  return repeated(type, codes);
}

ValueSet every_code(DataType type) {
  return repeated(type, byte_codes(type, [](double value) { return std::isfinite(value); }));
}

ValueSet signed_reals(DataType type, double size, int binades) {
  const double normal = reference::smallest_normal(type);
  const double top = power_of_two_below(std::min(size, highest(type)));
  const double bottom = top < normal ? 0 : std::max(normal, std::ldexp(top, 1 - binades));
  if (size_of(type) == 1) {
    return repeated(type, byte_codes(type, [&](double value) {
                      return bottom <= std::abs(value) && std::abs(value) < 2 * top;
                    }));
  }
  const int mantissa_bits = float_format(type).mantissa_bits;
  const int free_bits = std::clamp(mantissa_bits + 1 + std::ilogb(top / normal), 0, mantissa_bits);
  std::vector<double> starts = {bottom};
  while (bottom > 0 && starts.back() < top) starts.push_back(2 * starts.back());
  ValueSet value_set = value_set_of(type, starts);
  value_set.noise = sign_bit(type) | ((1U << free_bits) - 1);
  return value_set;
}

ValueSet with_sign(ValueSet values, bool negative) {
  const std::uint32_t sign = sign_bit(values.type);
  values.noise &= ~sign;
  for (std::uint32_t& code : values.codes) {
    code &= ~sign;
    // The sign alone is NaN in some f8 types.
    if (negative && code != 0) code |= sign;
  }
  return values;
}

ValueSet integers_from(DataType type, double least) {
  return repeated(type, byte_codes(type, [&](double value) { return value >= least; }));
}

Moments moments(const ValueSet& value_set, double origin) {
  const reference::Decoder value_of(value_set.type);
  const std::uint32_t half_of_mantissa = (value_set.noise & ~sign_bit(value_set.type)) >> 1;
  double sum = 0, squares = 0;
  for (const std::uint32_t code : value_set.codes) {
    const double value = value_of(code | half_of_mantissa) - origin;
    sum += value;
    squares += value * value;
  }
  const auto count = static_cast<double>(value_set.codes.size());
  return {(value_set.noise & sign_bit(value_set.type)) != 0 ? 0 : sum / count,
          std::sqrt(squares / count)};
}

std::vector<std::uint32_t> special_codes(DataType type) {
  if (size_of(type) == 1) {
    return byte_codes(type, [](double value) { return !std::isfinite(value); });
  }
  // The NaN with every mantissa bit set carries into the sign under a careless rounding.
  const std::uint32_t sign = sign_bit(type), infinity = encode(type, HUGE_VAL);
  const std::uint32_t quiet = infinity | 1U << (float_format(type).mantissa_bits - 1);
  return {infinity, sign | infinity, quiet, sign - 1};
}

}  // namespace assay::checking
