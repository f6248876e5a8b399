// The GPU library in the executor: every schedule against the reference, and faults planted in the
// real kernels.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "harness/backends/gpu_sim/simulated_gpu.h"
#include "harness/backends/gpu_sim/simulated_plan.h"
#include "harness/checking/check.h"
#include "harness/generating/generators.h"
#include "optimized/gpu/algorithms/encoding.h"
#include "problems/ops/testing.h"

namespace assay::gpu_sim {
namespace {

namespace gpu = optimized::gpu;
using testing::HasSubstr;

template <class TheDevice = SimulatedDevice>
Verdict verdict_on(const gpu::DeviceInfo& device, const Problem& problem,
                   const std::string& schedule, const Expectation& expected = {}) {
  static const AssayBackend backend = plugin::make_backend<SimulatedPlan>("gpu-sim");
  GpuPlan::use(std::make_unique<TheDevice>(device), "gpu-sim", "", "");
  return check(backend, problem, {.plan = {1, schedule}}, expected);
}

// "" for a pass, or else all that it takes to replay the failure.
std::string failure(const gpu::DeviceInfo& device, const Problem& problem,
                    const std::string& schedule, const Expectation& expected = {}) {
  const Verdict verdict = verdict_on(device, problem, schedule, expected);
  if (verdict.outcome == Outcome::pass) return "";
  return to_string(problem) + " on " + device.name + " as '" + schedule + "': " + verdict.message;
}

const gpu::DeviceInfo kSm90 = simulated_info(Architecture::sm_90);

TEST(GpuKernels, EveryCandidateIsRight) {
  std::set<std::string> seen;
  for (Index number = 0, checked = 0; checked < 24; ++number) {
    const Problem problem = generate_case({}, 1, number).problem;
    const Work amount = work(problem);
    if (amount.multiply_adds > 3e3 || amount.bytes > 3e3) continue;
    const gpu::DeviceInfo device =
        simulated_info(gpu::kArchitectures[checked++ % gpu::kArchitectures.size()]);
    for (const auto& schedule : candidate_schedules(problem, device)) {
      seen.insert(schedule.algorithm);
      ASSERT_EQ(failure(device, problem, to_string(schedule)), "");
    }
  }
  for (const std::string& instance : gpu::instance_names()) {
    EXPECT_TRUE(seen.contains(instance) || instance.starts_with("warpgroup")) << instance;
  }
}

// Whole chunks in place, several steps, and more than one tile: what small problems never reach.
TEST(GpuKernels, EveryTileKernelIsRight) {
  for (const Architecture architecture : gpu::kArchitectures) {
    for (int kernel = gpu::kFirstTileKernel; kernel < gpu::kFirstWarpgroupKernel; ++kernel) {
      if (!is_built(architecture, kernel)) continue;
      const AtomKind atom = gpu::atom_of_kernel(kernel);
      const gpu::Tile tile = gpu::tile_of(gpu::tile_of_kernel(kernel));
      const std::string types =
          atom == AtomKind::s8 ? "dtype: u8:s8:s32, zero_points: {src: tensor, wei: channel}"
          : atom == AtomKind::tf32
              ? "compute: tf32"
              : "dtype: " + std::string(name(operand_type(architecture, atom, 0))) + ":" +
                    std::string(name(operand_type(architecture, atom, 1))) + ":f32";
      const Problem problem =
          problem_from("{op: conv, input: [" + std::to_string(tile.rows + 1) +
                       "], kernel: 3, pad: 1, ic: " + std::to_string(48 / operand_bytes(atom)) +
                       ", oc: " + std::to_string(tile.columns - 3) +
                       ", wei_layout: channels_last, " + types + "}");
      const std::string schedule = "implicit_" + std::to_string(tile.rows) + "x" +
                                   std::to_string(tile.columns) +
                                   " stage_a=0 stage_b=0 splits=1 atomic=0";
      EXPECT_EQ(failure(simulated_info(architecture), problem, schedule), "");
    }
  }
}

// Notes the first part of each tile launch.
gpu::Part last_part;

class WatchedDevice : public SimulatedDevice {
 public:
  using SimulatedDevice::SimulatedDevice;

