// Hopper's asynchronous units, from the PTX manual and the driver's: mbarriers, the tensor memory
// accelerator and wgmma. Each does its work as late as is legal, so a kernel that does not wait for
// it sees poison or stale sums. This shares nothing with the kernels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <vector>

#include "harness/emulation/gpu/matrix.h"

namespace assay::emulation::gpu {

// The arguments of cuTensorMapEncodeTiled or cuTensorMapEncodeIm2col, with the 128-byte swizzle and
// zeros out of bounds. The axes are innermost first.
struct TensorMap {
  const std::byte* data = nullptr;
  int element_bytes = 2;
  std::vector<Index> sizes, strides;    // The strides are in bytes, and leave out the first axis.
  Index box_width = 0, box_height = 0;  // For im2col: channels, and pixels.
  std::vector<Index> lower, upper, steps;  // Of each spatial axis. Empty unless it is im2col.
};

// wgmma.mma_async.m64nNk16, or k32 for s8, with both factors in shared memory.
struct WarpgroupInstruction {
  DataType type;
  int columns;
  bool transposed_a, transposed_b;
};

// Which of a warp's 16 rows, and which column, a lane's sum is.
Cell cell_of_warpgroup_sum(int lane, int sum);

// Of one block. All of it may throw KernelFault.
class Hopper {
 public:
  explicit Hopper(std::span<std::byte> shared) : shared_(shared) {}

  // At the end of a block, which must have left nothing in flight.
  void finish();

  void init_barrier(int offset, int arrivals);
  void arrive(int offset, int expected_bytes);

  // Only here do a barrier's copies land, and only once it has had all its arrivals.
  bool has_completed(int offset, int parity);

  // The destination holds poison meanwhile. `taps` are im2col's offsets.
  void copy(int offset, int barrier, const TensorMap& map, std::vector<Index> start,
            std::vector<Index> taps);

  // A lane's `a` and `b` point to descriptors. Shared memory is read, and the sums are added to,
  // only when the wave waits for them.
  void fence(int wave) { waves_[wave].fenced = true; }
  void multiply(int wave, const WarpgroupInstruction& instruction,
                std::span<const LaneRegisters> lanes);
  void commit(int wave) { ++waves_[wave].groups; }
  void wait(int wave, int pending);

 private:
  struct Copy {
    int offset;
    TensorMap map;
    std::vector<Index> start, taps;
  };
  struct Barrier {
    int arrivals = 0, missing = 0, parity = 0;
    Index bytes = 0;
    std::vector<Copy> copies;
  };
  struct Multiply {
    WarpgroupInstruction instruction;
    std::uint64_t a, b;
    std::array<void*, 32> sums;
    int group;
  };
  struct Wave {
    bool fenced = false;
    int groups = 0;
    std::deque<Multiply> multiplies;
  };

  Barrier& barrier_at(int offset);
  void land(const Copy& copy);
  void execute(int wave, const Multiply& multiply) const;

  std::span<std::byte> shared_;
  std::map<int, Barrier> barriers_;
  std::map<int, Wave> waves_;
};

}  // namespace assay::emulation::gpu
