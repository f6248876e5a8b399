// Hopper's GEMM. A block stays on its compute unit and takes tile after tile. One wave has the
// tensor memory accelerator fill a ring of stages, and two groups of four waves multiply them with
// wgmma, 64 rows each. Each stage has two barriers, which say that it is full and that it is empty.
#pragma once

#include "optimized/gpu/kernels/warpgroup_epilogue.h"

namespace assay::optimized::gpu {

// wgmma's descriptor of a panel, whose permutation is its 128-byte swizzle. Eight lines, or if it
// is transposed eight depths, take 1,024 bytes, and a strip of 64 lines 8,192.
constexpr std::uint64_t matrix_descriptor(Word address) {
  constexpr std::uint64_t kLeading = 8192 >> 4, kStride = 1024 >> 4, kSwizzle = 1;
  return (address & 0x3ffff) >> 4 | kLeading << 16 | kStride << 32 | kSwizzle << 62;
}

template <AtomKind kKind, int kColumns>
class WarpgroupKernel {
 public:
  template <class Gpu>
  static ASSAY_DEVICE void run(Gpu& gpu, const Job& job) {
    if (gpu.thread() == 0) {
      for (int stage = 0; stage < kWarpgroupStages; ++stage) {
        gpu.init_barrier(memory().full(stage), 1);
        gpu.init_barrier(memory().empty(stage), kMultiplyingWaves);
      }
      gpu.publish_barriers();
    }
    gpu.barrier();
    if (gpu.thread() >= 32 * kMultiplyingWaves) {
      gpu.give_registers();
      if (gpu.thread() < 32 * (kMultiplyingWaves + 1)) produce(gpu, job);
    } else {
      gpu.take_registers();
      consume(gpu, job);
    }
  }

 private:
  static constexpr WarpgroupMemory memory() { return {kColumns}; }
  static constexpr int kDepth = 128 / operand_bytes(kKind);

  using Sums = Word[kColumns / 2];

  // `phase` is the parity of the laps so far.
  struct Ring {
    int stage = 0, phase = 0;

    ASSAY_DEVICE void advance() {
      stage = (stage + 1) % kWarpgroupStages;
      phase ^= stage == 0 ? 1 : 0;
    }
  };

  template <class Gpu>
  static ASSAY_DEVICE void produce(Gpu& gpu, const Job& job) {
    Ring ring;
    ASSAY_ROLLED
    for (Index item = gpu.block(); item < job.count; item += job.blocks) {
      const Assignment work = assignment_of(job, item);
      const Part& part = *work.part;
      const TilePlace place = place_of(work, warpgroup_tile(kColumns));
      Position pixel = part.origin;
      locate(part.row, place.row, pixel);
      const auto batch = static_cast<int>(place.batch), end = static_cast<int>(work.depth_end);
      const auto row = static_cast<int>(place.row), column = static_cast<int>(place.column);
      ASSAY_ROLLED
      for (auto depth = static_cast<int>(work.depth_begin); depth < end; depth += kDepth) {
        // On the first lap this passes at once: a new barrier counts as past an odd phase.
        gpu.await(memory().empty(ring.stage), ring.phase ^ 1);
        if (gpu.thread() % 32 == 0) {
          const int full = memory().full(ring.stage);
          gpu.arrive_expecting(full, memory().stage_bytes());
          if (job.maps[0].by_pixels) {
            copy_pixels(gpu, job, part, memory().panel(ring.stage, 0), full, pixel, depth);
          } else {
            copy_lines(gpu, job, 0, ring.stage, kWarpgroupRows, row, depth, batch);
          }
          copy_lines(gpu, job, 1, ring.stage, kColumns, column, depth, batch);
        }
        gpu.sync_wave();
        ring.advance();
      }
    }
  }

