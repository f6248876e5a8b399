#include "harness/emulation/gpu/executor.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <set>
#include <string>
#include <vector>

namespace assay::emulation::gpu {
namespace {

using testing::HasSubstr;
using Cells = std::vector<Cell>;

constexpr MatrixInstruction mfma(DataType type, int depth) {
  return {Family::cdna, type, type, depth};
}
constexpr MatrixInstruction mma(DataType type, int depth) {
  return {Family::nvidia, type, type, depth};
}

constexpr MatrixInstruction wmma(Family family, DataType type) { return {family, type, type, 16}; }

Cells held(decltype(&cell_of_a) cell_of, const MatrixInstruction& instruction, int lane,
           int count) {
  Cells cells;
  for (int i = 0; i < count; ++i) cells.push_back(cell_of(instruction, lane, i));
  return cells;
}

// AMD's Matrix Instruction Calculator, --detail-instruction. At depth 16, A[i][k] is in lane
// 16 * floor(k / 4) + i; at 32, in lane 16 * floor(k / 8) + i. D[i][j] is in register i % 4 of lane
// 16 * floor(i / 4) + j.
TEST(LaneMaps, AreThoseOfAmdsCalculator) {
  const auto f16 = mfma(DataType::f16, 16), f8 = mfma(DataType::f8_e4m3_fnuz, 32);
  EXPECT_EQ(held(cell_of_a, f16, 37, 4), (Cells{{5, 8}, {5, 9}, {5, 10}, {5, 11}}));
  EXPECT_EQ(held(cell_of_b, f16, 62, 4), (Cells{{12, 14}, {13, 14}, {14, 14}, {15, 14}}));
  EXPECT_EQ(held(cell_of_d, f16, 19, 4), (Cells{{4, 3}, {5, 3}, {6, 3}, {7, 3}}));
  EXPECT_EQ(held(cell_of_d, f8, 48, 4), (Cells{{12, 0}, {13, 0}, {14, 0}, {15, 0}}));
  EXPECT_EQ(held(cell_of_a, f8, 50, 8),
            (Cells{{2, 24}, {2, 25}, {2, 26}, {2, 27}, {2, 28}, {2, 29}, {2, 30}, {2, 31}}));
  EXPECT_EQ(cell_of_b(f8, 23, 5), (Cell{13, 7}));
  EXPECT_EQ(cell_of_a(mfma(DataType::s8, 16), 17, 3), (Cell{1, 7}));
  EXPECT_EQ(cell_of_a(mfma(DataType::f32, 4), 45, 0), (Cell{13, 2}));
  EXPECT_EQ(cell_of_b(mfma(DataType::f32, 4), 45, 0), (Cell{2, 13}));
}

// Composable Kernel's description of gfx950's instructions: four groups of 16 lanes, each with 8
// depths of a 16-bit type or 16 of a byte.
TEST(LaneMaps, OfGfx950AreTwiceAsDeep) {
  EXPECT_EQ(cell_of_a(mfma(DataType::bf16, 32), 37, 7), (Cell{5, 23}));
  EXPECT_EQ(cell_of_b(mfma(DataType::s8, 64), 62, 9), (Cell{57, 14}));
}

// The calculator for RDNA 3: A[i][k] is element k of lanes i and i + 16, and D[i][j] is in register
// floor(i / 2) of lane 16 * i % 32 + j. On RDNA 4, each half of the wave has 8 depths and 8 rows.
TEST(LaneMaps, AreThoseOfRdna) {
  const auto third = wmma(Family::rdna3, DataType::f16), fourth = wmma(Family::rdna4, DataType::s8);
  EXPECT_EQ(cell_of_a(third, 5, 13), (Cell{5, 13}));
  EXPECT_EQ(cell_of_a(third, 21, 13), (Cell{5, 13}));
  EXPECT_EQ(cell_of_b(third, 30, 2), (Cell{2, 14}));
  EXPECT_EQ(held(cell_of_d, third, 19, 3), (Cells{{1, 3}, {3, 3}, {5, 3}}));
  EXPECT_EQ(cell_of_d(third, 3, 7), (Cell{14, 3}));
  EXPECT_EQ(cell_of_a(fourth, 21, 5), (Cell{5, 13}));
  EXPECT_EQ(cell_of_b(fourth, 14, 7), (Cell{7, 14}));
  EXPECT_EQ(held(cell_of_d, fourth, 19, 3), (Cells{{8, 3}, {9, 3}, {10, 3}}));
  EXPECT_EQ(cell_of_d(fourth, 3, 7), (Cell{7, 3}));
}

// The PTX manual's "Matrix Fragments for mma.m16n8k16", "m16n8k8" and "m16n8k32". Lane 22 has
// groupID 5 and threadID_in_group 2.
TEST(LaneMaps, AreThoseOfThePtxManual) {
  const auto bf16 = mma(DataType::bf16, 16), tf32 = mma(DataType::tf32, 8);
  const auto s8 = mma(DataType::s8, 32);
  EXPECT_EQ(held(cell_of_a, bf16, 22, 8),
            (Cells{{5, 4}, {5, 5}, {13, 4}, {13, 5}, {5, 12}, {5, 13}, {13, 12}, {13, 13}}));
  EXPECT_EQ(held(cell_of_b, bf16, 22, 4), (Cells{{4, 5}, {5, 5}, {12, 5}, {13, 5}}));
  EXPECT_EQ(held(cell_of_d, bf16, 22, 4), (Cells{{5, 4}, {5, 5}, {13, 4}, {13, 5}}));
  EXPECT_EQ(held(cell_of_a, tf32, 22, 4), (Cells{{5, 2}, {13, 2}, {5, 6}, {13, 6}}));
  EXPECT_EQ(held(cell_of_b, tf32, 22, 2), (Cells{{2, 5}, {6, 5}}));
  EXPECT_EQ(held(cell_of_b, s8, 22, 8),
            (Cells{{8, 5}, {9, 5}, {10, 5}, {11, 5}, {24, 5}, {25, 5}, {26, 5}, {27, 5}}));
  EXPECT_EQ(cell_of_a(s8, 22, 3), (Cell{5, 11}));
  EXPECT_EQ(cell_of_a(s8, 22, 4), (Cell{13, 8}));
  EXPECT_EQ(cell_of_a(s8, 22, 9), (Cell{5, 25}));
  EXPECT_EQ(cell_of_a(s8, 22, 15), (Cell{13, 27}));
}

TEST(Executor, AMatrixInstructionAddsTheProductOfWhatTheLanesHold) {
  const auto a_at = [](Cell cell) { return (cell.row * 7 + cell.column * 3) % 11 - 5; };
  const auto b_at = [](Cell cell) { return (cell.row * 5 + cell.column) % 13 - 6; };
  for (const MatrixInstruction& instruction :
       {mfma(DataType::f32, 4), mfma(DataType::bf16, 16), mfma(DataType::s8, 32),
        mfma(DataType::f8_e5m2_fnuz, 32), mma(DataType::f16, 16), mma(DataType::tf32, 8),
        mma(DataType::s8, 32), mma(DataType::f8_e4m3, 32), mfma(DataType::s8, 64),
        wmma(Family::rdna3, DataType::bf16), wmma(Family::rdna3, DataType::s8),
        wmma(Family::rdna4, DataType::f16), wmma(Family::rdna4, DataType::f8_e4m3)}) {
    const int lanes = instruction.lanes(), depth = instruction.depth;
    const int copies = instruction.copies(), sums = instruction.sums_in_lane();
    const DataType sum = is_float(instruction.a) ? DataType::f32 : DataType::s32;
    launch({1, lanes, lanes}, 1, [&](Thread& thread) {
      const int lane = thread.thread();
      std::array<std::uint32_t, 8> a{}, b{}, d{};
      for (int i = 0; i < 16 * depth * copies / lanes; ++i) {
        store(instruction.a, a.data(), i, a_at(cell_of_a(instruction, lane, i)));
      }
      for (int i = 0; i < instruction.columns() * depth * copies / lanes; ++i) {
        store(instruction.b, b.data(), i, b_at(cell_of_b(instruction, lane, i)));
      }
      for (int i = 0; i < sums; ++i) store(sum, d.data(), i, 100 + i);
      thread.multiply(instruction, a.data(), b.data(), d.data());
      for (int i = 0; i < sums; ++i) {
        const Cell cell = cell_of_d(instruction, lane, i);
        int expected = 100 + i;
        for (int k = 0; k < depth; ++k) expected += a_at({cell.row, k}) * b_at({k, cell.column});
        EXPECT_EQ(load(sum, d.data(), i), expected) << name(instruction.a);
      }
    });
  }
}

TEST(Executor, LdmatrixDealsEachRowToFourLanes) {
  std::array<int, 4> words{};
  launch({1, 32, 32, 512}, 1, [&](Thread& thread) {
    const int lane = thread.thread();
    for (int i = 0; i < 4; ++i) thread.store(lane * 16 + i * 4, lane * 10 + i);
    std::array<int, 4> own{};
    thread.load_matrices(lane * 16, own.data());
    if (lane == 22) words = own;
  });
  EXPECT_EQ(words, (std::array{52, 132, 212, 292}));
}

// So lane 22 has column 5 of rows 4 and 5, as mma.sync wants them of a row-major B.
TEST(Executor, LdmatrixTransDealsEachColumnToFourLanes) {
  std::array<std::int16_t, 8> elements{};
  launch({1, 32, 32, 512}, 1, [&](Thread& thread) {
    const int lane = thread.thread();
    for (int i = 0; i < 8; ++i) thread.store<std::int16_t>(lane * 16 + i * 2, lane * 10 + i);
    std::array<std::int16_t, 8> own{};
    thread.load_matrices(lane * 16, own.data(), true);
    if (lane == 22) elements = own;
  });
  EXPECT_THAT(elements, testing::ElementsAre(45, 55, 125, 135, 205, 215, 285, 295));
}

TEST(Executor, RunsEveryThreadOnceInOrdersThatVary) {
  std::set<Index> first_blocks, first_waves;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    std::vector<Index> order;
    launch({12, 256, 64}, seed,
           [&](Thread& thread) { order.push_back(thread.block() * 256 + thread.thread()); });
    ASSERT_EQ(order.size(), 12 * 256);
    EXPECT_EQ(std::set(order.begin(), order.end()).size(), order.size());
    first_blocks.insert(order[0] / 256);
    first_waves.insert(order[0] % 256 / 64);
  }
  EXPECT_GT(first_blocks.size(), 4);
  EXPECT_EQ(first_waves.size(), 4);
}

TEST(Executor, WithoutABarrierAWaveReadsPoison) {
  for (const bool waits : {true, false}) {
    int poisoned = 0;
    launch({3, 64, 32, 256}, 1, [&](Thread& thread) {
      thread.store(thread.thread() * 4, 1.0F);
      if (waits) thread.barrier();
      poisoned += std::isnan(thread.load<float>((thread.thread() ^ 32) * 4)) ? 1 : 0;
    });
    EXPECT_EQ(poisoned, waits ? 0 : 3 * 32);
  }
}

TEST(Executor, AnAsynchronousCopyArrivesOnlyWhenItIsAwaited) {
  alignas(16) const std::array<float, 4> source = {1, 2, 3, 4};
  launch({1, 32, 32, 1024}, 1, [&](Thread& thread) {
    const int own = thread.thread() * 16;
    thread.store(own, 9.0F);
    thread.copy_async(own, reinterpret_cast<const std::byte*>(source.data()));
    EXPECT_TRUE(std::isnan(thread.load<float>(own)));
    thread.commit_copies();
    thread.copy_async(512 + own, nullptr);
    thread.commit_copies();
    thread.wait_for_copies(2);
    EXPECT_TRUE(std::isnan(thread.load<float>(own)));
    thread.wait_for_copies(1);
    EXPECT_EQ(thread.load<float>(own + 12), 4);
    EXPECT_TRUE(std::isnan(thread.load<float>(512 + own)));
    thread.wait_for_copies(0);
    EXPECT_EQ(thread.load<float>(512 + own), 0);
  });
}

std::string fault_of(const std::function<void(Thread&)>& kernel) {
  try {
    launch({2, 64, 32, 64}, 1, kernel);
  } catch (const KernelFault& fault) {
    return fault.what();
  }
  return "";
}

TEST(Executor, ReportsWhatAGpuLeavesUndefined) {
  const auto barrier_below = [](int limit) {
    return [limit](Thread& thread) {
      if (thread.thread() < limit) thread.barrier();
    };
  };
  EXPECT_EQ(fault_of(barrier_below(64)), "");
  EXPECT_THAT(fault_of(barrier_below(32)), HasSubstr("divergent barrier"));
  EXPECT_THAT(fault_of(barrier_below(63)), HasSubstr("divergent barrier"));
  const auto two_barriers = [](Thread& thread) {
    if (thread.thread() < 32) return thread.barrier();
    thread.barrier();
  };
  EXPECT_THAT(fault_of(two_barriers), HasSubstr("the barrier of executor_test.cpp:"));
  EXPECT_THAT(fault_of([](Thread& thread) {
                std::array<int, 4> words{};
                if (thread.thread() != 7) thread.load_matrices(0, words.data());
              }),
              HasSubstr("divergent wave"));
  EXPECT_THAT(fault_of([](Thread& thread) {
                static constexpr auto kWmma = wmma(Family::rdna3, DataType::s8);
                std::array<int, 8> factor{thread.thread()}, sums{};
                thread.multiply(kWmma, factor.data(), factor.data(), sums.data());
              }),
              HasSubstr("halves of a wave"));

  EXPECT_EQ(fault_of([](Thread& thread) { thread.store(60, 0); }), "");
  EXPECT_THAT(fault_of([](Thread& thread) { thread.store(64, 0); }), HasSubstr("out-of-range"));
  EXPECT_THAT(fault_of([](Thread& thread) { thread.load<int>(-4); }), HasSubstr("out-of-range"));
  EXPECT_THAT(fault_of([](Thread& thread) { thread.load<int>(2); }),
              HasSubstr("misaligned shared"));
  alignas(8) std::array<std::byte, 8> bytes{};
  EXPECT_THAT(fault_of([&](Thread& thread) { thread.read<int>(&bytes[2]); }),
              HasSubstr("misaligned global"));
}

}  // namespace
}  // namespace assay::emulation::gpu
