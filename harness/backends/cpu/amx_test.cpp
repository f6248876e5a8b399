// No AMX kernel can be timed here, so what makes one fast is held by counts from the interpreter.
#include <gtest/gtest.h>

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

#include "harness/emulation/x86/disassembler.h"
#include "harness/emulation/x86/instruction.h"
#include "harness/emulation/x86/interpreter.h"
#include "optimized/cpu/planner.h"
#include "problems/ops/signature.h"
#include "problems/ops/testing.h"

namespace assay {
namespace {

using optimized::Isa;

constexpr int kThreads = 2;
constexpr Index kLineBytes = 64;

struct Counts {
  Index palette_loads = 0, releases = 0, products = 0;
  Index stores = 0;             // Of vectors, to the output.
  Index overlapped_stores = 0;  // Those while products were under way, whose sums are not stored.
  std::set<Index> prefetched_lines;  // Of the packed weights.
  Index weight_lines = 0;
};

// Runs the default plan on zeros.
Counts count_run(const Problem& problem) {
  struct alignas(kLineBytes) Line {
    std::array<std::byte, kLineBytes> bytes;
  };
  const auto zeros = [](Index bytes) { return std::vector<Line>(ceil_div(bytes, kLineBytes)); };
  const auto line_in = [](const std::vector<Line>& lines, std::uint64_t address) -> Index {
    const std::uint64_t line = (address - std::bit_cast<std::uint64_t>(lines.data())) / kLineBytes;
    return line < lines.size() ? static_cast<Index>(line) : -1;
  };
  std::vector<std::vector<Line>> tensors;
  std::vector<void*> addresses;
  for (const TensorSpec& spec : signature(problem))
    addresses.push_back(tensors.emplace_back(zeros(spec.bytes())).data());

  Counts counts;
  std::mutex mutex;
  std::vector<Line> packed;
  x86::Interpreter interpreter([&](const x86::Cpu& cpu, const x86::Instruction& instruction) {
    static thread_local bool multiplying = false;
    const char* const name = instruction.definition->mnemonics.data();
    const bool stores = name[0] == 'v' && instruction.operands[0].kind == x86::Kind::memory;
    if (name[0] != 't' && name[0] != 'l' && name[0] != 'n' && !stores) return;
    const std::string_view names = instruction.definition->mnemonics;
    const std::lock_guard lock(mutex);
    counts.palette_loads += names == "ldtilecfg" ? 1 : 0;
    counts.releases += names == "tilerelease" ? 1 : 0;
    counts.products += names.starts_with("tdp") ? 1 : 0;
    multiplying = names.starts_with("tdp") || (multiplying && names != "tilestored");
    if (stores && line_in(tensors[kResult], address_of(cpu, instruction)) >= 0) {
      ++counts.stores;
      counts.overlapped_stores += multiplying ? 1 : 0;
    }
    if (names.find("prefetch") == std::string_view::npos) return;
    if (const Index line = line_in(packed, address_of(cpu, instruction)); line >= 0)
      counts.prefetched_lines.insert(line);
  });
  optimized::Machine machine{.isa = Isa::avx512_core_amx, .threads = kThreads};
  machine.l1_bytes = 48 << 10, machine.l2_bytes = 2 << 20;  // Sapphire Rapids.
  machine.host = &interpreter;
  const auto plan = make_plan(problem, machine);
  packed = zeros(plan->info().packed_bytes);
  std::vector<Line> workspace = zeros(plan->info().workspace_bytes);
  plan->run({addresses.data(), packed.data()->bytes.data(), workspace.data()->bytes.data()});
  counts.weight_lines = std::ssize(packed);
  return counts;
}

double ratio(Index part, Index whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

class Amx : public testing::Test {
  void SetUp() override {
    if (!x86::decodes(Isa::avx512_core_amx)) GTEST_SKIP() << "needs LLVM";
  }
};

// ResNet-50's seven 3x3 layers.
class Resnet : public Amx, public testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(
    Amx, Resnet,
    testing::Values("ic: 64, oc: 64, input: 56x56", "ic: 128, oc: 128, input: 56x56, stride: 2",
                    "ic: 128, oc: 128, input: 28x28", "ic: 256, oc: 256, input: 28x28, stride: 2",
                    "ic: 256, oc: 256, input: 14x14", "ic: 512, oc: 512, input: 14x14, stride: 2",
                    "ic: 512, oc: 512, input: 7x7"));

TEST_P(Resnet, TilesAreFullAndEachThreadLoadsOnePalette) {
  const char* const chosen = std::getenv("ASSAY_AMX_DTYPE");
  const Problem problem =
      problem_from(std::string("{op: conv, batch: 4, kernel: 3, pad: 1, ") + GetParam() +
                   ", dtype: " + (chosen != nullptr ? chosen : "u8:s8:u8") + "}");
  const Counts counts = count_run(problem);
  const Index capacity = counts.products * 16 * 16 * kLineBytes / size_of(problem.types.src);
  const double fill = work(problem).multiply_adds / static_cast<double>(capacity);
  const double overlapped = ratio(counts.overlapped_stores, counts.stores);
  std::printf("%.1f%% full, %.0f%% of the stores overlapped\n", 100 * fill, 100 * overlapped);
  EXPECT_GE(fill, 0.85);
  EXPECT_LE(fill, 1);  // Or some products were not counted.
  EXPECT_GE(overlapped, 0.5);
  EXPECT_GE(counts.palette_loads, 1);
  EXPECT_LE(counts.palette_loads, kThreads);
  EXPECT_EQ(counts.releases, counts.palette_loads);
}

TEST_F(Amx, ThePhasesOfAStridedPassShareAPalette) {
  const Counts counts = count_run(problem_from(
      "{op: deconv, ic: 64, oc: 64, input: 9x9, kernel: 3, stride: 2, pad: 1, dtype: bf16}"));
  EXPECT_GT(counts.products, 0);
  EXPECT_LE(counts.palette_loads, kThreads);
  EXPECT_EQ(counts.releases, counts.palette_loads);
}

TEST_F(Amx, WeightsBeyondTheCachesArePrefetched) {
  const Counts counts =
      count_run(problem_from("{op: ip, batch: 32, ic: 1024, oc: 4096, dtype: u8:s8:s32}"));
  EXPECT_GT(counts.products, 0);
  const double prefetched = ratio(std::ssize(counts.prefetched_lines), counts.weight_lines);
  std::printf("%.1f%% prefetched\n", 100 * prefetched);
  EXPECT_GE(prefetched, 0.9);
}

TEST(AmxPermission, WithoutPermissionTheBestNativeIsaIsAvx512) {
  const auto sapphire_rapids = [](Isa isa) {
    return isa != Isa::avx2_vnni_2 && isa <= Isa::avx512_core_amx;
  };
  EXPECT_EQ(optimized::usable_isas(sapphire_rapids, [] { return true; }).back(),
            Isa::avx512_core_amx);
  EXPECT_EQ(optimized::usable_isas(sapphire_rapids, [] { return false; }).back(),
            Isa::avx512_core_fp16);
}

}  // namespace
}  // namespace assay
