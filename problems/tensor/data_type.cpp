#include "problems/tensor/data_type.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>

namespace assay {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

constexpr int kInput = static_cast<int>(TypeUse::input);
constexpr int kStored = kInput | static_cast<int>(TypeUse::output);
constexpr int kScale = static_cast<int>(TypeUse::scale);
constexpr int kZeroPoint = static_cast<int>(TypeUse::zero_point);
constexpr int kCompute = static_cast<int>(TypeUse::compute);

struct Traits {
  DataType type;
  std::string_view name, aliases, file_tag;
  int bits;
  int uses;
  double lowest, highest;
  FloatFormat format;
};

using enum DataType;
using enum Specials;

// clang-format off
constexpr std::array<Traits, 15> kTraits = {{
    {f32, "f32", " fp32 float32 float ", "F32", 32, kStored | kScale,
     -0x1.fffffep127, 0x1.fffffep127, {8, 23, 127}},
    {bf16, "bf16", " bfloat16 ", "BF16", 16, kStored | kScale | kCompute,
     -0x1.fep127, 0x1.fep127, {8, 7, 127}},
    {f16, "f16", " fp16 float16 half ", "F16", 16, kStored | kScale | kCompute,
     -65504, 65504, {5, 10, 15}},
    {f8_e4m3, "f8_e4m3", " float8_e4m3fn ", "F8_E4M3", 8, kStored | kScale | kCompute,
     -448, 448, {4, 3, 7, top_code_is_nan}},
    {f8_e5m2, "f8_e5m2", " float8_e5m2 ", "F8_E5M2", 8, kStored | kScale | kCompute,
     -57344, 57344, {5, 2, 15}},
    {f8_e4m3_fnuz, "f8_e4m3_fnuz", " float8_e4m3fnuz ", "F8_E4M3FNUZ", 8, kStored | kCompute,
     -240, 240, {4, 3, 8, minus_zero_is_nan}},
    {f8_e5m2_fnuz, "f8_e5m2_fnuz", " float8_e5m2fnuz ", "F8_E5M2FNUZ", 8, kStored | kCompute,
     -57344, 57344, {5, 2, 16, minus_zero_is_nan}},
    {s8, "s8", " int8 i8 ", "I8", 8, kStored | kZeroPoint, -128, 127, {}},
    {u8, "u8", " uint8 ", "U8", 8, kStored | kZeroPoint, 0, 255, {}},
    {s32, "s32", " int32 i32 ", "I32", 32, kStored | kZeroPoint, -0x1p31, 0x1p31 - 1, {}},
    {tf32, "tf32", "", "", 32, kCompute, -0x1.ffcp127, 0x1.ffcp127, {8, 10, 127}},
    {s4, "s4", " int4 i4 ", "I8", 4, kInput | kZeroPoint, -8, 7, {}},
    {u4, "u4", " uint4 ", "U8", 4, kInput | kZeroPoint, 0, 15, {}},
    {f4_e2m1, "f4_e2m1", " fp4 float4_e2m1fn ", "F32", 4, kInput, -6, 6, {2, 1, 1, none}},
    {e8m0, "e8m0", " f8_e8m0 float8_e8m0fnu ", "F8_E8M0", 8, kScale,
     0x1p-127, 0x1p127, {8, 0, 127, top_code_is_nan}},
}};
// clang-format on

static_assert(std::ranges::all_of(kTraits, [](const Traits& row) {
  return &row == &kTraits[static_cast<std::size_t>(row.type)];
}));

const Traits& traits(DataType type) { return kTraits[static_cast<std::size_t>(type)]; }

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

// The exponent of the binade that holds the value; subnormals share that of the smallest normal.
int binade(const FloatFormat& format, double value) {
  const auto field = static_cast<int>(std::bit_cast<std::uint64_t>(value) >> 52 & 0x7ff);
  return std::max(field - 1023, 1 - format.bias);
}

double round_to_integer(double value, RoundTo mode) {
  if (mode == RoundTo::nearest_even) return std::rint(value);
  return mode == RoundTo::down ? std::floor(value) : std::ceil(value);
}

std::uint32_t sign_bit(const FloatFormat& format) {
  return 1U << (format.exponent_bits + format.mantissa_bits);
}

std::uint32_t infinity_code(const FloatFormat& format) {
  return sign_bit(format) - (1U << format.mantissa_bits);
}

double decode_narrow_float(const FloatFormat& format, std::uint32_t code) {
  const std::uint32_t sign = sign_bit(format), rest = code & (sign - 1);
  const double unit = (code & sign) != 0 ? -1 : 1;
  if (format.specials == Specials::ieee && rest >= infinity_code(format)) {
    return rest == infinity_code(format) ? unit * kInfinity : kNan;
  }
  if (format.specials == Specials::top_code_is_nan && rest == sign - 1) return kNan;
  if (format.specials == Specials::minus_zero_is_nan && code == sign) return kNan;
  const int field = std::max(static_cast<int>(rest >> format.mantissa_bits), 1);
  const std::uint32_t steps = rest - ((field - 1) << format.mantissa_bits);
  return unit * steps * power_of_two(field - format.bias - format.mantissa_bits);
}

// The value is one that the format holds exactly.
std::uint32_t encode_narrow_float(const FloatFormat& format, double value) {
  if (std::isnan(value)) {
    return sign_bit(format) - (format.specials == Specials::minus_zero_is_nan ? 0 : 1);
  }
  const std::uint32_t sign = std::signbit(value) ? sign_bit(format) : 0;
  if (std::isinf(value)) return sign | infinity_code(format);
  const int exponent = binade(format, value);
  const auto steps =
      static_cast<std::uint32_t>(std::abs(value) * power_of_two(format.mantissa_bits - exponent));
  return sign | (((exponent + format.bias - 1) << format.mantissa_bits) + steps);
}

template <class Code>
Code read(const void* data, Index offset) {
  Code code;
  std::memcpy(&code, static_cast<const std::byte*>(data) + offset * Index{sizeof code},
              sizeof code);
  return code;
}

template <class Code>
void write(void* data, Index offset, Code code) {
  std::memcpy(static_cast<std::byte*>(data) + offset * Index{sizeof code}, &code, sizeof code);
}

}  // namespace

