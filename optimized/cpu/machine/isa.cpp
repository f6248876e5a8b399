#include "optimized/cpu/machine/isa.h"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#else
#include <sys/auxv.h>
#endif

#include <array>
#include <cstdint>
#include <utility>

namespace assay::optimized {
namespace {

using enum Feature;
using Features = std::uint32_t;

template <class... More>
constexpr Features with(Features base, More... more) {
  return (base | ... | (Features{1} << static_cast<int>(more)));
}

constexpr Features kAvx2 = with(0, avx2), kCore = with(kAvx2, avx512);
constexpr Features kBf16 = with(kCore, avx512_vnni, avx512_bf16);
constexpr Features kFp16 = with(kBf16, avx512_fp16);
constexpr Features kAvx10 = with(kFp16, avx10_2);

constexpr std::pair<std::string_view, Features> kIsas[] = {
    {"portable", 0},
    {"avx2", kAvx2},
    {"avx2_vnni", with(kAvx2, avx_vnni)},
    {"avx2_vnni_2", with(kAvx2, avx_vnni, avx_vnni_int8, avx_ne_convert)},
    {"avx512_core", kCore},
    {"avx512_core_vnni", with(kCore, avx512_vnni)},
    {"avx512_core_bf16", kBf16},
    {"avx512_core_fp16", kFp16},
    {"avx512_core_amx", with(kFp16, amx)},
    {"avx512_core_amx_fp16", with(kFp16, amx, amx_fp16)},
    {"avx10_2", kAvx10},
    {"avx10_2_amx_2", with(kAvx10, amx, amx_fp16, amx_fp8)},
    {"neon", with(0, neon)}};

// `portable`, and then these.
template <Isa kFirst, Isa kLast>
constexpr auto family() {
  std::array<Isa, 2 + static_cast<int>(kLast) - static_cast<int>(kFirst)> all{Isa::portable};
  for (std::size_t i = 1; i < all.size(); ++i)
    all[i] = static_cast<Isa>(static_cast<std::size_t>(kFirst) + i - 1);
  return all;
}

constexpr auto kX86 = family<Isa::avx2, Isa::avx10_2_amx_2>();
constexpr auto kArm = family<Isa::neon, Isa::neon>();

#ifdef __x86_64__

constexpr std::span<const Isa> kOwn = kX86, kForeign = kArm;
constexpr std::size_t kNotBuilt = ASSAY_ENCODES_AVX10_2 ? 0 : 2;

struct Leaf {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

// Zeros where the CPU has no such leaf.
Leaf cpuid(unsigned number, unsigned subleaf = 0) {
  Leaf leaf;
  __get_cpuid_count(number, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
  return leaf;
}

template <class... Bits>
bool all_set(unsigned word, Bits... bits) {
  return ((word >> bits & 1) && ...);
}

Features detect() {
  const Leaf basic = cpuid(1), extended = cpuid(7), more = cpuid(7, 1);
  unsigned saved = 0, high = 0;  // Which registers the system saves, if it saves any.
  if (all_set(basic.ecx, 27)) asm volatile("xgetbv" : "=a"(saved), "=d"(high) : "c"(0));
  const std::pair<Feature, bool> found[] = {
      {avx2, all_set(saved, 1, 2) && all_set(basic.ecx, 12, 28, 29) && all_set(extended.ebx, 5)},
      {avx_vnni, all_set(more.eax, 4)},
      {avx_vnni_int8, all_set(more.edx, 4)},
      {avx_ne_convert, all_set(more.edx, 5)},
      {avx512, all_set(saved, 5, 6, 7) && all_set(extended.ebx, 16, 17, 30, 31)},
      {avx512_vnni, all_set(extended.ecx, 11)},
      {avx512_bf16, all_set(more.eax, 5)},
      {avx512_fp16, all_set(extended.edx, 23)},
      {avx10_2, all_set(more.edx, 19) && (cpuid(0x24).ebx & 0xff) >= 2},
      {amx, all_set(saved, 17, 18) && all_set(extended.edx, 22, 24, 25)},
      {amx_fp16, all_set(more.eax, 21)},
      {amx_fp8, cpuid(0x1e).eax >= 1 && all_set(cpuid(0x1e, 1).eax, 4)},
      {clflushopt, all_set(extended.ebx, 23)},
      {intel, cpuid(0).ebx == signature_INTEL_ebx}};
  Features features = 0;
  for (const auto& [feature, present] : found) {
    if (present) features = with(features, feature);
  }
  return features;
}

// Without this, Linux ends a process at its first use of a tile.
bool may_use_tiles() {
  constexpr int kRequestPermission = 0x1023, kTileData = 18;
  static const bool granted = syscall(SYS_arch_prctl, kRequestPermission, kTileData) == 0;
  return granted;
}

#else

constexpr std::span<const Isa> kOwn = kArm, kForeign = kX86;
constexpr std::size_t kNotBuilt = 0;

Features detect() {
  return (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0 ? with(0, neon, neon_dot_products)
                                                    : with(0, neon);
}

bool may_use_tiles() { return false; }

#endif

Features present() {
  static const Features features = detect();
  return features;
}

Features features_of(Isa isa) { return kIsas[static_cast<int>(isa)].second; }

bool is_usable(Isa isa, bool (*has_isa)(Isa), bool (*is_permitted)()) {
  return has_isa(isa) && (!has(isa, amx) || is_permitted());
}

}  // namespace

std::string_view name(Isa isa) { return kIsas[static_cast<int>(isa)].first; }

bool has(Isa isa, Feature feature) { return (features_of(isa) & with(0, feature)) != 0; }

std::span<const Isa> known_isas() { return kOwn; }
std::span<const Isa> foreign_isas() { return kForeign.subspan(1); }
std::span<const Isa> all_isas() { return kOwn.first(kOwn.size() - kNotBuilt); }

std::optional<Isa> parse_isa(std::string_view text) {
  for (const Isa isa : all_isas()) {
    if (name(isa) == text) return isa;
  }
  return std::nullopt;
}

bool cpu_has(Feature feature) { return (present() & with(0, feature)) != 0; }
bool cpu_has(Isa isa) { return (features_of(isa) & ~present()) == 0; }

bool runs_natively(Isa isa) { return is_usable(isa, cpu_has, may_use_tiles); }

std::vector<Isa> usable_isas() { return usable_isas(cpu_has, may_use_tiles); }

std::vector<Isa> usable_isas(bool (*has_isa)(Isa), bool (*may_use_tiles)()) {
  std::vector<Isa> usable;
  for (const Isa isa : known_isas()) {
    if (is_usable(isa, has_isa, may_use_tiles)) usable.push_back(isa);
  }
  return usable;
}

}  // namespace assay::optimized
