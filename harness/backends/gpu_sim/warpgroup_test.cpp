// Hopper's own kernel in the executor, and faults planted in it.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "harness/backends/gpu_sim/simulated_hopper.h"
#include "harness/backends/gpu_sim/simulated_plan.h"
#include "harness/checking/check.h"
#include "problems/ops/testing.h"

namespace assay::gpu_sim {
namespace {

namespace gpu = optimized::gpu;
using testing::HasSubstr;

enum class Fault {
  none,
  full,
  empty,
  phase,
  lap,
  early_release,
  last_wait,
  bytes,
  fence,
  sync_wave
};

Fault planted = Fault::none;
int launches = 0;

struct FaultyHopper : SimulatedHopper {
  using SimulatedHopper::SimulatedHopper;

  void await(int offset, int parity) {
    const bool full = offset < gpu::WarpgroupMemory{128}.empty(0);
    if (planted == (full ? Fault::full : Fault::empty)) return;
    if (planted == Fault::phase && !full) parity ^= 1;
    Thread::await(offset, planted == Fault::lap && full ? 0 : parity);
  }

  template <int kPending>
  void wait_for_multiplies() {
    if (planted == (kPending == 0 ? Fault::last_wait : Fault::early_release)) return;
    SimulatedHopper::wait_for_multiplies<kPending>();
  }

  void arrive_expecting(int offset, int bytes) {
    SimulatedHopper::arrive_expecting(offset, planted == Fault::bytes ? bytes / 2 : bytes);
  }
  void fence_multiplies() {
    if (planted != Fault::fence) SimulatedHopper::fence_multiplies();
  }
  void sync_wave() {
    if (planted != Fault::sync_wave) SimulatedHopper::sync_wave();
  }
};

// With two compute units, so that a block takes several tiles.
class SmallHopper : public SimulatedDevice {
 public:
  SmallHopper() : SimulatedDevice(small_info()) {}

  void launch(int kernel, Index blocks, const gpu::Job& job, gpu::Stream stream) const override {
    launches += kernel >= gpu::kFirstWarpgroupKernel ? 1 : 0;
    if (kernel != warpgroup_kernel_number(AtomKind::bf16, 128)) {
      return SimulatedDevice::launch(kernel, blocks, job, stream);
    }
    const auto run = [](Thread& thread, const gpu::Job& given) {
      FaultyHopper hopper(thread);
      gpu::WarpgroupKernel<AtomKind::bf16, 128>::run(hopper, given);
    };
    execute(grid_of(kernel, blocks), run, job);
  }

 private:
  static gpu::DeviceInfo small_info() {
    gpu::DeviceInfo info = simulated_info(Architecture::sm_90);
    info.compute_units = 2;
    return info;
  }
};

// "" for a pass in which the Hopper kernel ran.
std::string failure(const std::string& line, const std::string& schedule) {
  static const AssayBackend backend = plugin::make_backend<SimulatedPlan>("gpu-sim");
  GpuPlan::use(std::make_unique<SmallHopper>(), "gpu-sim", "", "");
  launches = 0;
  const Verdict verdict = check(backend, problem_from(line), {.plan = {1, schedule}}, {});
  if (verdict.outcome != Outcome::pass) return line + " as " + schedule + ": " + verdict.message;
  return launches > 0 ? "" : line + " never launched it";
}

std::string in_place(int columns) {
  return fmt::format("warpgroup_128x{} stage_a=0 stage_b=0 splits=1 atomic=0", columns);
}

TEST(Warpgroups, MultiplyMatricesInEitherOrientation) {
  for (int number = 0; number < 8; ++number) {
    const int columns = number < 4 ? 128 : 256;
    const std::string line = fmt::format(
        "{{op: gemm, m: 136, n: {}, k: 72, trans_a: {}, trans_b: {}, dtype: {}}}", columns - 8,
        (number & 1) != 0, (number & 2) != 0, number % 3 == 0 ? "f16" : "bf16");
    EXPECT_EQ(failure(line, in_place(columns)), "");
  }
}

TEST(Warpgroups, TakeBatchesSplitsBytesAndEveryEpilogue) {
  for (const char* keys :
       {"batch: 3, n: 136, dtype: bf16, alpha: 0.5, beta: 2, bias: true, post_ops: [relu]",
        "batch: 2, stride_a: 0, n: 12, dtype: f16:f16:f32, bias: true",
        "n: 37, dtype: bf16, bias: true, post_ops: [gelu_erf, {mul: full}]",
        "n: 20, dtype: s8:s8:s32", "n: 16, dtype: s8:s8:f16, scales: {src: tensor, wei: channel}",
        "n: 9, dtype: s8:s8:s8", "n: 9, dtype: f8_e4m3:f8_e5m2:f32"}) {
    const std::string line = fmt::format("{{op: gemm, m: 21, k: 150, {}}}", keys);
    EXPECT_EQ(failure(line, "warpgroup_128x128 stage_a=1 stage_b=1 splits=1 atomic=0"), "");
    EXPECT_EQ(failure(line, "warpgroup_128x256 stage_a=1 stage_b=1 splits=3 atomic=0"), "");
  }
}

TEST(Warpgroups, ConvolveByIm2col) {
  for (const char* keys :
       {"batch: 3, input: [13, 14], kernel: [2, 3], stride: 2, pad_begin: [1, 1], pad_end: [0, 2]",
        "input: [140], kernel: 2, dilation: 3, pad: 2",
        "batch: 2, input: [3, 4, 5], kernel: [2, 1, 2], pad: 1",
        "batch: 2, input: [7, 7], kernel: 1, stride: 2",
        "batch: 2, input: [6, 5], kernel: [3, 1]"}) {
    const std::string line = fmt::format("{{op: conv, ic: 64, oc: 8, dtype: bf16, {}}}", keys);
    EXPECT_EQ(failure(line, "warpgroup_128x128 stage_a=0 stage_b=1 splits=1 atomic=0"), "");
  }
}

TEST(Warpgroups, AreListedForTuningButNeverTheDefault) {
  const Problem problem = problem_from("{op: gemm, m: 4096, n: 4096, k: 4096, dtype: bf16}");
  const auto schedules = candidate_schedules(problem, simulated_info(Architecture::sm_90));
  EXPECT_EQ(to_string(schedules[0]), "implicit_256x128 stage_a=0 stage_b=0 splits=1 atomic=0");
  EXPECT_THAT(schedules[1].algorithm, HasSubstr("warpgroup"));
  for (const auto& schedule : candidate_schedules(problem, simulated_info(Architecture::sm_80))) {
    EXPECT_THAT(schedule.algorithm, testing::Not(HasSubstr("warpgroup")));
  }
}

TEST(Warpgroups, EachPlantedFaultIsCaught) {
  const auto with = [](Fault fault) {
    planted = fault;
    const std::string message =
        failure("{op: gemm, m: 16, n: 64, k: 448, dtype: bf16}", in_place(128));
    planted = Fault::none;
    return message;
  };
  ASSERT_EQ(with(Fault::none), "");
  for (const Fault fault : {Fault::full, Fault::empty, Fault::lap, Fault::early_release,
                            Fault::last_wait, Fault::sync_wave}) {
    EXPECT_THAT(with(fault), HasSubstr(" as warpgroup")) << static_cast<int>(fault);
  }
  EXPECT_THAT(with(Fault::phase), HasSubstr("deadlock"));
  EXPECT_THAT(with(Fault::bytes), HasSubstr("more bytes than it expects"));
  EXPECT_THAT(with(Fault::fence), HasSubstr("without a wgmma.fence"));
}

}  // namespace
}  // namespace assay::gpu_sim
