// The implicit GEMM. A block computes one tile of one contraction, a step of the depth at a time:
// while its waves multiply one panel, the next step arrives in the other.
#pragma once

#include "optimized/gpu/atoms/atom.h"
#include "optimized/gpu/kernels/fetch.h"
#include "optimized/gpu/kernels/tile_steps.h"

namespace assay::optimized::gpu {

template <Architecture kArchitecture, AtomKind kKind, int kTile,
          class TheAtom = Atom<kArchitecture, kKind>>
class TileKernel {
 public:
  template <class Gpu>
  static ASSAY_DEVICE void run(Gpu& gpu, const Job& job) {
    if (is_outside_group(gpu, opaque(job), memory().tile)) return;
    Sums sums = {};
    const Word terms = add_products(gpu, job, assignment_of(job, gpu.block()), sums);
    gpu.barrier();  // The panels are about to be overwritten.
    store_sums(gpu, opaque(job), assignment_of(opaque(job), gpu.block()), sums, terms);
  }

 private:
  static constexpr TileMemory memory() { return tile_memory(kArchitecture, kKind, kTile); }

  static constexpr int kRows = tile_of(kTile).rows, kColumns = tile_of(kTile).columns;
  static constexpr int kWaveRows = tile_of(kTile).wave_rows();
  static constexpr int kWaveColumns = tile_of(kTile).wave_columns();
  static constexpr int kAtomsDown = kWaveRows / kAtomSide, kAtomsAcross = kWaveColumns / kAtomSide;
  static constexpr int kWaveSize = wave_size(kArchitecture);
  static constexpr int kThreads = tile_of(kTile).threads(kArchitecture);
  static constexpr int kChunks = step_chunks(kArchitecture);

  using Sums = typename TheAtom::Sum[kAtomsDown][kAtomsAcross][TheAtom::kSums];

  // The first row and column of a thread's wave, within the tile.
  static ASSAY_DEVICE int wave_row(int thread) {
    return thread / kWaveSize / (kColumns / kWaveColumns) * kWaveRows;
  }
  static ASSAY_DEVICE int wave_column(int thread) {
    return thread / kWaveSize % (kColumns / kWaveColumns) * kWaveColumns;
  }

  // Returns the number of terms in each sum, padding included. In round r, step r is fetched, step
  // r - 1 is multiplied and the depths of step r + 1 are located; so one barrier is enough.
  template <class Gpu>
  static ASSAY_DEVICE Word add_products(Gpu& gpu, const Job& job, const Assignment& work,
                                        Sums& sums) {
    constexpr TileMemory kMemory = memory();
    constexpr int kDepth = kMemory.step_depth(), kBytes = kMemory.element_bytes;
    const Part& part = *work.part;
    const TilePlace place = place_of(work, kMemory.tile);
    const bool has_outputs = place.row + wave_row(gpu.thread()) < part.row.count &&
                             place.column + wave_column(gpu.thread()) < part.column.count;
    ChunkFetcher<kArchitecture, 0, 0, kRows, kThreads> a(gpu, job, part);
    ChunkFetcher<kArchitecture, 1, kRows, kColumns, kThreads> b(gpu, job, part);
    const bool looks_up = a.way() != Fetch::dense || b.way() != Fetch::dense;
    note_lines(gpu, part, place, kMemory, kThreads);

    Word terms = opaque(Word{0});
    int buffer = 1;
    ASSAY_ROLLED
    for (Index depth = work.depth_begin - kDepth;; depth += kDepth, buffer ^= 1) {
      const bool fetches = work.depth_begin <= depth && depth < work.depth_end;
      if (fetches) {
        a.begin(gpu, part, kMemory, buffer, depth, work.depth_end);
        b.begin(gpu, part, kMemory, buffer, depth, work.depth_end);
        ASSAY_ROLLED
        for (int side = a.in_chunks() ? 1 : 0; side < (b.in_chunks() ? 1 : 2); ++side) {
          gather(gpu, opaque(job), part,
                 {side, (side == 0 ? a.way() : b.way()) == Fetch::across, kMemory.panel(buffer),
                  side * kRows, side == 0 ? kRows : kColumns, kChunks, kMemory.lines(),
                  kMemory.depths(buffer), kThreads},
                 kBytes);
        }
      }
      if (looks_up && depth + kDepth < work.depth_end) {
        note_depths(gpu, kMemory.depths(buffer ^ 1), part.depth, depth + kDepth, kChunks, kBytes,
                    kThreads);
      }
      if (depth > work.depth_begin) {
        if (has_outputs) multiply(gpu, job, kMemory.panel(buffer ^ 1), sums);
        if (kKind == AtomKind::s8 && needs_line_sums(opaque(job))) {
          add_line_sums(gpu, opaque(job), kMemory, buffer ^ 1, kThreads);
        }
        terms += kDepth;
      }
      if (depth >= work.depth_end) return terms;
      if (fetches) {
        a.finish(gpu, kMemory.panel(buffer));
        b.finish(gpu, kMemory.panel(buffer));
      }
      gpu.barrier();
    }
  }

