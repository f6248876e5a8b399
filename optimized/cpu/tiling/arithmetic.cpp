#include "optimized/cpu/tiling/arithmetic.h"

namespace assay::optimized {
namespace {

using enum DataType;

// Both 16-bit types hold every f8 value.
bool may_become(const Factor& factor, DataType type) {
  return factor.type == type || size_of(factor.type) == 1 || factor.may_round_to == type;
}

bool needs_32_bits(const Factor& factor) {
  return factor.dequantisation && factor.dequantisation->needs_32_bits;
}

}  // namespace

std::optional<Arithmetic> arithmetic_of(Isa isa, Tier tier, Lane lane, DataType a, DataType b) {
  const Recipe* const recipe = find_recipe(isa, tier, lane, a, b);
  if (recipe == nullptr) return std::nullopt;
  return Arithmetic{isa, recipe, a, b};
}

std::optional<Arithmetic> choose_arithmetic(Isa isa, Tier tier, const Factor& a, const Factor& b) {
  const auto with = [&](Lane lane, DataType a_type, DataType b_type) {
    return arithmetic_of(isa, tier, lane, a_type, b_type);
  };
  if (tier == Tier::widened) {
    if (is_float(a.type)) return with(Lane::f32, f32, f32);
    return with(needs_32_bits(a) || needs_32_bits(b) ? Lane::s32 : Lane::s16_pairs, s32, s32);
  }
  if (a.type == s32 || b.type == s32) return std::nullopt;

  if (!is_float(a.type)) {
    // An instruction may take only one of each sign, so packing may have to move B by 128.
    const auto as_stored = with(Lane::byte_quads, a.type, b.type);
    return as_stored ? as_stored : with(Lane::byte_quads, a.type, b.type == u8 ? s8 : u8);
  }
  if (const auto quads = with(Lane::f8_quads, a.type, b.type)) return quads;
  for (const DataType type : {f16, bf16}) {
    if (!may_become(a, type) || !may_become(b, type)) continue;
    if (const auto pairs = with(Lane::float_pairs, type, type)) return pairs;
  }
  return std::nullopt;
}

}  // namespace assay::optimized
