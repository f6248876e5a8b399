// What each ISA's kernels are made of, read back from their bytes.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <ostream>
#include <set>

#include "harness/emulation/x86/disassembler.h"
#include "optimized/cpu/planner.h"
#include "problems/ops/testing.h"

namespace assay {
namespace {

using optimized::make_plan;
using Listing = std::vector<x86::ListedInstruction>;

class Recorder : public optimized::CodeHost {
 public:
  std::unique_ptr<optimized::InterpretedKernel> adopt(
      const optimized::GeneratedCode& code) override {
    listings.push_back(x86::disassemble(code.instructions));
    names.push_back(code.name);
    return nullptr;
  }

  std::vector<Listing> listings;
  std::vector<std::string> names;
};

Index count(const Listing& listing, std::string_view mnemonic) {
  return std::count_if(listing.begin(), listing.end(),
                       [&](const auto& one) { return one.mnemonic == mnemonic; });
}

// Of the loops that hold no other, the one with the most of this instruction.
Listing main_loop(const std::vector<Listing>& kernels, std::string_view mnemonic) {
  Listing best;
  for (const Listing& kernel : kernels) {
    for (auto jump = kernel.begin(); jump != kernel.end(); ++jump) {
      if (!jump->target || *jump->target > jump->address) continue;
      const Listing body(std::find_if(kernel.begin(), jump,
                                      [&](const auto& one) { return one.address == jump->target; }),
                         jump);
      const bool innermost = std::none_of(body.begin(), body.end(),
                                          [](const auto& one) { return one.target.has_value(); });
      if (innermost && count(body, mnemonic) > count(best, mnemonic)) best = body;
    }
  }
  return best;
}

struct Promise {
  const char *isa, *keys, *instruction, *registers;
  const char* widens_a = nullptr;  // In the main loop too, once A is read in place.
};

std::ostream& operator<<(std::ostream& out, const Promise& promise) {
  return out << promise.isa << " " << promise.keys;
}

// With the default schedule of a layer that is large enough for any of them to pay.
constexpr Promise kPromises[] = {
    {"avx2", "dtype: f32", "vfmadd231ps", "ymm"},
    {"avx2_vnni", "dtype: u8:s8:u8", "vpdpbusd", "ymm"},
    {"avx2_vnni", "dtype: s8:s8:s32", "vpdpbusd", "ymm"},
    {"avx2_vnni_2", "dtype: s8:s8:s32", "vpdpbssd", "ymm"},
    {"avx2_vnni_2", "dtype: u8:u8:s32", "vpdpbuud", "ymm"},
    {"avx2_vnni_2", "dtype: bf16", "vfmadd231ps", "ymm", "vbcstnebf162ps"},
    {"avx2_vnni_2", "dtype: f16", "vfmadd231ps", "ymm", "vbcstnesh2ps"},
    {"avx512_core", "dtype: f32", "vfmadd231ps", "zmm"},
    {"avx512_core_vnni", "dtype: u8:s8:u8, zero_points: {src: tensor}", "vpdpbusd", "zmm"},
    {"avx512_core_bf16", "dtype: bf16", "vdpbf16ps", "zmm"},
    {"avx512_core_bf16", "dtype: f32, compute: bf16", "vdpbf16ps", "zmm"},
    {"avx512_core_fp16", "dtype: f16", "vfmadd231ps", "zmm", "vcvtph2psx"},
    {"avx512_core_amx", "dtype: u8:s8:u8, zero_points: {src: tensor}", "tdpbusd", "tmm"},
    {"avx512_core_amx", "dtype: s8:s8:s32", "tdpbssd", "tmm"},
    {"avx512_core_amx", "dtype: bf16", "tdpbf16ps", "tmm"},
    {"avx512_core_amx", "dtype: f32, compute: bf16", "tdpbf16ps", "tmm"},
    {"avx512_core_amx_fp16", "dtype: f16", "tdpfp16ps", "tmm"},
    {"avx10_2", "dtype: f16", "vdpphps", "zmm"},
    {"avx10_2", "dtype: s8:s8:s32", "vpdpbssd", "zmm"},
    {"avx10_2_amx_2", "dtype: f8_e4m3", "tdphf8ps", "tmm"},
    {"avx10_2_amx_2", "dtype: f8_e5m2:f8_e4m3:f32", "tdpbhf8ps", "tmm"}};

Problem layer(const std::string& keys) {
  return problem_from("{op: conv, batch: 4, ic: 512, input: 28x28, kernel: 1, " + keys +
                      (keys.find("oc:") == std::string::npos ? ", oc: 384}" : "}"));
}

class MainLoop : public testing::TestWithParam<Promise> {};

INSTANTIATE_TEST_SUITE_P(Each, MainLoop, testing::ValuesIn(kPromises));

TEST_P(MainLoop, UsesItsInstructionAndKeepsItsSumsInRegisters) {
  const Promise& promise = GetParam();
  const auto isa = optimized::parse_isa(promise.isa);
  if (!isa && std::string_view(promise.isa).starts_with("avx10"))
    GTEST_SKIP() << promise.isa << " is not checked: this build's Xbyak cannot encode it";
  if (!x86::decodes(isa.value())) GTEST_SKIP() << "needs an LLVM that decodes " << promise.isa;
  Recorder recorder;
  const optimized::Machine machine{.isa = isa.value(), .host = &recorder};
  optimized::Schedule schedule = candidate_schedules(layer(promise.keys), machine)[0];
  for (auto& [key, value] : schedule.choices) {
    if (key == "stage_a" && promise.widens_a != nullptr) value = 0;
  }
  const auto plan = make_plan(layer(promise.keys), machine, schedule);
  EXPECT_EQ(plan->info().instruction, promise.instruction);

  const Listing loop = main_loop(recorder.listings, promise.instruction);
  std::set<std::string> sums;
  for (const auto& one : loop) {
    if (one.mnemonic == promise.instruction) sums.insert(one.operands[0]);
  }
  EXPECT_GE(sums.size(), promise.registers[0] == 't' ? 4 : promise.registers[0] == 'y' ? 8 : 16);
  for (const std::string& sum : sums) EXPECT_TRUE(sum.starts_with(promise.registers)) << sum;
  EXPECT_TRUE(promise.widens_a == nullptr || count(loop, promise.widens_a) > 0)
      << plan->info().schedule;

  // Nothing is stored, and nothing but a multiply touches a sum.
  for (const auto& one : loop) {
    if (one.mnemonic == promise.instruction || one.mnemonic.starts_with("prefetch")) continue;
    EXPECT_EQ(one.operands.at(0).find('['), std::string::npos) << to_string(one);
    for (const std::string& operand : one.operands)
      EXPECT_FALSE(sums.contains(operand)) << to_string(one);
  }
}

TEST(EmittedCode, WideTailsAreMasked) {
  if (!x86::decodes(optimized::Isa::avx512_core)) GTEST_SKIP() << "needs LLVM";
  Recorder recorder;
  make_plan(layer("oc: 21"), {.isa = optimized::Isa::avx512_core, .host = &recorder});
  Index masked_stores = 0;
  for (const Listing& listing : recorder.listings) {
    EXPECT_EQ(count(listing, "vpextrd"), 0);
    for (const auto& one : listing)
      masked_stores +=
          one.mnemonic == "vmovups" && one.operands[0].find("] {k") != std::string::npos;
  }
  EXPECT_GT(masked_stores, 0);
}

TEST(EmittedCode, OnlyPlansWithBf16InstructionsDeclareAFlush) {
  const auto flushes = [](optimized::Isa isa, const std::string& keys) {
    return make_plan(layer(keys), {.isa = isa})->info().flushes_subnormals;
  };
  EXPECT_TRUE(flushes(optimized::Isa::avx512_core_amx, "dtype: bf16"));
  EXPECT_FALSE(flushes(optimized::Isa::avx512_core_amx, "dtype: f32"));
  EXPECT_FALSE(flushes(optimized::Isa::avx512_core, "dtype: bf16"));
}

TEST(EmittedCode, ThePerfMapNamesEveryKernel) {
  if (!x86::decodes(optimized::Isa::avx512_core)) GTEST_SKIP() << "needs LLVM";
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  std::filesystem::remove(path);
  make_plan(layer("dtype: f32"), {.isa = optimized::Isa::avx2});
  EXPECT_FALSE(std::filesystem::exists(path));

  setenv("ASSAY_PERF_MAP", "1", 1);
  Recorder recorder;
  make_plan(layer("dtype: f32"), {.isa = optimized::Isa::avx2, .host = &recorder});
  unsetenv("ASSAY_PERF_MAP");
  std::ifstream map(path);
  std::vector<std::string> names;
  std::size_t start = 0, size = 0;
  for (std::string name; map >> std::hex >> start >> size >> name; names.push_back(name)) {
    const x86::ListedInstruction& last = recorder.listings.at(names.size()).back();
    EXPECT_EQ(size, last.address + last.size);
  }
  EXPECT_EQ(names, recorder.names);
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace assay