std::string_view name(DataType type) { return traits(type).name; }

std::optional<DataType> parse_data_type(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (lower.find(' ') != std::string::npos) return std::nullopt;
  for (const Traits& row : kTraits) {
    const bool is_alias = row.aliases.find(" " + lower + " ") != std::string_view::npos;
    if (row.name == lower || is_alias) return row.type;
  }
  return std::nullopt;
}

std::vector<DataType> data_types() {
  std::vector<DataType> types(kTraits.size());
  std::ranges::transform(kTraits, types.begin(), &Traits::type);
  return types;
}

std::vector<DataType> data_types(TypeUse use) {
  std::vector<DataType> types = data_types();
  std::erase_if(types, [&](DataType type) { return !serves_as(type, use); });
  return types;
}

bool serves_as(DataType type, TypeUse use) {
  return (traits(type).uses & static_cast<int>(use)) != 0;
}

std::string_view file_tag(DataType type) { return traits(type).file_tag; }
int bits_of(DataType type) { return traits(type).bits; }
Index size_of(DataType type) { return (traits(type).bits + 7) / 8; }

Index bytes_of(DataType type, Index count) {
  return bits_of(type) == 4 ? ceil_div(count, 2) : count * size_of(type);
}

bool is_float(DataType type) { return traits(type).format.exponent_bits > 0; }
FloatFormat float_format(DataType type) { return traits(type).format; }
double lowest(DataType type) { return traits(type).lowest; }
double highest(DataType type) { return traits(type).highest; }

double round_to(DataType type, double value, RoundTo mode) {
  const FloatFormat& format = traits(type).format;
  if (!is_float(type) || format.specials == none) {
    if (std::isnan(value)) return 0;
    value = std::clamp(value, lowest(type), highest(type));
    if (!is_float(type)) return round_to_integer(value, mode) + 0.0;
  }
  if (!std::isfinite(value)) return format.specials == ieee ? value : kNan;
  if (type == e8m0 && value < 0x1p-126) {  // It has no zero, no sign and no subnormals.
    return round_to_integer(std::max(value, lowest(type)) * 0x1p127, mode) * 0x1p-127;
  }
  const int step = binade(format, value) - format.mantissa_bits;
  const double rounded = round_to_integer(value * power_of_two(-step), mode) * power_of_two(step);
  if (std::abs(rounded) > highest(type)) {
    const bool towards_zero = mode == (value > 0 ? RoundTo::down : RoundTo::up);
    return std::copysign(size_of(type) == 1 || towards_zero ? highest(type) : kInfinity, value);
  }
  return rounded == 0 && format.specials == minus_zero_is_nan ? 0 : rounded;
}

double decode(DataType type, std::uint32_t code) {
  const Traits& row = traits(type);
  if (!is_float(type)) {
    const int unused = 32 - row.bits;
    if (row.lowest == 0) return code << unused >> unused;
    return static_cast<std::int32_t>(code << unused) >> unused;
  }
  if (row.bits == 32) return std::bit_cast<float>(code);
  if (type == e8m0) return code == 0xff ? kNan : power_of_two(static_cast<int>(code) - 127);
  return decode_narrow_float(row.format, code);
}

std::uint32_t encode(DataType type, double value, RoundTo mode) {
  const double stored = round_to(type, value, mode);
  if (!is_float(type)) {
    const int unused = 32 - bits_of(type);
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(stored)) << unused >> unused;
  }
  if (bits_of(type) == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(stored));
  if (type == e8m0) return std::isnan(stored) ? 0xff : std::ilogb(stored) + 127;
  return encode_narrow_float(traits(type).format, stored);
}

std::uint32_t load_code(DataType type, const void* data, Index offset) {
  const int bits = bits_of(type);
  if (bits == 32) return read<std::uint32_t>(data, offset);
  if (bits == 16) return read<std::uint16_t>(data, offset);
  if (bits == 8) return read<std::uint8_t>(data, offset);
  return read<std::uint8_t>(data, offset / 2) >> (offset % 2 * 4) & 0xf;
}

void store_code(DataType type, void* data, Index offset, std::uint32_t code) {
  const int bits = bits_of(type);
  if (bits == 32) return write(data, offset, code);
  if (bits == 16) return write(data, offset, static_cast<std::uint16_t>(code));
  if (bits == 8) return write(data, offset, static_cast<std::uint8_t>(code));
  const Index shift = offset % 2 * 4;
  const unsigned other = read<std::uint8_t>(data, offset / 2) & (0xf0U >> shift);
  write(data, offset / 2, static_cast<std::uint8_t>(other | (code & 0xf) << shift));
}

double load(DataType type, const void* data, Index offset) {
  return decode(type, load_code(type, data, offset));
}

void store(DataType type, void* data, Index offset, double value) {
  store_code(type, data, offset, encode(type, value));
}

}  // namespace assay
