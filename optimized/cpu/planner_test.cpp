// What plans promise besides right results, which the `cpu` backend's tests check.
#include "optimized/cpu/planner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <set>
#include <string>

#include "optimized/cpu/tiling/tiling.h"
#include "problems/ops/signature.h"
#include "problems/ops/testing.h"

namespace assay::optimized {
namespace {

const Isa kIsa = all_isas()[1];  // `avx2` or `neon`.
const Machine kTwoCores{.isa = kIsa, .threads = 2};

// The layers of ResNet-50's four stages, and its stem.
std::vector<std::string> resnet_layers(const std::string& more) {
  std::vector<std::string> lines = {"ic: 3, oc: 64, input: 224x224, kernel: 7, stride: 2, pad: 3"};
  for (int width = 64, size = 56; width <= 512; width *= 2, size /= 2) {
    const std::string narrow = std::to_string(width), wide = std::to_string(4 * width);
    const std::string input = ", input: " + std::to_string(size) + "x" + std::to_string(size);
    lines.push_back("kernel: 1, ic: " + wide + ", oc: " + narrow + input);
    lines.push_back("kernel: 3, pad: 1, ic: " + narrow + ", oc: " + narrow + input);
    lines.push_back("kernel: 1, ic: " + narrow + ", oc: " + wide + input);
  }
  for (std::string& line : lines) line = "{op: conv, " + line + ", " + more + "}";
  return lines;
}

// A plan with its own buffers.
struct Runner {
  explicit Runner(std::unique_ptr<Plan> made) : plan(std::move(made)) {}
  explicit Runner(const Problem& problem) : Runner(make_plan(problem, kTwoCores)) {}

  static std::unique_ptr<std::byte, void (*)(void*)> allocate(Index bytes) {
    return {static_cast<std::byte*>(std::aligned_alloc(64, round_up(bytes + 1, 64))), std::free};
  }

