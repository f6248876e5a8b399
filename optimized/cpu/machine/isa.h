// The instruction sets that kernels are generated for, each a set of features. The generator asks
// for features, never for a set by name.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace assay::optimized {

enum class Isa {
  portable,
  avx2,
  avx2_vnni,
  avx2_vnni_2,
  avx512_core,
  avx512_core_vnni,
  avx512_core_bf16,
  avx512_core_fp16,
  avx512_core_amx,
  avx512_core_amx_fp16,
  avx10_2,
  avx10_2_amx_2,
  neon
};

enum class Feature {
  avx2,  // With FMA and F16C.
  avx_vnni,
  avx_vnni_int8,
  avx_ne_convert,
  avx512,  // F, BW, DQ and VL.
  avx512_vnni,
  avx512_bf16,
  avx512_fp16,
  avx10_2,
  amx,  // Tiles, with the int8 and bf16 products.
  amx_fp16,
  amx_fp8,
  clflushopt,  // In no set: the harness empties caches with it.
  intel,       // In no set: the maker, whose cores read memory in their own way.
  neon,
  neon_dot_products  // In no set: `neon` uses sdot and udot where the CPU has them.
};

std::string_view name(Isa isa);
bool has(Isa isa, Feature feature);

// Every one of this kind of processor, x86-64 or AArch64, whether or not this build has kernels for
// it; and those of the other kind.
std::span<const Isa> known_isas();
std::span<const Isa> foreign_isas();

// Those of this build, from the oldest. The two of AVX10.2 need Xbyak 7.
std::span<const Isa> all_isas();
std::optional<Isa> parse_isa(std::string_view text);  // Among those.

// By the processor's own word, and the operating system's support.
bool cpu_has(Feature feature);
bool cpu_has(Isa isa);

// The same, but for AMX it also asks for this process's permission.
bool runs_natively(Isa isa);

// The known ones that run natively, from the oldest. Tests give another processor's answers.
std::vector<Isa> usable_isas();
std::vector<Isa> usable_isas(bool (*has_isa)(Isa), bool (*may_use_tiles)());

// Of 32 bits, in a vector. On `neon`, a vector is a pair of registers.
inline int lanes_of(Isa isa) { return has(isa, Feature::avx512) ? 16 : 8; }
inline int vector_registers(Isa isa) { return has(isa, Feature::avx512) ? 32 : 16; }

}  // namespace assay::optimized
