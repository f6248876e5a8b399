#include "harness/emulation/gpu/hopper.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include "harness/emulation/gpu/executor.h"

namespace assay::emulation::gpu {
namespace {

using testing::HasSubstr;

constexpr int kBarrier = 8192;

struct HopperTest : testing::Test {
  HopperTest() {
    std::iota(tensor.begin(), tensor.end(), 1);
    hopper.init_barrier(kBarrier, 1);
  }

  const std::byte* data() const { return reinterpret_cast<const std::byte*>(tensor.data()); }
  double code_at(int offset) const { return shared[offset / 2]; }

  alignas(16) std::array<std::int16_t, 2048> tensor{};
  std::array<std::int16_t, 8192> shared{};
  Hopper hopper{std::as_writable_bytes(std::span(shared))};
};

TEST_F(HopperTest, ABoxLandsSwizzledWhenItsBarrierIsAwaited) {
  hopper.copy(1024, kBarrier, {data(), 2, {72, 9}, {144}, 64, 8}, {16, 2}, {});
  EXPECT_TRUE(hopper.has_completed(kBarrier, 1));
  EXPECT_FALSE(hopper.has_completed(kBarrier, 0));
  hopper.arrive(kBarrier, 1024);
  EXPECT_EQ(code_at(1024), -1);
  ASSERT_TRUE(hopper.has_completed(kBarrier, 0));
  EXPECT_FALSE(hopper.has_completed(kBarrier, 1));
  EXPECT_EQ(code_at(1024), 2 * 72 + 16 + 1);
  EXPECT_EQ(code_at(1024 + 3 * 128 + 16 * (1 ^ 3)), 5 * 72 + 24 + 1);
  EXPECT_EQ(code_at(1024 + 7 * 16), 0);   // Past the end of a row.
  EXPECT_EQ(code_at(1024 + 7 * 128), 0);  // Past the last row.
}

// Two images of 5 pixels; 3 taps, a stride of 2, and a padding of 1. The outputs start at -1, 1
// and 3.
TEST_F(HopperTest, Im2colStepsBetweenItsCornersAndOnToTheNextImage) {
  hopper.copy(0, kBarrier, {data(), 2, {64, 5, 2}, {128, 640}, 64, 8, {-1}, {-1}, {2}}, {0, 1, 0},
              {2});
  hopper.arrive(kBarrier, 1024);
  ASSERT_TRUE(hopper.has_completed(kBarrier, 0));
  std::vector<double> firsts;
  for (int row = 0; row < 6; ++row) firsts.push_back(code_at(row * 128 + row * 16));
  EXPECT_THAT(firsts, testing::ElementsAre(3 * 64 + 1, 0, 6 * 64 + 1, 8 * 64 + 1, 0, 0));
}

// The PTX manual's fragment of D for m64nNk16: lane 22 has rows 5 and 13, and columns 4 and 5 of
// each 8.
TEST(Hopper, SumsLieAsThePtxManualSays) {
  EXPECT_EQ(cell_of_warpgroup_sum(22, 1), (Cell{5, 5}));
  EXPECT_EQ(cell_of_warpgroup_sum(22, 2), (Cell{13, 4}));
  EXPECT_EQ(cell_of_warpgroup_sum(22, 127), (Cell{13, 253}));
}

// Row 21 of a K-major A has a 2 at depth 9. So has column 70 of an MN-major B, with strips 2,048
// bytes apart.
TEST_F(HopperTest, WgmmaFollowsItsDescriptorsOnlyWhenItIsAwaited) {
  shared[(2 * 1024 + 5 * 128 + 16 * (1 ^ 5) + 2) / 2] = 0x4000;
  shared[(8192 + 2048 + 1024 + 128 + 16 * (0 ^ 1) + 12) / 2] = 0x4000;
  const std::uint64_t a = 0x4000004000010000, b = 0x4000004000800200;
  std::array<std::array<std::uint32_t, 64>, 32> sums{};
  std::vector<LaneRegisters> lanes;
  for (auto& own : sums) lanes.push_back({&a, &b, own.data()});
  const WarpgroupInstruction instruction{DataType::bf16, 128, false, true};
  EXPECT_THROW(hopper.multiply(1, instruction, lanes), KernelFault);
  hopper.fence(1);
  hopper.multiply(1, instruction, lanes);
  hopper.commit(1);
  hopper.wait(1, 1);
  EXPECT_EQ(sums, decltype(sums){});
  hopper.wait(1, 0);
  decltype(sums) expected{};
  expected[5 * 4 + 3][8 * 4] = 0x40800000;
  EXPECT_EQ(sums, expected);
}

TEST(Hopper, WavesWaitForEachOtherOrDeadlock) {
  const auto run = [](int arrivals) {
    launch({2, 96, 32, 16}, 1, [&](Thread& thread) {
      if (thread.thread() == 0) thread.hopper().init_barrier(0, arrivals);
      thread.barrier();
      if (thread.thread() == 40) {
        thread.store(8, 7);
        thread.hopper().arrive(0, 0);
      }
      thread.await(0, 0);
      EXPECT_EQ(thread.load<int>(8), 7);
    });
  };
  run(1);
  EXPECT_THAT([&] { run(2); }, testing::ThrowsMessage<KernelFault>(HasSubstr("deadlock")));
}

}  // namespace
}  // namespace assay::emulation::gpu