  void launch(int kernel, Index blocks, const gpu::Job& job, gpu::Stream stream) const override {
    if (kernel >= gpu::kFirstTileKernel) last_part = *gpu::table_at<gpu::Part>(job, job.parts);
    SimulatedDevice::launch(kernel, blocks, job, stream);
  }
};

gpu::Part part_of_passing(Architecture architecture, const std::string& line, int tile = 1) {
  const gpu::Tile shape = gpu::tile_of(tile);
  const Verdict verdict =
      verdict_on<WatchedDevice>(simulated_info(architecture), problem_from(line),
                                fmt::format("implicit_{}x{} stage_a=0 stage_b=0 splits=1 atomic=0",
                                            shape.rows, shape.columns));
  EXPECT_EQ(verdict.outcome, Outcome::pass)
      << line << " on " << name(architecture) << ", tile " << tile << ": " << verdict.message;
  return last_part;
}

// The depths give one short step, two steps, and more than the ring has stages.
TEST(GpuKernels, TheDenseLoopTakesEitherOrientationInPlace) {
  for (const Architecture architecture :
       {Architecture::sm_80, Architecture::gfx942, Architecture::gfx1100, Architecture::gfx1201}) {
    for (int number = 0; number < 12; ++number) {
      const bool trans_a = (number & 1) != 0, trans_b = (number & 2) != 0;
      const int tile = 1 + number / 4, depth = std::array{24, 128, 280}[number % 3];
      if (!is_built(architecture, AtomKind::bf16, tile)) continue;
      const gpu::Part part = part_of_passing(
          architecture,
          fmt::format("{{op: gemm, m: {}, n: {}, k: {}, trans_a: {}, trans_b: {}, dtype: bf16}}",
                      gpu::tile_of(tile).rows - 8, gpu::tile_of(tile).columns - 8, depth, trans_a,
                      trans_b),
          tile);
      EXPECT_EQ(part.loop, gpu::Loop::dense);
      EXPECT_EQ(part.fetch[0], trans_a ? gpu::Fetch::transposed : gpu::Fetch::chunks);
      EXPECT_EQ(part.fetch[1], trans_b ? gpu::Fetch::chunks : gpu::Fetch::transposed);
    }
  }
}

TEST(GpuKernels, TheWalkingLoopKeepsToThreeWindows) {
  for (const Architecture architecture : {Architecture::sm_80, Architecture::gfx942}) {
    const gpu::Part part = part_of_passing(
        architecture,
        "{op: conv, batch: 2, groups: 2, ic: 48, oc: 16, input: [3, 8, 5], kernel: [2, 3, 3], "
        "stride: [1, 2, 1], dilation: [2, 1, 1], pad: [1, 2, 1], wei_layout: channels_last, "
        "dtype: f16}");
    EXPECT_EQ(part.loop, gpu::Loop::walking);
  }
}

TEST(GpuKernels, CommonEpiloguesFinishWholeChunks) {
  const auto is_plain = [](const std::string& keys) {
    return part_of_passing(Architecture::gfx942, "{op: gemm, batch: 2, m: 72, k: 16, " + keys + "}")
        .plain;
  };
  EXPECT_TRUE(is_plain("n: 24, dtype: bf16"));
  EXPECT_TRUE(is_plain("n: 24, dtype: bf16, alpha: 0.5, beta: 2, bias: true, post_ops: [relu]"));
  EXPECT_TRUE(
      is_plain("n: 72, dtype: f16, post_ops: [{add: {dtype: f16, per: {batch: 1, m: 1, n: 1}}}, "
               "{clip: [-1, 6]}]"));
  EXPECT_TRUE(is_plain("n: 5, order: col, beta: 1"));
  EXPECT_TRUE(is_plain("n: 12, dtype: s8:s8:s32"));
  EXPECT_TRUE(is_plain("n: 16, dtype: s8:s8:bf16, scales: {src: tensor, wei: channel}"));
  EXPECT_FALSE(is_plain("n: 20, dtype: bf16"));
  EXPECT_FALSE(is_plain("n: 24, dtype: bf16, post_ops: [relu, {add: channel}]"));
}

// Two of these phases read the same elements, but only one has a window, and so a padded depth.
TEST(GpuKernels, PhasesShareOnlyCopiesOfTheSameLayout) {
  const Problem problem = problem_from(
      "{op: deconv, ic: 2, oc: 1, input: [3, 1], kernel: [3, 2], stride: [2, 4], pad_begin: [1, "
      "0], "
      "pad_end: [3, 0], output_padding: [0, 3]}");
  EXPECT_EQ(failure(kSm90, problem, "implicit_32x32 stage_a=1 stage_b=0 splits=1 atomic=0"), "");
}

TEST(GpuKernels, FuseMoreTensorsThanAnArgumentHolds) {
  std::string post_ops = "relu";
  for (int i = 0; i < 25; ++i) post_ops += ", {add: full}, {sub: channel}";
  const Problem problem =
      problem_from("{op: gemm, m: 5, n: 7, k: 3, post_ops: [" + post_ops + "]}");
  EXPECT_EQ(failure(kSm90, problem, "implicit_32x32"), "");
  EXPECT_EQ(failure(kSm90, problem, "depthwise splits=2 atomic=0"), "");
}

TEST(GpuKernels, GroupsEndInTheMiddleOfTiles) {
  const Problem problem = problem_from(
      "{op: gemm, m: 70, n: 5, k: 40, order: col, row_groups: [0, 33, 2, 0, 35], preset: awq, "
      "bias: {per: {batch: 1, m: 4}}}");
  for (const char* schedule : {"implicit_32x32", "explicit_64x64", "depthwise"})
    EXPECT_EQ(failure(kSm90, problem, schedule), "");
}

TEST(GpuKernels, TheAlternateF16ModeKeepsSubnormalsOnGfx90a) {
  const SimulatedDevice device(simulated_info(Architecture::gfx90a));
  for (const bool alternate : {false, true}) {
    const std::string keys = alternate ? ", compute: bf16}" : "}";
    const auto plan = make_plan(
        problem_from("{op: gemm, m: 1, n: 1, k: 1, dtype: f16" + keys), device,
        optimized::parse_schedule("implicit_32x32 stage_a=0 stage_b=0 splits=1 atomic=0"));
    std::uint16_t subnormal = 3, two = 0x4000, product = 1;
    void* const tensors[] = {&subnormal, &two, &product};
    plan->run({tensors});
    EXPECT_EQ(product, alternate ? 6 : 0);
    EXPECT_EQ(plan->info().flushes_subnormals, !alternate);
  }
}

TEST(GpuKernels, AGridTooLargeForOneLaunchTakesSeveral) {
  gpu::DeviceInfo device = kSm90;
  device.most_blocks = 3;
  const Problem problem = problem_from("{op: gemm, m: 330, n: 40, k: 70, deterministic: false}");
  EXPECT_EQ(failure(device, problem, "implicit_32x32 stage_a=1 stage_b=1 splits=2 atomic=1"), "");
}

class CountingDevice : public SimulatedDevice {
 public:
  using SimulatedDevice::SimulatedDevice;

