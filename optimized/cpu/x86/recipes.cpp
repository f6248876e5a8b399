#include "optimized/cpu/x86/recipes.h"

#include <algorithm>

#include "optimized/cpu/x86/cross_terms.h"

namespace assay::optimized {
namespace {

using enum DataType;
using Xbyak::CodeGenerator;
using Xbyak::Tmm;

template <auto kInstruction, auto... kEncoding>
void on_vectors(Assembler& code, const Xmm& target, const Xmm& a, const Xbyak::Operand& b) {
  (code.*kInstruction)(target, a, b, kEncoding...);
}

// For an instruction whose operands' types are those of B and A.
template <Multiply::Emit* kEmit>
void exchanged(Assembler& code, const Xmm& target, const Xmm& a, const Xbyak::Operand& b) {
  kEmit(code, target, code.vector(b.getIdx()), a);
}

template <auto kInstruction>
void on_tiles(Assembler& code, const Xmm& target, const Xmm& a, const Xbyak::Operand& b) {
  (code.*kInstruction)(Tmm(target.getIdx()), Tmm(a.getIdx()), Tmm(b.getIdx()));
}

constexpr auto kFma = on_vectors<&CodeGenerator::vfmadd231ps>;
constexpr auto kWideBytes = on_vectors<&CodeGenerator::vpdpbusd, Xbyak::EvexEncoding>;
constexpr auto kShortBytes = on_vectors<&CodeGenerator::vpdpbusd, Xbyak::VexEncoding>;

constexpr Recipe widened(std::string_view name, Lane lane, bool accumulates = true) {
  return {name, lane, Tier::widened, accumulates};
}

constexpr Recipe dot(std::string_view name, Lane lane) { return {name, lane, Tier::dot_products}; }

constexpr Recipe amx(std::string_view name, Lane lane) {
  return {.name = name,
          .lane = lane,
          .tier = Tier::matrices,
          .most_steps = kAmxSide,
          .most_rows = kMaxAmxRows,
          .rows_by_pitch = true,
          .instruction_rows = kAmxSide};
}

// vpmaddubsw is absent, since on bytes it saturates. The first that fits is taken, so a 512-bit
// form stands before its 256-bit one.
constexpr Multiply kMultiplies[] = {
    {widened("vfmadd231ps", Lane::f32), Feature::avx2, {}, {}, kFma},
    {widened("vfmadd231ps", Lane::integers_as_f32), Feature::avx2, {}, {}, kFma},
    {widened("vpmulld", Lane::s32, false),
     Feature::avx2,
     {},
     {},
     on_vectors<&CodeGenerator::vpmulld>},
    {widened("vpdpwssd", Lane::s16_pairs),
     Feature::avx512_vnni,
     {},
     {},
     on_vectors<&CodeGenerator::vpdpwssd, Xbyak::EvexEncoding>},
    {widened("vpdpwssd", Lane::s16_pairs),
     Feature::avx_vnni,
     {},
     {},
     on_vectors<&CodeGenerator::vpdpwssd, Xbyak::VexEncoding>},
    {widened("vpmaddwd", Lane::s16_pairs, false),
     Feature::avx2,
     {},
     {},
     on_vectors<&CodeGenerator::vpmaddwd>},
    {dot("vpdpbusd", Lane::byte_quads), Feature::avx512_vnni, u8, s8, kWideBytes},
    {dot("vpdpbusd", Lane::byte_quads), Feature::avx512_vnni, s8, u8, exchanged<kWideBytes>},
    {dot("vpdpbusd", Lane::byte_quads), Feature::avx_vnni, u8, s8, kShortBytes},
    {dot("vpdpbusd", Lane::byte_quads), Feature::avx_vnni, s8, u8, exchanged<kShortBytes>},
    {dot("vpdpbssd", Lane::byte_quads), Feature::avx_vnni_int8, s8, s8,
     [](Assembler& code, const Xmm& sum, const Xmm& a, const Xbyak::Operand& b) {
       code.vpdpbssd(sum, a, b);
     }},
    {dot("vpdpbuud", Lane::byte_quads), Feature::avx_vnni_int8, u8, u8,
     [](Assembler& code, const Xmm& sum, const Xmm& a, const Xbyak::Operand& b) {
       code.vpdpbuud(sum, a, b);
     }},
    {dot("vdpbf16ps", Lane::float_pairs), Feature::avx512_bf16, bf16, bf16,
     on_vectors<&CodeGenerator::vdpbf16ps>},
    {amx("tdpbusd", Lane::byte_quads), Feature::amx, u8, s8, on_tiles<&CodeGenerator::tdpbusd>},
    {amx("tdpbsud", Lane::byte_quads), Feature::amx, s8, u8, on_tiles<&CodeGenerator::tdpbsud>},
    {amx("tdpbssd", Lane::byte_quads), Feature::amx, s8, s8, on_tiles<&CodeGenerator::tdpbssd>},
    {amx("tdpbuud", Lane::byte_quads), Feature::amx, u8, u8, on_tiles<&CodeGenerator::tdpbuud>},
    {amx("tdpbf16ps", Lane::float_pairs), Feature::amx, bf16, bf16,
     on_tiles<&CodeGenerator::tdpbf16ps>},
    {amx("tdpfp16ps", Lane::float_pairs), Feature::amx_fp16, f16, f16,
     on_tiles<&CodeGenerator::tdpfp16ps>},
#if ASSAY_ENCODES_AVX10_2
    {dot("vpdpbssd", Lane::byte_quads), Feature::avx10_2, s8, s8,
     on_vectors<&CodeGenerator::vpdpbssd, Xbyak::AVX10v2Encoding>},
    {dot("vpdpbuud", Lane::byte_quads), Feature::avx10_2, u8, u8,
     on_vectors<&CodeGenerator::vpdpbuud, Xbyak::AVX10v2Encoding>},
    {dot("vdpphps", Lane::float_pairs), Feature::avx10_2, f16, f16,
     on_vectors<&CodeGenerator::vdpphps>},
    {amx("tdphf8ps", Lane::f8_quads), Feature::amx_fp8, f8_e4m3, f8_e4m3,
     on_tiles<&CodeGenerator::tdphf8ps>},
    {amx("tdphbf8ps", Lane::f8_quads), Feature::amx_fp8, f8_e4m3, f8_e5m2,
     on_tiles<&CodeGenerator::tdphbf8ps>},
    {amx("tdpbhf8ps", Lane::f8_quads), Feature::amx_fp8, f8_e5m2, f8_e4m3,
     on_tiles<&CodeGenerator::tdpbhf8ps>},
    {amx("tdpbf8ps", Lane::f8_quads), Feature::amx_fp8, f8_e5m2, f8_e5m2,
     on_tiles<&CodeGenerator::tdpbf8ps>},
#endif
};

}  // namespace

const Recipe* find_recipe(Isa isa, Tier tier, Lane lane, DataType a, DataType b) {
  for (const Multiply& multiply : kMultiplies) {
    if (multiply.tier == tier && multiply.lane == lane && has(isa, multiply.needs) &&
        multiply.a.value_or(a) == a && multiply.b.value_or(b) == b)
      return &multiply;
  }
  return nullptr;
}

const Variant* find_variant(Isa isa, const Recipe& recipe, Pattern pattern) {
  const bool pays =
      isa == Isa::avx2 && recipe.lane == Lane::s16_pairs && pattern == Pattern::shared;
  return pays && runs_compiled_vectors() ? &kCrossTerms : nullptr;
}

const Multiply* byte_dot_product(Isa isa) {
  const Recipe* const recipe = find_recipe(isa, Tier::dot_products, Lane::byte_quads, u8, s8);
  return recipe != nullptr ? &multiply_of(*recipe) : nullptr;
}

std::string_view nibble_instruction(Isa isa, bool bytes) {
  if (!bytes) return "vfmadd231ps";
  const Multiply* const dot = byte_dot_product(isa);
  return dot != nullptr ? dot->name : "vpmaddubsw";
}

std::string_view variant_choice() { return "cross"; }

bool runs_compiled_vectors() { return runs_natively(Isa::avx2); }

int accumulators(Isa isa) { return vector_registers(isa) - kScratchRegisters; }

// Each row of a vector kernel also takes a pointer register.
bool fits_registers(Isa isa, const Recipe& recipe, Pattern pattern, Index rows, Index across) {
  if (recipe.tier == Tier::matrices) return across <= 2;
  const Index operands = pattern == Pattern::by_group ? 0 : std::min(rows, across) + 1;
  return rows <= kMaxTileRows && rows * across <= accumulators(isa) &&
         rows * across + operands + (recipe.accumulates ? 0 : 1) <= vector_registers(isa);
}

double step_cycles(const Recipe& recipe, double rows, double across) {
  constexpr double kMultiplyLatency = 4, kAmxLatency = 52;
  if (recipe.tier == Tier::matrices)
    return std::max(std::max<double>(rows, kAmxSide) * across, kAmxLatency);
  return std::max(
      {rows * across / 2, (rows + across) / 2, recipe.accumulates ? kMultiplyLatency : 1});
}

bool broadcasts_as_f32(Isa isa, DataType type) {
  return type == f32 || (type == f16 && has(isa, Feature::avx512_fp16)) ||
         ((type == f16 || type == bf16) && has(isa, Feature::avx_ne_convert));
}

}  // namespace assay::optimized
