// The implicit GEMM. A block computes one tile of one contraction, a step of the depth at a time.
#pragma once

#include "optimized/gpu/atoms/atom.h"
#include "optimized/gpu/kernels/pipeline.h"
#include "optimized/gpu/kernels/plain_epilogue.h"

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
  static constexpr TileMemory memory() {
    constexpr TileMemory kMemory = tile_memory(kArchitecture, kKind, kTile);
    return kMemory;
  }

  static constexpr int kRows = tile_of(kTile).rows, kColumns = tile_of(kTile).columns;
  static constexpr int kWaveRows = tile_of(kArchitecture, kTile).wave_rows();
  static constexpr int kWaveColumns = tile_of(kArchitecture, kTile).wave_columns();
  static constexpr int kAtomsDown = kWaveRows / kAtomSide, kAtomsAcross = kWaveColumns / kAtomSide;
  static constexpr int kWaveSize = wave_size(kArchitecture);
  static constexpr int kThreads = tile_of(kArchitecture, kTile).threads(kArchitecture);
  static constexpr int kChunks = step_chunks(kArchitecture);
  static constexpr Instruction kInstruction = instruction_of(kArchitecture, kKind);

  using ThePipeline = Pipeline<kArchitecture, kKind, kTile>;
  using Sums = typename TheAtom::Sum[kAtomsDown][kAtomsAcross][TheAtom::kSums];

  // What a lane gives to its wave's atoms, for one atom's depth.
  struct Slice {
    typename TheAtom::A a[kAtomsDown];
    typename TheAtom::B b[kAtomsAcross];
  };

  struct Stage {
    int begin, chunks;
    Route route;
    int wave_row, wave_column;
  };

  // The first row and column of a thread's wave, within the tile.
  static ASSAY_DEVICE int wave_row(unsigned thread) {
    return thread / kWaveSize / (kColumns / kWaveColumns) % (kRows / kWaveRows) * kWaveRows;
  }
  static ASSAY_DEVICE int wave_column(unsigned thread) {
    return thread / kWaveSize % (kColumns / kWaveColumns) * kWaveColumns;
  }

  // Returns the number of terms in each sum, padding included.
  template <class Gpu>
  static ASSAY_DEVICE Word add_products(Gpu& gpu, const Job& job, const Assignment& work,
                                        Sums& sums) {
    const Part& part = *work.part;
    const TilePlace place = place_of(work, memory().tile);
    Position batch;
    locate(part.batch, place.batch, batch);

    // A plan cannot know this: tensors are aligned to their element only.
    const bool streams = part.loop != Loop::gathering && work.depth_begin < work.depth_end &&
                         is_aligned(address_of(job, job.sources[0].place), kChunkBytes) &&
                         is_aligned(address_of(job, job.sources[1].place), kChunkBytes);
    Position origin = part.origin;
    advance(origin, batch, streams ? 0 : 1);
    note_lines(gpu, part, place, origin, memory(), kThreads);
    if (uniform(Word{streams}) == 0) return gather_products(gpu, job, work, place, sums);

    gpu.barrier();
    if constexpr (takes_transposed(kArchitecture, kKind, kTile)) {
      const bool a = uniform(Word{part.fetch[0] == Fetch::transposed}) != 0;
      const bool b = uniform(Word{part.fetch[1] == Fetch::transposed}) != 0;
      if (a && b) return stream_products(gpu, job, work, batch, {true, true, true}, sums);
      if (a) return stream_products(gpu, job, work, batch, {true, true, false}, sums);
      if (b) return stream_products(gpu, job, work, batch, {true, false, true}, sums);
    }
    if constexpr (has_dense_loop(kArchitecture, kKind, kTile)) {
      if (uniform(Word{part.loop == Loop::dense}) != 0) {
        return stream_products(gpu, job, work, batch, {true, false, false}, sums);
      }
    }
    return stream_products(gpu, job, work, batch, {false, false, false}, sums);
  }

  template <class Gpu>
  static ASSAY_DEVICE_LARGE Word stream_products(Gpu& gpu, const Job& job, const Assignment& work,
                                                 const Position& batch, const Route& route,
                                                 Sums& sums) {
    ThePipeline pipeline(gpu, opaque(job), work, batch, route);
    const Word terms = opaque(pipeline.steps_left() * memory().step_depth());
    pipeline.start(gpu);
    Stage stage = stage_of(gpu, kChunks, route);
    Slice slice;
    if constexpr (kInstruction == Instruction::mma) slice = load(gpu, job, stage, 0);
    ASSAY_ROLLED
    do {
      const int end = pipeline.begin_run();
      ASSAY_ROLLED
      do {
        take_step(gpu, job, pipeline, stage, slice, sums);
      } while (pipeline.steps_left() != end);
    } while (pipeline.steps_left() != 0);
    return terms;
  }

  // The last slice is multiplied after the stage is given back, while chunks are moving.
  template <class Gpu>
  static ASSAY_DEVICE void take_step(Gpu& gpu, const Job& job, ThePipeline& pipeline, Stage& stage,
                                     Slice& slice, Sums& sums) {
    if constexpr (kInstruction == Instruction::mma) {
      ASSAY_UNROLLED
      for (int chunk = TheAtom::kChunks; chunk < kChunks; chunk += TheAtom::kChunks) {
        multiply_and_load(gpu, job, stage, chunk, slice, sums);
      }
    } else if constexpr (kInstruction == Instruction::fma) {
      multiply_up_to(gpu, job, stage, kChunks, sums);
    } else if constexpr (kInstruction == Instruction::mfma) {
      static_assert(kChunks == 2 * TheAtom::kChunks);
      slice = load(gpu, job, stage, 0);
      multiply_and_load(gpu, job, stage, TheAtom::kChunks, slice, sums);
    } else {
      multiply_up_to(gpu, job, stage, kChunks - TheAtom::kChunks, sums);
      slice = load(gpu, job, stage, kChunks - TheAtom::kChunks);
    }
    sum_lines(gpu, job, stage);
    pipeline.release(gpu);
    stage.begin = pipeline.stage();
    if constexpr (kInstruction == Instruction::mma) {
      multiply_and_load(gpu, job, stage, 0, slice, sums);
    } else if constexpr (kInstruction != Instruction::fma) {
      multiply(gpu, slice, sums);
      if (stage.route.dense) gpu.template interleave<(kRows + kColumns) * kChunks / kThreads>();
    }
    pipeline.acquire(gpu);
  }

  template <class Gpu>
  static ASSAY_DEVICE Word gather_products(Gpu& gpu, const Job& job, const Assignment& work,
                                           const TilePlace& place, Sums& sums) {
    constexpr TileMemory kMemory = memory();
    const Part& part = *work.part;
    const Stage stage = stage_of(gpu, kGatherChunks, {});
    const bool has_outputs = place.row + stage.wave_row < part.row.count &&
                             place.column + stage.wave_column < part.column.count;
    Word terms = opaque(Word{0});
    ASSAY_ROLLED
    for (Index depth = work.depth_begin; depth < work.depth_end; depth += kMemory.gather_depth()) {
      note_depths(gpu, kMemory.depths(), part.depth, depth, kGatherChunks, kMemory.element_bytes,
                  kThreads);
      gpu.barrier();
      ASSAY_ROLLED
      for (int side = 0; side < 2; ++side) {
        gather(gpu, opaque(job), part,
               {side, part.fetch[side], panel_of(stage, side), kMemory.lines(), kMemory.depths(),
                side * kRows, kThreads},
               kMemory.element_bytes);
      }
      gpu.barrier();
      if (has_outputs) multiply_up_to(gpu, job, stage, kGatherChunks, sums);
      sum_lines(gpu, job, stage);
      terms += kMemory.gather_depth();
    }
    return terms;
  }

  template <class Gpu>
  static ASSAY_DEVICE Stage stage_of(Gpu& gpu, int chunks, const Route& route) {
    return {0, chunks, route, opaque(wave_row(gpu.thread())), opaque(wave_column(gpu.thread()))};
  }

  static ASSAY_DEVICE Panel panel_of(const Stage& stage, int side) {
    if (side == 0)
      return {stage.begin, kRows, stage.chunks, stage.route.transposed_a, stage.wave_row};
    return {stage.begin + kRows * stage.chunks * kChunkBytes, kColumns, stage.chunks,
            stage.route.transposed_b, stage.wave_column};
  }

  template <class Gpu>
  static ASSAY_DEVICE void sum_lines(Gpu& gpu, const Job& job, const Stage& stage) {
    if (kKind == AtomKind::s8 && has_zero_points(opaque(job))) {
      add_line_sums(gpu, opaque(job), memory(), stage.begin, stage.chunks, kThreads);
    }
  }

  template <class Gpu>
  static ASSAY_DEVICE Slice load(Gpu& gpu, const Job& job, const Stage& stage, int chunk) {
    const int lane = gpu.thread() & (kWaveSize - 1);
    Slice slice;
    ASSAY_UNROLLED
    for (int i = 0; i < kAtomsDown; ++i) {
      slice.a[i] = TheAtom::load_a(gpu, panel_of(stage, 0), i * kAtomSide, chunk, lane);
      if constexpr (kKind == AtomKind::s8) flip(slice.a[i], job.sources[0].flip);
    }
    ASSAY_UNROLLED
    for (int j = 0; j < kAtomsAcross; ++j) {
      slice.b[j] = TheAtom::load_b(gpu, panel_of(stage, 1), j * kAtomSide, chunk, lane);
      if constexpr (kKind == AtomKind::s8) flip(slice.b[j], job.sources[1].flip);
    }
    return slice;
  }

  template <class Gpu>
  static ASSAY_DEVICE void multiply(Gpu& gpu, const Slice& slice, Sums& sums) {
    ASSAY_UNROLLED
    for (int j = 0; j < kAtomsAcross; ++j) {
      ASSAY_UNROLLED
      for (int i = 0; i < kAtomsDown; ++i)
        TheAtom::multiply(gpu, slice.a[i], slice.b[j], sums[i][j]);
    }
  }

  // The next slice is on its way while this one is multiplied.
  template <class Gpu>
  static ASSAY_DEVICE void multiply_and_load(Gpu& gpu, const Job& job, const Stage& stage,
                                             int chunk, Slice& slice, Sums& sums) {
    const Slice next = load(gpu, job, stage, chunk);
    multiply(gpu, slice, sums);
    slice = next;
  }

  template <class Gpu>
  static ASSAY_DEVICE void multiply_up_to(Gpu& gpu, const Job& job, const Stage& stage, int end,
                                          Sums& sums) {
    ASSAY_ROLLED
    for (int chunk = 0; chunk < end; chunk += TheAtom::kChunks) {
      multiply(gpu, load(gpu, job, stage, chunk), sums);
    }
  }

  // As many rows at a time as fit go to shared memory, and the whole block finishes them.
  template <class Gpu>
  static ASSAY_DEVICE void store_sums(Gpu& gpu, const Job& job, const Assignment& work,
                                      const Sums& sums, Word terms) {
    constexpr TileMemory kMemory = memory();
    const Part& part = *work.part;
    note_outputs(gpu, job, work, kMemory, kThreads);
    if (is_plain(opaque(job), part) && job.output.plain.fused) {
      note_scales_and_biases(gpu, opaque(job), work, kMemory, kThreads);
    }
    ASSAY_ROLLED
    for (int first_row = 0; first_row < kRows; first_row += kMemory.pass_rows) {
      if (first_row > 0) gpu.barrier();
      if (part.quads_down) {
        share_sums(gpu, sums, first_row, true);
      } else {
        share_sums(gpu, sums, first_row, false);
      }
      gpu.barrier();
      if (is_plain(opaque(job), part)) {
        finish_plainly(gpu, opaque(job), part.quads_down, kMemory, first_row, kThreads);
      } else {
        finish_rows(gpu, opaque(job), part, kMemory, first_row, terms, kThreads);
      }
    }
  }

  template <class Gpu>
  static ASSAY_DEVICE void share_sums(Gpu& gpu, const Sums& sums, int first_row, bool quads_down) {
    constexpr TileMemory kMemory = memory();
    const int thread = opaque(gpu.thread()), lane = thread & (kWaveSize - 1);
    ASSAY_UNROLLED
    for (int i = 0; i < kAtomsDown; ++i) {
      const int top = wave_row(thread) + i * kAtomSide - first_row;
      if (top < 0 || top >= kMemory.pass_rows) continue;
      ASSAY_UNROLLED
      for (int j = 0; j < kAtomsAcross; ++j) {
        ASSAY_UNROLLED
        for (int sum = 0; sum < TheAtom::kSums; ++sum) {
          const int column = wave_column(thread) + j * kAtomSide + TheAtom::column(lane, sum);
          gpu.store(sum_offset(kMemory, quads_down, top + TheAtom::row(lane, sum), column),
                    sums[i][j][sum]);
        }
      }
    }
  }
};

}  // namespace assay::optimized::gpu