  void launch(int kernel, Index /*blocks*/, const gpu::Job& /*job*/,
              gpu::Stream /*stream*/) const override {
    kernels.push_back(kernel);
  }

  mutable std::vector<int> kernels;
};

std::vector<int> launches_of(const std::string& line, const std::string& schedule) {
  const CountingDevice device(kSm90);
  const std::vector<void*> tensors(3);
  make_plan(problem_from(line), device, optimized::parse_schedule(schedule))->run({tensors.data()});
  return device.kernels;
}

TEST(GpuPlanner, LaunchesNoMoreThanItNeeds) {
  const int tile = tile_kernel_number(AtomKind::f32, 0);
  const std::string strided =
      "{op: conv, dir: bwd_data, groups: 4, ic: 32, oc: 32, input: [9, 9], kernel: 3, stride: 2}";
  EXPECT_EQ(launches_of(strided, "implicit_32x32 stage_a=0 stage_b=0 splits=1 atomic=0"),
            std::vector{tile});
  EXPECT_EQ(launches_of(strided, "explicit_32x32 splits=1 atomic=0"),
            (std::vector<int>{tile, gpu::kDepthwiseKernel}));
  EXPECT_EQ(launches_of("{op: conv, groups: 2, ic: 32, oc: 32, input: [9, 9], kernel: 1}",
                        "explicit_32x32 splits=1 atomic=0"),
            std::vector{tile});
  EXPECT_EQ(launches_of("{op: conv, ic: 32, oc: 32, input: [9, 9], kernel: 3}",
                        "explicit_32x32 splits=1 atomic=0"),
            (std::vector<int>{gpu::kPackKernel, tile}));
  EXPECT_EQ(launches_of("{op: gemm, m: 4096, n: 4096, k: 4096, dtype: bf16}", "implicit_256x128"),
            std::vector{tile_kernel_number(AtomKind::bf16, 3)});
}

TEST(GpuPlanner, SaysWhyAnInstanceDeclines) {
  const auto reason = [](const std::string& line, const std::string& schedule) {
    const Verdict verdict = verdict_on(kSm90, problem_from(line), schedule);
    return verdict.outcome == Outcome::unsupported ? verdict.message : "";
  };
  const std::string gemm = "{op: gemm, m: 9, n: 9, k: 9}";
  EXPECT_THAT(reason(gemm, "depthwise"), HasSubstr("depthwise declines: it needs at most 8 rows"));
  EXPECT_THAT(reason(gemm, "implicit_256x128"), HasSubstr("only for the 16-bit"));
  EXPECT_THAT(reason(gemm, "explicit_32x32 splits=2 atomic=1"), HasSubstr("deterministic: false"));
  EXPECT_THAT(reason(gemm, "explicit_32x32 splits=0 atomic=0"), HasSubstr("splits, from 1 to"));
  EXPECT_THAT(reason(gemm, "winograd"), HasSubstr("choose from depthwise, implicit_32x32"));
  EXPECT_THAT(reason("{op: conv, ic: 64, oc: 9, input: [2000, 2000], kernel: 5}", "explicit_32x32"),
              HasSubstr("4 GiB"));
  EXPECT_THAT(reason("{op: conv, ic: 1, oc: 1, input: [3000000000], kernel: 3}", ""),
              HasSubstr("2^31 positions"));
}

TEST(GpuPlanner, KnowsEachFamilyAndItsSharedMemory) {
  for (const auto& [device, family] : {std::pair("sm_75", "gpu_generic"),
                                       {"sm_86", "sm_80"},
                                       {"sm_89", "sm_80"},
                                       {"sm_120", "sm_90"},
                                       {"gfx908", "gpu_generic"},
                                       {"gfx950", "gfx950"},
                                       {"gfx1151", "gfx1100"},
                                       {"gfx1200", "gfx1201"}}) {
    EXPECT_EQ(name(gpu::architecture_named(device)), family);
  }
  gpu::DeviceInfo sm_86 = simulated_info(Architecture::sm_80);
  sm_86.shared_bytes = 99 << 10;
  const Problem problem = problem_from("{op: gemm, m: 9, n: 9, k: 9, dtype: bf16}");
  EXPECT_EQ(failure(sm_86, problem, "implicit_128x128"), "");
  EXPECT_THAT(failure(sm_86, problem, "implicit_256x128"), HasSubstr("144 KiB of shared memory"));
}

TEST(GpuArithmetic, ConversionsAreThoseOfTheDefinition) {
  for (const DataType type : kStoredTypes) {
    if (!is_float(type) || size_of(type) == 4) continue;
    const gpu::Format format = gpu::format_of(type);
    for (Word code = 0; code < 1U << 8 * size_of(type); ++code) {
      const auto value = static_cast<float>(decode(type, code));
      const float widened = widen(format, code);
      ASSERT_TRUE(std::isnan(value) ? std::isnan(widened) : widened == value) << name(type) << code;

      // The value, the tie above it, the floats on both sides of that, and one far beyond.
      const auto tie = static_cast<float>((value + decode(type, code + 1)) / 2);
      for (const float x : {value, tie, std::nextafter(tie, 0.0F), std::nextafter(tie, 2 * tie),
                            value * 1000, value / 3}) {
        ASSERT_EQ(narrow(format, x), encode(type, x)) << name(type) << " " << x;
      }
    }
  }
}

TEST(GpuArithmetic, StochasticRoundingIsUnbiased) {
  const gpu::Format format = gpu::format_of(DataType::f8_e4m3);
  for (const float value : {1.03F, -17.5F, 0.0007F}) {
    double sum = 0;
    for (Word place = 0; place < 40000; ++place) {
      sum +=
          widen(format, narrow(format, value, true, gpu::draw(std::bit_cast<Word>(value), place)));
    }
    const double step = round_to(DataType::f8_e4m3, value, RoundTo::up) -
                        round_to(DataType::f8_e4m3, value, RoundTo::down);
    EXPECT_NEAR(sum / 40000, value, step / 100);
  }
}

TEST(GpuArithmetic, MultiplyingDividesAnyIndex) {
  std::mt19937_64 random(1);
  const auto any_size = [&] { return static_cast<Index>(random() >> (1 + random() % 63)); };
  for (int i = 0; i < 20000; ++i) {
    const Index divisor = std::max<Index>(any_size(), 1), number = any_size();
    Index quotient = number;
    ASSERT_EQ(take_digit(quotient, gpu::divisor_of(divisor)), number % divisor);
    ASSERT_EQ(quotient, number / divisor);
  }
}

// Shared memory serves 16-byte accesses to eight lanes at once, if no two want different addresses
// in the same eighth of its banks.
bool conflicts(const std::vector<int>& offsets) {
  for (auto group = offsets.begin(); group != offsets.end(); group += 8) {
    const std::set<int> addresses(group, group + 8);
    std::set<int> eighths;
    for (const int address : addresses) eighths.insert(address / 16 % 8);
    if (eighths.size() != addresses.size()) return true;
  }
  return false;
}

struct Recorder {
  std::vector<std::vector<int>> offsets{4};  // Of each lane's first access, its second...
  std::size_t made = 0;

