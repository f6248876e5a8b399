// Every schedule that the optimized library proposes, and many that it would not, against the
// reference and under every guard.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "harness/checking/check.h"
#include "harness/generating/generators.h"
#include "optimized/cpu/planner.h"
#include "problems/ops/signature.h"
#include "problems/ops/testing.h"
#include "testing.h"

namespace assay {
namespace {

using optimized::Isa;
using optimized::runnable;
using optimized::Schedule;
using optimized::vector_isas;

const Isa kBase = optimized::all_isas()[1];  // `avx2` or `neon`.

const AssayBackend& started(Isa isa) {
  const std::string isa_name(name(isa));
  const AssaySettings settings{sizeof settings, isa_name.c_str(), ""};
  AssayStartInfo info{sizeof info};
  AssayText message;
  EXPECT_EQ(assay_backend()->start(&settings, &info, &message), ASSAY_OK);
  return *assay_backend();
}

// "" for a pass, or else all that it takes to replay the failure.
std::string failure(Isa isa, const Problem& problem, const PlanOptions& plan,
                    const Expectation& expected = {}) {
  const Verdict verdict = check(started(isa), problem, {.plan = plan}, expected);
  if (verdict.outcome == Outcome::pass) return "";
  return to_string(problem) + " at " + std::string(name(isa)) + " on " +
         std::to_string(plan.threads) + " threads as '" + plan.schedule + "': " + verdict.message;
}

std::vector<Schedule> candidates(Isa isa, const Problem& problem, int threads) {
  return optimized::candidate_schedules(problem, {.isa = isa, .threads = threads});
}

// "" only where there is a candidate, and each one passes.
std::string first_failing_candidate(Isa isa, const Problem& problem, int threads,
                                    std::string_view algorithm = "") {
  const Expectation expected = expect(problem, {});
  int checked = 0;
  for (const Schedule& schedule : candidates(isa, problem, threads)) {
    if (!schedule.algorithm.starts_with(algorithm)) continue;
    ++checked;
    std::string text = failure(isa, problem, {threads, to_string(schedule)}, expected);
    if (!text.empty()) return text;
  }
  return checked > 0 ? "" : to_string(problem) + " has no candidate to check";
}

rc::Gen<Problem> problems_below(double multiply_adds) {
  return rc::gen::suchThat(problems(), [=](const Problem& problem) {
    return work(problem).multiply_adds < multiply_adds && work(problem).bytes < multiply_adds;
  });
}

RC_GTEST_PROP(Cpu, ThePortableInterpreterIsRight, ()) {
  RC_ASSERT(failure(Isa::portable, *problems_below(1e5), {2}) == "");
}

RC_GTEST_PROP(Cpu, EveryCandidateOfEveryAlgorithmIsRight, ()) {
  RC_ASSERT(first_failing_candidate(kBase, *problems_below(2e4), *rc::gen::element(1, 2, 3)) == "");
}

RC_GTEST_PROP(Cpu, EveryCandidateIsRightOnEveryIsa, ()) {
  RC_ASSERT(first_failing_candidate(*rc::gen::elementOf(vector_isas()), *problems_below(2e3), 2) ==
            "");
}

Schedule with_any_blocking(Schedule schedule) {
  for (auto& [key, value] : schedule.choices) {
    if (key == "rows" || key == "columns" || key == "depth" || key == "taps" || key == "splits") {
      value = *rc::gen::element<Index>(1, 2, 3, 7, 20, 50);
    } else if (key == "hold_b" || key == "stage_a" || key == "pack_b" || key == "narrow_b") {
      value = *rc::gen::element<Index>(0, 1);
    }
  }
  return schedule;
}

// A tuning database may hold any blocking, so each must run.
RC_GTEST_PROP(Cpu, AnyBlockingIsRight, ()) {
  const Problem problem = *problems_below(5e5);
  const Schedule schedule = with_any_blocking(*rc::gen::elementOf(candidates(kBase, problem, 2)));
  RC_ASSERT(failure(kBase, problem, {2, to_string(schedule)}) == "");
}

std::vector<Schedule> direct_candidates(Isa isa, const Problem& problem, Index recipe) {
  std::vector<Schedule> some = candidates(isa, problem, 2);
  std::erase_if(some, [&](const Schedule& schedule) {
    return schedule.algorithm != "direct" || schedule.choice("recipe", 0, 2) != recipe;
  });
  return some;
}

std::vector<Isa> dot_product_isas() {
  if (cpu_has(optimized::Feature::neon_dot_products)) return {Isa::neon};
  return runnable({Isa::avx2_vnni, Isa::avx512_core_vnni, Isa::avx512_core_amx});
}

// The model seldom picks these for a small problem, so they are forced. A problem that has none of
// them is discarded, and too many of those fail the test.
RC_GTEST_PROP(Cpu, DotProductsAndTilesAreRightUnderAnyBlocking, ()) {
  if (dot_product_isas().empty()) RC_SUCCEED("no ISA here has them");
  const Problem problem = *rc::gen::suchThat(problems_below(1e5), [](const Problem& drawn) {
    return drawn.types.src != DataType::f32 || drawn.compute.has_value();
  });
  int checked = 0;
  for (const Isa isa : runnable({Isa::avx2_vnni, Isa::avx512_core_bf16, vector_isas().back()})) {
    for (const Index recipe : {1, 2}) {
      const std::vector<Schedule> some = direct_candidates(isa, problem, recipe);
      if (some.empty()) continue;
      const Schedule schedule = with_any_blocking(*rc::gen::elementOf(some));
      RC_ASSERT(failure(isa, problem, {2, to_string(schedule)}) == "");
      ++checked;
    }
  }
  RC_PRE(checked > 0);
}

TEST(Cpu, ZeroPointsAreCompensatedAtBordersForEverySignedness) {
  if (dot_product_isas().empty()) GTEST_SKIP() << "no ISA here has dot products";
  for (const Isa isa : dot_product_isas()) {
    for (const std::string types : {"u8:s8", "s8:s8", "s8:u8", "u8:u8"}) {
      const Problem problem = problem_from(
          "{op: conv, ic: 70, oc: 35, input: 3x20, kernel: 2x3, pad: 2, zero_points: {src: tensor, "
          "wei: channel}, dtype: " +
          types + ":s32}");
      const std::string tile = isa == Isa::avx512_core_amx ? "2 tile_rows=32" : "1 tile_rows=5";
      EXPECT_EQ(failure(isa, problem,
                        {2, "direct recipe=" + tile +
                                " swap=0 tile_columns=16 rows=99 columns=32 depth=300 taps=64 "
                                "splits=1 hold_b=0 stage_a=0 pack_b=1 narrow_b=0 cross=0"}),
                "");
    }
  }
}

// Tiles of every height, across lines and images, in place and from copies with their padding.
TEST(Cpu, TilesAreRightWhereverTheirRowsEnd) {
  if (optimized::runnable({Isa::avx512_core_amx}).empty()) GTEST_SKIP() << "needs AMX's code";
  for (const char* line :
       {"{op: conv, batch: 3, ic: 5, oc: 37, input: 5x7, kernel: 3, pad: 1, dtype: u8:s8:u8, bias: "
        "true, zero_points: {src: tensor}}",
        "{op: conv, batch: 2, ic: 32, oc: 3, input: 7x12, kernel: 3, stride: 2x1, pad: 3, "
        "dilation: "
        "1x2, layout: nchw, dtype: bf16}",
        "{op: deconv, batch: 2, ic: 3, oc: 5, input: 5x6, kernel: 3, stride: 2, pad: 1, dtype: "
        "bf16}",
        "{op: conv, ic: 64, oc: 2, input: 4x21, kernel: 2, dtype: s8:s8:s32}",
        "{op: gemm, m: 69, n: 67, k: 128, dtype: u8:s8:s32}"}) {
    const Problem problem = problem_from(line);
    const Expectation expected = expect(problem, {});
    for (const char* blocks :
         {"tile_rows=32 rows=999 depth=999 hold_b=1", "tile_rows=32 rows=70 depth=64 hold_b=0",
          "tile_rows=21 rows=22 depth=999 hold_b=0", "tile_rows=7 rows=15 depth=999 hold_b=1"}) {
      const std::string schedule =
          std::string(
              "direct recipe=2 swap=0 tile_columns=32 columns=96 taps=64 splits=1 stage_a=0 "
              "pack_b=1 narrow_b=0 cross=0 ") +
          blocks;
      EXPECT_EQ(failure(Isa::avx512_core_amx, problem, {2, schedule}, expected), "");
    }
  }
}

TEST(Cpu, EveryWinogradCandidateIsRight) {
  if (!runs_natively(kBase)) GTEST_SKIP() << "needs AVX2";
  for (const char* rest :
       {"op: conv, batch: 2, ic: 17, oc: 35, input: 9x14, pad: 1, math: fast, bias: true, "
        "post_ops: [{add: full}]",
        "op: conv, dir: bwd_data, ic: 5, oc: 8, input: 7x6, pad_end: [4, 0], math: fast, dtype: "
        "bf16, layout: nchw",
        "op: deconv, batch: 3, groups: 2, ic: 18, oc: 6, input: 5x2, dtype: s8:u8:s32, "
        "zero_points: {src: tensor, wei: channel}",
        "op: qlinearconv, batch: 2, ic: 33, oc: 40, input: 11x8, pad_begin: [0, 3], bias: true",
        "op: conv, ic: 224, oc: 2, input: 6x6, dtype: u8:s8:s32",
        "op: conv, ic: 1830, oc: 2, input: 4x4, dtype: s8:s8:s32, zero_points: {src: -128, wei: "
        "127}"}) {
    const Problem problem = problem_from(std::string("{kernel: 3, ") + rest + "}");
    std::set<std::string> algorithms;
    for (const Schedule& schedule : candidates(kBase, problem, 3))
      algorithms.insert(schedule.algorithm);
    EXPECT_TRUE(algorithms.contains("winograd")) << rest;
    EXPECT_EQ(first_failing_candidate(kBase, problem, 3, "winograd"), "");
    if (runnable({Isa::avx512_core_vnni}).empty()) continue;
    const auto wide = candidates(Isa::avx512_core_vnni, problem, 3);
    const auto first = std::find_if(
        wide.begin(), wide.end(), [](const Schedule& one) { return one.algorithm == "winograd"; });
    ASSERT_NE(first, wide.end());
    EXPECT_EQ(failure(Isa::avx512_core_vnni, problem, {3, to_string(*first)}), "");
  }
}

TEST(Cpu, NeonTakesDotProductsWhereTheCpuHasThem) {
  if (kBase != Isa::neon) GTEST_SKIP() << "needs AArch64";
  const auto instruction = [](const std::string& types) {
    const Problem problem =
        problem_from("{op: conv, ic: 512, oc: 384, input: 28x28, kernel: 1, dtype: " + types + "}");
    return std::string(optimized::make_plan(problem, {.isa = Isa::neon})->info().instruction);
  };
  const bool has_them = cpu_has(optimized::Feature::neon_dot_products);
  EXPECT_EQ(instruction("f32"), "fmla");
  EXPECT_EQ(instruction("s8:s8:s32"), has_them ? "sdot" : "smlal");
  EXPECT_EQ(instruction("u8:s8:u8"), has_them ? "udot" : "smlal");
}

TEST(Cpu, HalvedIntegerMultipliesAreExact) {
  if (!runs_natively(Isa::avx2)) GTEST_SKIP() << "needs AVX2";
  for (const char* line :
       {"{op: conv, batch: 2, ic: 48, oc: 21, input: 7x9, kernel: 3x2, pad: 1, stride: 2, dtype: "
        "u8:s8:s32, zero_points: {src: tensor, wei: channel}}",
        "{op: gemm, batch: 2, m: 13, n: 37, k: 80, order: col, stride_c: 0, dtype: s8:u8:s32}"}) {
    for (const char* blocks :
         {"swap=0 rows=9 depth=32 hold_b=0", "swap=0 rows=99 depth=999 hold_b=1"}) {
      const std::string schedule =
          std::string(
              "direct recipe=0 tile_rows=4 tile_columns=16 columns=32 taps=64 "
              "splits=1 stage_a=0 pack_b=1 narrow_b=0 cross=1 ") +
          blocks;
      EXPECT_EQ(failure(Isa::avx2, problem_from(line), {2, schedule}), "");
    }
  }
}

TEST(Cpu, StrassenIsExactForOddRowsAndPartialPanels) {
  if (!runs_natively(Isa::avx2)) GTEST_SKIP() << "needs AVX2";
  for (const char* line : {"{op: ip, batch: 37, ic: 96, oc: 75, dtype: u8:s8:s32}",
                           "{op: ip, batch: 1, ic: 32, oc: 1, dtype: s8:s8:f32}",
                           "{op: gemm, batch: 2, m: 13, n: 40, k: 64, order: col, "
                           "constant_weights: true, dtype: s8:u8:s32, "
                           "zero_points: {src: tensor, wei: channel}}",
                           "{op: qlinearconv, batch: 2, groups: 2, ic: 64, oc: 34, input: 7x9, "
                           "kernel: 1, stride: 2, bias: true}"}) {
    EXPECT_EQ(first_failing_candidate(Isa::avx2, problem_from(line), 3, "strassen"), "");
    EXPECT_EQ(failure(Isa::avx2, problem_from(line), {2, "strassen rows=3 columns=1"}), "");
  }
}

// Larger than a drawn problem, so that blocks, patches and vectors all end in different places.
TEST(Cpu, DequantisedInputsAndGatheredOperandsAreRightAcrossBlocks) {
  for (const char* line :
       {"{op: gemm, m: 9, n: 75, k: 301, preset: awq}",
        "{op: gemm, m: 9, n: 35, k: 301, trans_b: true, ldb: 303, preset: q4_0}",
        "{op: gemm, m: 35, n: 70, k: 150, trans_a: true, preset: nvfp4, post_ops: [{add: {per: {m: "
        "3, n: 20}}}]}",
        "{op: gemm, m: 5, n: 20, k: 140, dtype: u8:s4:s32, zero_points: {src: {per: {m: 1, k: "
        "48}}, wei: {dtype: s8, per: {k: 5, n: 2}}}}",
        "{op: gemm, m: 41, n: 19, k: 40, trans_a: true, order: col, row_groups: [0, 30, 1, 0, 10], "
        "preset: mxfp4, bias: {per: {batch: 1, m: 4}}}",
        "{op: conv, groups: 20, ic: 20, oc: 20, input: 5x6, kernel: 3, pad: 1, dtype: u8:s8:s32, "
        "zero_points: {src: {dtype: s8, per: {ic: 1}}}}",
        "{op: deconv, ic: 3, oc: 18, input: 4x7, kernel: 3, stride: 2, pre_ops: {src: [{linear: "
        "[1, 0.5]}]}, post_ops: [{mul: {per: {spatial: 3}}}]}"}) {
    const Problem problem = problem_from(line);
    EXPECT_EQ(first_failing_candidate(kBase, problem, 2), "");
    for (const Isa isa : {Isa::portable, vector_isas().back()})
      EXPECT_EQ(failure(isa, problem, {2}), "");
  }
}

TEST(Cpu, QuantisedPanelsAreRightForEveryTypeAndTile) {
  for (const char* keys :
       {"preset: awq, k: 384", "preset: q4_0, k: 96, trans_b: true", "preset: nvfp4, k: 80",
        "preset: mxfp4_weights, k: 96, row_groups: [2, 0, 5]",
        "preset: deepseek_f8, k: 256, trans_b: true",
        "dtype: bf16:u8:f32, k: 32, zero_points: {wei: channel}",
        "dtype: f32:s4:f32, k: 48, ldb: 41"}) {
    const Problem problem =
        problem_from(std::string("{op: gemm, m: 7, n: 37, constant_weights: true, ") + keys + "}");
    for (const Isa isa : runnable({kBase, Isa::avx512_core})) {
      for (const char* tile : {"tile_rows=1 tile_columns=64 depth=999 splits=1",
                               "tile_rows=5 tile_columns=16 depth=32 splits=2"}) {
        const std::string schedule = std::string(
                                         "direct recipe=0 swap=0 rows=9 columns=32 taps=64 "
                                         "hold_b=0 stage_a=0 pack_b=1 narrow_b=1 cross=0 ") +
                                     tile;
        EXPECT_GT(make_plan(problem, {.isa = isa}, optimized::parse_schedule(schedule))
                      ->info()
                      .packed_bytes,
                  0);
        EXPECT_EQ(failure(isa, problem, {2, schedule}), "");
      }
    }
  }
}

TEST(Cpu, NibblesAreRightForEveryFormOfQuantisation) {
  if (kBase == Isa::neon) GTEST_SKIP() << "neon does not have this algorithm";
  for (const char* keys :
       {"m: 1, k: 256, preset: awq", "m: 7, k: 384, preset: awq, trans_a: true",
        "m: 2, k: 48, preset: nvfp4", "m: 1, k: 64, preset: mxfp4_weights",
        "m: 9, k: 96, preset: mxfp4, row_groups: [2, 0, 7]",
        "m: 2, k: 64, dtype: f32:s4:f32, zero_points: {wei: {dtype: s4, per: {k: 16, n: 1}}}",
        "m: 3, k: 512, dtype: bf16:s4:f32, scales: {wei: channel}", "m: 1, k: 96, preset: q4_0",
        "m: 7, k: 64, preset: q4_0, trans_a: true, order: col, bias: true",
        "m: 9, k: 64, preset: q4_0, row_groups: [2, 0, 7]",
        "batch: 2, m: 3, k: 64, preset: q4_0, trans_b: true",
        ("m: 5, k: 256, dtype: s8:u4:bf16, scales: {src: {per: {m: 1}}, "
         "wei: {per: {k: 128, n: 1}}}, zero_points: {wei: {dtype: u4, per: {k: 64, n: 1}}}"),
        ("m: 2, k: 128, dtype: s8:s4:f32, scales: {src: {dtype: e8m0, per: {k: 64}}}, "
         "zero_points: {wei: {dtype: s4, per: {n: 1}}}")}) {
    const Problem problem =
        problem_from(std::string("{op: gemm, n: 37, constant_weights: true, ") + keys + "}");
    for (const Isa isa :
         runnable({Isa::avx2, Isa::avx2_vnni, Isa::avx512_core, Isa::avx512_core_vnni})) {
      EXPECT_EQ(first_failing_candidate(isa, problem, 2, "nibbles"), "");
      EXPECT_EQ(failure(isa, problem, {3, "nibbles rows=3 columns=1"}), "");
    }
  }
}

TEST(Cpu, ShortLinesOfBytesAreRight) {
  for (const char* keys : {"ic: 3, dtype: u8:s8:s32", "ic: 1, dtype: s8:s8:s32",
                           "ic: 6, dtype: u8:s8:f32, zero_points: {src: tensor}",
                           "ic: 3, dtype: u8:s8:f32, zero_points: {wei: channel}"}) {
    const Problem problem = problem_from(
        std::string("{op: conv, oc: 5, input: [5, 6], kernel: 3, stride: 2, pad: 1, ") + keys +
        "}");
    for (const Isa isa : runnable({kBase, Isa::avx2_vnni_2, Isa::avx512_core_vnni}))
      EXPECT_EQ(first_failing_candidate(isa, problem, 1), "");
  }
}

// Such weights are prefetched in another order.
TEST(Cpu, WeightsThatOutgrowTheCachesAreRight) {
  const Index columns = 3 * optimized::this_machine().l2_bytes / 1024;
  for (const auto& [keys, schedule] :
       {std::pair("ic: 256", "direct"), std::pair("ic: 2048, preset: q4_0", "nibbles")}) {
    const Problem problem =
        problem_from("{op: ip, oc: " + std::to_string(columns) + ", " + keys + "}");
    if (kBase != Isa::neon || schedule == std::string_view("direct")) {
      EXPECT_EQ(first_failing_candidate(kBase, problem, 1, schedule), "");
    }
  }
}

TEST(Cpu, EmptySumsAreRightWithAPartOfAVector) {
  for (const char* line :
       {"{op: deconv, ic: 1, oc: 5, input: [2], kernel: 1, stride: 2, dtype: u8:s8:f32}",
        "{op: gemm, m: 3, n: 5, k: 0, trans_b: true, ldb: 2, dtype: s8:s8:s32}",
        "{op: gemm, m: 3, n: 5, k: 0, dtype: bf16, bias: true}"}) {
    EXPECT_EQ(first_failing_candidate(kBase, problem_from(line), 2), "");
  }
}

TEST(Cpu, StridesPastThirtyTwoBitsWork) {
  for (const char* line :
       {"{op: gemm, m: 9, n: 10, k: 11, lda: 600000000, ldb: 500000000, ldc: 700000000, beta: 1}",
        "{op: gemm, m: 9, n: 18, k: 9, trans_a: true, order: col, lda: 600000000, ldb: 300000000, "
        "ldc: 300000000, dtype: u8:s8:s32}",
        "{op: conv, ic: 3, oc: 2, input: [5], kernel: 2, dilation: 3000000000, pad_end: "
        "3000000000, dtype: bf16}"}) {
    for (const Isa isa : {kBase, vector_isas().back()})
      EXPECT_EQ(first_failing_candidate(isa, problem_from(line), 2), "");
  }
}

}  // namespace
}  // namespace assay