  std::unique_ptr<Plan> plan;
  decltype(allocate(0)) packed = allocate(plan->info().packed_bytes);
  decltype(allocate(0)) workspace = allocate(plan->info().workspace_bytes);
};

class Planner : public testing::Test {
  void SetUp() override {
    if (!runs_natively(kIsa)) GTEST_SKIP() << "needs AVX2";
  }
};

// Multiply-adds of the busiest thread, when each task goes to the least busy one.
double busiest_thread(const Nest& nest, const Tiling& tiling, int threads) {
  const auto volume = [](const Grid& grid, Index block) {
    Index size = 1;
    for (std::size_t axis = 0; axis < grid.rank; ++axis) size *= grid.box(block)[axis].size();
    return size;
  };
  Dims loads(threads);
  for (Index task = 0; task < tiling.tasks(); ++task) {
    const Index split = task / tiling.output_blocks(), boxes = tiling.depth.blocks();
    Index depth = 0;
    for (Index box = boxes * split / tiling.splits; box < boxes * (split + 1) / tiling.splits;
         ++box)
      depth += volume(tiling.depth, box);
    const Index columns =
        std::min(tiling.column_block,
                 nest.column.extent - task % tiling.column_blocks * tiling.column_block);
    *std::min_element(loads.begin(), loads.end()) +=
        volume(tiling.rows, task / tiling.column_blocks % tiling.rows.blocks()) * columns * depth;
  }
  return static_cast<double>(*std::max_element(loads.begin(), loads.end()));
}

TEST_F(Planner, SharesOneImageEvenlyAmongSixtyFourThreads) {
  constexpr int kThreads = 64;
  for (const std::string& line : resnet_layers("batch: 1")) {
    const Problem problem = problem_from(line);
    const Schedule schedule = candidate_schedules(problem, {.isa = kIsa, .threads = kThreads})[0];
    const Pattern pattern = schedule.algorithm == "dot" ? Pattern::along_depth : Pattern::shared;
    const Blocking blocking = blocking_of(schedule);
    const Stage stage = lower(problem)[0];
    const Nest nest = *arrange(stage, stage.contractions[0], blocking.arrangement(kIsa, pattern));
    const double even_share = work(problem).multiply_adds / kThreads;
    EXPECT_LE(busiest_thread(nest, make_tiling(nest, blocking), kThreads), 1.2 * even_share)
        << line << " " << to_string(schedule);
  }
}

TEST_F(Planner, WorkspaceDoesNotGrowWithTheBatch) {
  for (const std::string type : {"bf16", "f16", "f8_e4m3"}) {
    for (const std::string batch : {"4", "64", "4096"}) {
      for (const std::string& line : resnet_layers("dtype: " + type + ", batch: " + batch)) {
        EXPECT_LE(make_plan(problem_from(line), kTwoCores)->info().workspace_bytes,
                  4 * kTwoCores.threads * kTwoCores.l2_bytes)
            << line;
      }
    }
  }
}

TEST_F(Planner, QuantisedWeightsStayAtTheirStoredSize) {
  for (const std::string preset : {"awq", "q4_0", "mxfp4_weights", "deepseek_f8"}) {
    for (const std::string m : {"1", "2048"}) {
      const Problem problem =
          problem_from("{op: gemm, n: 14336, k: 4096, constant_weights: true, m: " + m +
                       ", preset: " + preset + "}");
      const auto plan = make_plan(problem, kTwoCores);
      const Index stored = signature(problem)[kSecondFactor].bytes();
      EXPECT_LE(plan->info().packed_bytes, stored + stored / 6) << preset;  // With their scales.
      EXPECT_LE(plan->info().workspace_bytes, 8 * kTwoCores.threads * kTwoCores.l2_bytes)
          << plan->info().schedule;
    }
  }
}

TEST_F(Planner, PlansForTwoBatchSizesShareWeightsPackedOnce) {
  const std::string layer =
      "{op: qlinearconv, ic: 4, oc: 16, input: [40], kernel: 1, layout: channels_last, batch: ";
  const Runner small(problem_from(layer + "1}")), large(problem_from(layer + "3}"));
  ASSERT_GT(small.plan->info().packed_bytes, 0);
  ASSERT_EQ(small.plan->info().packed_layout, large.plan->info().packed_layout);

  std::vector<std::uint8_t> src(480, 5), wei(64, 2), dst(1920);
  float scale = 1;
  std::int32_t zero = 0;
  void* tensors[] = {src.data(), wei.data(), dst.data(), &scale, &scale,
                     &scale,     &zero,      &zero,      &zero};
  small.plan->prepare({tensors, small.packed.get(), small.workspace.get()});
  wei.assign(64, 0);
  large.plan->run({tensors, small.packed.get(), large.workspace.get()});
  EXPECT_EQ(dst, std::vector<std::uint8_t>(1920, 4 * 5 * 2));
}

TEST_F(Planner, PrefetchingInRunsChangesNoResult) {
  constexpr Index kColumns = 1536;
  const Machine plain{.isa = kIsa}, in_runs{.isa = kIsa, .gains_from_runs = true};
  std::vector<float> src(512), wei(kColumns * 256);  // As bytes too.
  for (auto* input : {&src, &wei}) std::iota(input->begin(), input->end(), 0.3F);
  const auto result_of = [&](const Runner& runner) {
    std::vector<float> dst(kColumns);
    std::vector<float> scales(kColumns * 64, 0.5);
    void* tensors[] = {src.data(), wei.data(), dst.data(), scales.data()};
    runner.plan->prepare({tensors, runner.packed.get(), runner.workspace.get()});
    runner.plan->run({tensors, runner.packed.get(), runner.workspace.get()});
    return dst;
  };
  std::set<std::string> compared;
  for (const std::string keys :
       {"ic: 256",
        "ic: 2048, dtype: s8:s4:f32, scales: {wei: {dtype: f32, per: {ic: 32, oc: 1}}}"}) {
    const Problem problem = problem_from("{op: ip, oc: 1536, " + keys + "}");
    for (const Schedule& schedule : candidate_schedules(problem, in_runs)) {
      const Runner runner(make_plan(problem, in_runs, schedule));
      if (!prefetches_in_runs(runner.plan->info().packed_bytes, in_runs)) continue;
      EXPECT_EQ(result_of(runner), result_of(Runner(make_plan(problem, plain, schedule))))
          << to_string(schedule);
      compared.insert(schedule.algorithm);
    }
  }
  EXPECT_TRUE(compared.contains("direct"));
  EXPECT_EQ(compared.contains("nibbles"), kIsa != Isa::neon);
}

TEST_F(Planner, StochasticRoundingIsUnbiased) {
  constexpr Index kCount = 4096;
  for (const DataType type :
       {DataType::bf16, DataType::f16, DataType::f8_e4m3, DataType::f8_e5m2_fnuz}) {
    const Runner runner(
        problem_from("{op: gemm, m: 64, n: 64, k: 1, rounding: stochastic, dtype: f32:f32:" +
                     std::string(name(type)) + "}"));
    const double step = std::ldexp(1, -float_format(type).mantissa_bits);
    std::vector<float> a(64, static_cast<float>(1 + step / 4)), b(64, 1), c(kCount);
    void* tensors[] = {a.data(), b.data(), c.data()};
    runner.plan->run({tensors, runner.packed.get(), runner.workspace.get()});
    double ups = 0;
    for (Index i = 0; i < kCount; ++i) ups += (load(type, c.data(), i) - 1) / step;
    EXPECT_NEAR(ups / kCount, 0.25, 0.03) << name(type);
  }
}

TEST_F(Planner, EveryCandidatePrintsAndParses) {
  for (const Schedule& schedule :
       candidate_schedules(problem_from(resnet_layers("math: fast")[2]), kTwoCores)) {
    EXPECT_EQ(parse_schedule(to_string(schedule)), schedule);
  }
}

TEST_F(Planner, WinogradNeedsPermissionUnlessItIsExact) {
  const auto offered = [](const std::string& more) {
    const auto schedules = candidate_schedules(
        problem_from("{op: conv, oc: 16, input: 8x8, kernel: 3, " + more + "}"), kTwoCores);
    return std::any_of(schedules.begin(), schedules.end(),
                       [](const Schedule& s) { return s.algorithm == "winograd"; });
  };
  EXPECT_FALSE(offered("ic: 16"));
  EXPECT_TRUE(offered("ic: 16, math: fast"));
  EXPECT_TRUE(offered("ic: 16, dtype: u8:s8:s32"));
}

TEST_F(Planner, UsesATunedScheduleAndFallsBackFromAStaleOne) {
  const Problem problem = problem_from("{op: gemm, m: 50, n: 60, k: 70}");
  const std::vector<Schedule> candidates = candidate_schedules(problem, kTwoCores);
  const auto plan_with = [&](const std::string& schedule) {
    TuningDatabase database;
    database.merge(TuningEntry{.problem = to_string(problem),
                               .machine = machine_key(),
                               .isa = std::string(name(kIsa)),
                               .threads = 2,
                               .schedule = schedule});
    return make_tuned_plan(problem, kTwoCores, database);
  };
  const TunedPlan tuned = plan_with(to_string(candidates.back()));
  EXPECT_EQ(tuned.plan->info().schedule, to_string(candidates.back()));
  EXPECT_EQ(tuned.notice, "");
  for (const std::string stale : {"gone", "direct rows=6", "direct rows", "winograd size=2"}) {
    const TunedPlan fallback = plan_with(stale);
    EXPECT_EQ(fallback.plan->info().schedule, to_string(candidates[0]));
    EXPECT_NE(fallback.notice.find("stale"), std::string::npos) << stale;
  }
}

}  // namespace
}  // namespace assay::optimized