  template <class T>
  T load(int offset) {
    offsets[made++].push_back(offset);
    return {};
  }
  Words load_matrices(int offset, bool /*transposed*/) { return load<Words>(offset); }
};

template <Architecture kArchitecture, AtomKind kKind>
void expect_no_conflicts(bool transposed = false) {
  using Atom = gpu::Atom<kArchitecture, kKind>;
  const int chunks = step_chunks(kArchitecture);
  for (int chunk = 0; chunk < chunks; chunk += Atom::kChunks) {
    Recorder a, b;
    std::vector<int> along_depth, along_lines;
    for (int lane = 0; lane < wave_size(kArchitecture); ++lane) {
      a.made = b.made = 0;
      Atom::load_a(a, {0, 64, chunks, transposed}, 16, chunk, lane);
      Atom::load_b(b, {0, 64, chunks, transposed}, 16, chunk, lane);
      along_depth.push_back(gpu::chunk_offset(chunks, lane / chunks, lane % chunks));
      along_lines.push_back(gpu::chunk_offset(chunks, lane, chunk));
    }
    EXPECT_FALSE(conflicts(along_depth) || conflicts(along_lines));
    for (int i = 0; i < 4; ++i) EXPECT_FALSE(conflicts(a.offsets[i]) || conflicts(b.offsets[i]));
  }
}

TEST(GpuKernels, PanelsHaveNoBankConflicts) {
  ASSERT_TRUE(conflicts({0, 64, 128, 192, 256, 320, 384, 448}));  // Without the permutation.
  expect_no_conflicts<Architecture::gfx942, AtomKind::bf16>();
  expect_no_conflicts<Architecture::sm_90, AtomKind::bf16>();
  expect_no_conflicts<Architecture::sm_90, AtomKind::bf16>(true);
  expect_no_conflicts<Architecture::gfx1201, AtomKind::bf16>();
  expect_no_conflicts<Architecture::sm_90, AtomKind::f32>();
  expect_no_conflicts<Architecture::generic, AtomKind::f32>();
}

// The faults are planted around the kernels' own source, which has no hook for them.
enum class Fault { none, barrier, wait, overrun, lane_map, uncleared };

struct Plant {
  Fault fault = Fault::none;
  std::size_t barrier = 0;  // Which one, in the order that they are first reached.
  std::vector<std::pair<const char*, int>> barriers;
} plant;

struct FaultyGpu : SimulatedGpu {
  using SimulatedGpu::SimulatedGpu;

