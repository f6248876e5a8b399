// The matrix instructions, from the vendors' documents. This shares nothing with the kernels'
// atoms.
#pragma once

#include <cstdint>
#include <span>

#include "problems/tensor/data_type.h"

namespace assay::emulation::gpu {

// cdna is v_mfma_*_16x16xK, rdna3 and rdna4 are v_wmma_*_16x16x16 on 32 lanes, and nvidia is
// mma.sync.m16n8kK.
enum class Family { cdna, rdna3, rdna4, nvidia };

// D += A B, where A is 16 by depth. D is f32, or s32 for s8.
struct MatrixInstruction {
  Family family;
  DataType a, b;
  int depth;
  bool flushes_subnormals = false;

  constexpr int lanes() const { return family == Family::cdna ? 64 : 32; }
  constexpr int columns() const { return family == Family::nvidia ? 8 : 16; }
  constexpr int sums_in_lane() const { return 16 * columns() / lanes(); }

  // How many lanes hold each cell of A and of B.
  constexpr int copies() const { return family == Family::rdna3 ? 2 : 1; }
};

struct Cell {
  int row, column;

  bool operator==(const Cell&) const = default;
};

// Which cell a lane holds. Its elements count up from the low bits of its first register.
Cell cell_of_a(const MatrixInstruction& instruction, int lane, int element);
Cell cell_of_b(const MatrixInstruction& instruction, int lane, int element);
Cell cell_of_d(const MatrixInstruction& instruction, int lane, int element);

// Where a lane keeps its registers.
struct LaneRegisters {
  const void *a, *b;
  void* d;
};

// Sums in f32, to nearest and in the order of the depth. Hardware rounds otherwise. Returns
// false, and does nothing, where two lanes that must hold the same cells do not.
bool multiply(const MatrixInstruction& instruction, std::span<const LaneRegisters> lanes);

// ldmatrix.x4 with 16-bit elements: each of 32 lanes names a row of 16 bytes, and gets four words.
void load_matrices(std::span<const LaneRegisters> lanes, bool transposed);

}  // namespace assay::emulation::gpu
