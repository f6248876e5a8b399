// Algorithms write a program: launches, the tables that they read, and the buffers between them.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "optimized/gpu/kernels/job.h"
#include "optimized/gpu/planner.h"
#include "optimized/lowering/lower.h"
#include "optimized/planning/workspace.h"

namespace assay::optimized::gpu {

// A plan cannot know whether both factors will start at multiples of 16 bytes.
enum class When { always, aligned, misaligned };

struct Launch {
  int kernel = 0;
  Index blocks = 0;
  Job job;
  std::size_t first_tensor = 0;  // The one that the job's first tensor slot is given.
  When when = When::always;
};

// How a plan's arithmetic departs from IEEE.
struct Numerics {
  bool flushes_subnormals = false;
  bool truncates_sums = false;
};

struct Program {
  DeviceInfo device;
  std::size_t tensor_count = 0;
  std::vector<Launch> prepare, run;
  std::vector<std::byte> tables;
  BufferLayout workspace, packed;
  Numerics numerics;
  double nanoseconds = 0;  // Of `run`, by the model.
};

// Lists the tensors that a kernel's argument has no room for.
Program begin_program(const DeviceInfo& device, std::size_t tensor_count);

// Room for a copy or for partial sums. Throws ScheduleError where the buffer would be too large.
BufferOffset reserve(Program& program, Slot buffer, const Dims& extents, Index element_bytes);

// Returns the offset.
Index add_table(Program& program, std::span<const std::byte> bytes);

// A factor, wherever it now is.
struct Input {
  BufferOffset place;  // Without a slot, every element is 1.
  DataType type = DataType::f32;
  std::optional<DataType> may_round_to;
  std::optional<DataType> cast;  // The type to round it to first.
  std::optional<Operand> zero_point;
  bool constant = false;
  bool staged = false;        // The pack kernel wrote it, so it is in whole chunks.
  bool narrow_range = false;  // It was f16 or f8: no sum of such products is subnormal in f32.
};

// A contraction whose depth axes are in the order of the sum, innermost first.
struct Nest : Contraction {
  Index depth_multiple = 1;  // The innermost is padded to one.
};

// A Stage, as the algorithms rewrite it on the way to launches.
struct Product {
  std::array<Input, 2> inputs;
  BufferOffset out;
  Epilogue epilogue;
  std::vector<Nest> nests;
  std::map<std::size_t, BufferOffset> expanded;  // Operands that are read from a copy, by tensor.

  // Split s of the depth stores its sums `s * split_stride` further on, or adds them atomically.
  Index splits = 1, split_stride = 0;
  bool atomic = false;
};

// It is only right once `expand` has rewritten it.
Product product_of(const Stage& stage);

inline bool is_grouped(const Product& product) {
  return !product.nests.empty() && product.nests[0].row_offsets;
}

constexpr Index& on_side(Offsets& offsets, int side) { return side == 0 ? offsets.a : offsets.b; }
constexpr Index on_side(const Offsets& offsets, int side) {
  return side == 0 ? offsets.a : offsets.b;
}

}  // namespace assay::optimized::gpu