  void barrier(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    auto found = std::find(plant.barriers.begin(), plant.barriers.end(), std::pair(file, line));
    if (found == plant.barriers.end()) found = plant.barriers.insert(found, {file, line});
    const auto number = static_cast<std::size_t>(found - plant.barriers.begin());
    if (plant.fault != Fault::barrier || number != plant.barrier) Thread::barrier(file, line);
  }

  template <int kPending>
  void wait_for_copies() {
    Thread::wait_for_copies(kPending + (plant.fault == Fault::wait ? 1 : 0));
  }
};

struct FaultyAtom : gpu::MmaAtom<AtomKind::bf16> {
  static int row(int lane, int sum) {
    return plant.fault == Fault::lane_map ? lane / 4 * 2 + sum % 4 / 2 : MmaAtom::row(lane, sum);
  }
};

class FaultyDevice : public SimulatedDevice {
 public:
  using SimulatedDevice::SimulatedDevice;

  void launch(int kernel, Index blocks, const gpu::Job& job, gpu::Stream stream) const override {
    emulation::gpu::Grid grid = grid_of(kernel, blocks);
    if (kernel == gpu::kClearKernel) {
      if (plant.fault != Fault::uncleared) SimulatedDevice::launch(kernel, blocks, job, stream);
    } else if (kernel == gpu::kPackKernel) {
      execute(grid, run<gpu::run_pack<FaultyGpu>>, job);
    } else if (kernel == gpu::kDepthwiseKernel) {
      execute(grid, run<gpu::run_depthwise<FaultyGpu>>, job);
    } else if (info().architecture == Architecture::gfx942) {
      execute(grid, run<gpu::TileKernel<Architecture::gfx942, AtomKind::bf16, 1>::run<FaultyGpu>>,
              job);
    } else {
      using Kernel = gpu::TileKernel<Architecture::sm_90, AtomKind::bf16, 1, FaultyAtom>;
      if (plant.fault == Fault::overrun) grid.shared_bytes -= 4;
      execute(grid, run<Kernel::run<FaultyGpu>>, job);
    }
  }