  template <class Gpu>
  static ASSAY_DEVICE void copy_lines(Gpu& gpu, const Job& job, int side, int stage, int lines,
                                      int first, int depth, int batch) {
    const TensorMap& map = job.maps[side];
    const int panel = memory().panel(stage, side), full = memory().full(stage);
    if (map.sizes[2] == 1) batch = 0;
    if (!map.transposed) return gpu.copy_box(job, side, panel, full, depth, first, batch);
    ASSAY_UNROLLED
    for (int line = 0; line < lines; line += 64) {
      gpu.copy_box(job, side, panel + line * 128, full, first + line, depth, batch);
    }
  }

  // The part's `a` counts images along its rows and channels along its depth, and its coordinates
  // are the map's.
  template <class Gpu>
  static ASSAY_DEVICE void copy_pixels(Gpu& gpu, const Job& job, const Part& part, int panel,
                                       int full, const Position& pixel, int depth) {
    Position tap;
    locate(part.depth, depth, tap);
    gpu.copy_pixels(job, panel, full, static_cast<int>(tap.a), pixel.at, static_cast<int>(pixel.a),
                    tap.at);
  }

  template <class Gpu>
  static ASSAY_DEVICE void consume(Gpu& gpu, const Job& job) {
    Ring ring;
    ASSAY_ROLLED
    for (Index item = gpu.block(); item < job.count; item += job.blocks) {
      const Assignment work = assignment_of(job, item);
      const auto steps =
          static_cast<int>((work.depth_end - work.depth_begin + kDepth - 1) / kDepth);
      note_column_values(gpu, job, work, memory());
      Sums sums = {};
      constexpr bool kTurns = operand_bytes(kKind) == 2;
      const bool a = kTurns && job.maps[0].transposed, b = kTurns && job.maps[1].transposed;
      if (a && b) {
        multiply<kTurns, kTurns>(gpu, ring, steps, sums);
      } else if (a) {
        multiply<kTurns, false>(gpu, ring, steps, sums);
      } else if (b) {
        multiply<false, kTurns>(gpu, ring, steps, sums);
      } else {
        multiply<false, false>(gpu, ring, steps, sums);
      }
      finish_wave<kKind == AtomKind::s8>(gpu, job, assignment_of(job, item), memory(), sums);
    }
  }

  // A stage is given back one step late, so that a group always has instructions in flight.
  template <bool kTransposedA, bool kTransposedB, class Gpu>
  static ASSAY_DEVICE void multiply(Gpu& gpu, Ring& ring, int steps, Sums& sums) {
    const int own_rows = gpu.uniform_wave() / 4 * 64 * 128;
    const bool signals = gpu.thread() % 32 == 0;
    int previous = -1;
    gpu.pin(sums);
    ASSAY_ROLLED
    for (; steps > 0; --steps) {
      gpu.await(memory().full(ring.stage), ring.phase);
      const std::uint64_t a =
          matrix_descriptor(gpu.shared_address(memory().panel(ring.stage, 0) + own_rows));
      const std::uint64_t b = matrix_descriptor(gpu.shared_address(memory().panel(ring.stage, 1)));
      gpu.fence_multiplies();
      ASSAY_UNROLLED
      for (int slice = 0; slice < 4; ++slice) {
        // 32 bytes of each line, or 16 depths of a strip.
        gpu.template multiply_async<kKind, kTransposedA, kTransposedB>(
            a + slice * ((kTransposedA ? 2048 : 32) >> 4),
            b + slice * ((kTransposedB ? 2048 : 32) >> 4), sums);
      }
      gpu.commit_multiplies();
      gpu.template wait_for_multiplies<1>();
      if (signals && previous >= 0) gpu.arrive(memory().empty(previous));
      previous = ring.stage;
      ring.advance();
    }
    gpu.template wait_for_multiplies<0>();
    gpu.pin(sums);
    if (signals && previous >= 0) gpu.arrive(memory().empty(previous));
  }
};

}  // namespace assay::optimized::gpu
