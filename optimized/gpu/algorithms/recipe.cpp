#include "optimized/gpu/algorithms/recipe.h"

namespace assay::optimized::gpu {
namespace {

// Whether every value of `narrow` is one of `wide`. With `flushing`, its normal values must also
// stay normal, since only a subnormal input may be lost.
bool holds(DataType wide, DataType narrow, bool flushing = false) {
  if (wide == narrow) return true;
  const FloatFormat outer = float_format(wide), inner = float_format(narrow);
  return outer.specials == Specials::ieee && outer.mantissa_bits >= inner.mantissa_bits &&
         highest(wide) >= highest(narrow) &&
         outer.bias + outer.mantissa_bits >= inner.bias + inner.mantissa_bits &&
         (!flushing || outer.bias >= inner.bias);
}

}  // namespace

DataType Recipe::held(int side, const Input& input) const {
  if (atom == AtomKind::s8) return input.type;
  return atom == AtomKind::tf32 ? DataType::f32 : operand_type(architecture, atom, side);
}

Recipe choose_recipe(Architecture architecture, int tile, Product& product) {
  if (product.epilogue.integer_sum) return {AtomKind::s8, architecture};

  std::array<DataType, 2> needed{};
  for (const int side : {0, 1}) {
    Input& input = product.inputs[side];
    needed[side] = input.type;
    if (!input.may_round_to) continue;
    const DataType allowed = *input.may_round_to;
    if (holds(allowed, input.type)) continue;
    needed[side] = allowed;
    if (allowed != DataType::tf32) input.cast = allowed;
  }

  for (int number = 0;; ++number) {
    const auto atom = static_cast<AtomKind>(number);
    const Instruction instruction = instruction_of(architecture, atom);
    if (instruction == Instruction::none || atom == AtomKind::s8) continue;
    if (atom < AtomKind::s8 && !is_built(architecture, atom, tile)) continue;
    const bool flushing = architecture == Architecture::gfx90a && operand_bytes(atom) == 2;
    if (!holds(operand_type(architecture, atom, 0), needed[0], flushing) ||
        !holds(operand_type(architecture, atom, 1), needed[1], flushing)) {
      continue;
    }
    // No f16 or f8 value is subnormal in bf16. That is what AMD's alternate f16 mode is for.
    const auto stays_normal = [&](int side) {
      return size_of(needed[side]) == 1 || product.inputs[side].narrow_range;
    };
    const bool never_subnormal = atom == AtomKind::bf16 && stays_normal(0) && stays_normal(1);
    return {atom, architecture, {flushing && !never_subnormal, atom != AtomKind::f32}};
  }
}

}  // namespace assay::optimized::gpu