 private:
  template <auto kKernel>
  static void run(Thread& thread, const gpu::Job& job) {
    FaultyGpu gpu(thread);
    kKernel(gpu, job);
  }
};

Verdict with_fault(Fault fault, bool atomic = false) {
  plant.fault = fault;
  const std::string line =
      "{op: conv, dir: bwd_weights, ic: 64, oc: 64, input: [330], kernel: 1, dtype: bf16, bias: "
      "true";
  return verdict_on<FaultyDevice>(
      kSm90, problem_from(line + (atomic ? ", deterministic: false}" : "}")),
      atomic ? "explicit_64x64 splits=2 atomic=1" : "explicit_64x64 splits=70 atomic=0");
}

// Between them, these reach every barrier: of the ring of stages, of the registers' one stage, and
// of the gathering loop.
bool passes_with(Fault fault) {
  const auto gemm = [](Architecture architecture, const std::string& depth) {
    return verdict_on<FaultyDevice>(
        simulated_info(architecture),
        problem_from("{op: gemm, m: 64, n: 64, dtype: bf16, k: " + depth + "}"),
        "implicit_64x64 stage_a=0 stage_b=0 splits=1 atomic=0");
  };
  plant.fault = fault;
  return gemm(Architecture::sm_90, "256").outcome == Outcome::pass &&
         gemm(Architecture::gfx942, "128").outcome == Outcome::pass &&
         gemm(Architecture::gfx942, "33").outcome == Outcome::pass &&
         with_fault(fault).outcome == Outcome::pass;
}

TEST(GpuFaultsDeathTest, EachMissingBarrierIsCaught) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  ASSERT_TRUE(passes_with(Fault::none));
  EXPECT_EXIT(_exit(passes_with(Fault::none) ? 0 : 1), testing::ExitedWithCode(0), "");
  ASSERT_EQ(plant.barriers.size(), 14);  // Ten in the tile kernel, and two in each of the others.
  for (plant.barrier = 0; plant.barrier < plant.barriers.size(); ++plant.barrier) {
    // Poison in a table is a wild address, which a worker would report as a crash.
    EXPECT_DEATH(_exit(passes_with(Fault::barrier) ? 0 : 1), "")
        << plant.barriers[plant.barrier].first << ":" << plant.barriers[plant.barrier].second;
  }
}

TEST(GpuFaults, TheOthersAreCaught) {
  ASSERT_EQ(with_fault(Fault::none, true).outcome, Outcome::pass);
  EXPECT_THAT(with_fault(Fault::overrun, true).message, HasSubstr("out-of-range shared access"));
  EXPECT_EQ(with_fault(Fault::lane_map, true).check, "exact");
  EXPECT_EQ(with_fault(Fault::uncleared, true).outcome, Outcome::fail);
  EXPECT_EQ(with_fault(Fault::wait, true).outcome, Outcome::fail);
}

}  // namespace
}  // namespace assay::gpu_sim