  template <class Gpu>
  static ASSAY_DEVICE void multiply(Gpu& gpu, const Job& job, int panel, Sums& sums) {
    if constexpr (TheAtom::kChunks == 1) {
      ASSAY_ROLLED
      for (int chunk = 0; chunk < kChunks; ++chunk) multiply_slice(gpu, job, panel, chunk, sums);
    } else {
      ASSAY_UNROLLED
      for (int chunk = 0; chunk < kChunks; chunk += TheAtom::kChunks) {
        multiply_slice(gpu, job, panel, chunk, sums);
      }
    }
  }

  template <class Gpu>
  static ASSAY_DEVICE void multiply_slice(Gpu& gpu, const Job& job, int panel, int chunk,
                                          Sums& sums) {
    constexpr int kLineBytes = kChunks * kChunkBytes;
    const int lane = gpu.thread() % kWaveSize;
    const int rows = panel + wave_row(gpu.thread()) * kLineBytes;
    const int columns = panel + (kRows + wave_column(gpu.thread())) * kLineBytes;
    typename TheAtom::A a[kAtomsDown];
    ASSAY_UNROLLED
    for (int i = 0; i < kAtomsDown; ++i) {
      a[i] = TheAtom::load_a(gpu, rows + i * kAtomSide * kLineBytes, chunk, lane);
      if constexpr (kKind == AtomKind::s8) flip(a[i], job.sources[0].flip);
    }
    ASSAY_UNROLLED
    for (int j = 0; j < kAtomsAcross; ++j) {
      auto b = TheAtom::load_b(gpu, columns + j * kAtomSide * kLineBytes, chunk, lane);
      if constexpr (kKind == AtomKind::s8) flip(b, job.sources[1].flip);
      ASSAY_UNROLLED
      for (int i = 0; i < kAtomsDown; ++i) TheAtom::multiply(gpu, a[i], b, sums[i][j]);
    }
  }

  // One row of waves at a time puts its sums in shared memory, and the whole block finishes them.
  template <class Gpu>
  static ASSAY_DEVICE void store_sums(Gpu& gpu, const Job& job, const Assignment& work,
                                      const Sums& sums, Word terms) {
    constexpr TileMemory kMemory = memory();
    note_outputs(gpu, job, work, kMemory, kThreads);
    ASSAY_ROLLED
    for (int first_row = 0; first_row < kRows; first_row += kWaveRows) {
      if (first_row > 0) gpu.barrier();
      if (wave_row(gpu.thread()) == first_row) {
        if (work.part->quads_down) {
          share_sums(gpu, sums, true);
        } else {
          share_sums(gpu, sums, false);
        }
      }
      gpu.barrier();
      finish_rows(gpu, job, *work.part, kMemory, first_row, terms, kThreads);
    }
  }

  template <class Gpu>
  static ASSAY_DEVICE void share_sums(Gpu& gpu, const Sums& sums, bool quads_down) {
    constexpr TileMemory kMemory = memory();
    const int lane = opaque(gpu.thread() % kWaveSize);
    ASSAY_UNROLLED
    for (int atom = 0; atom < kAtomsDown * kAtomsAcross; ++atom) {
      const int i = atom / kAtomsAcross, j = atom % kAtomsAcross;
      ASSAY_UNROLLED
      for (int sum = 0; sum < TheAtom::kSums; ++sum) {
        const int row = i * kAtomSide + TheAtom::row(lane, sum);
        const int column = wave_column(gpu.thread()) + j * kAtomSide + TheAtom::column(lane, sum);
        gpu.store(sum_offset(kMemory, quads_down, row, column), sums[i][j][sum]);
      }
    }
  }
};

}  // namespace assay::optimized::gpu
