// Keeps the steps of both factors coming while a block multiplies. On NVIDIA they go round a ring
// of stages. Elsewhere one step is in shared memory, and the next on its way to registers.
#pragma once

#include "optimized/gpu/kernels/fetch.h"
#include "optimized/gpu/kernels/tile_steps.h"

namespace assay::optimized::gpu {

// A device compiles a loop for each of these that it is given.
struct Route {
  bool dense, transposed_a, transposed_b;
};

template <Architecture kArchitecture, AtomKind kKind, int kTile>
class Pipeline {
 public:
  // The table of lines is ready.
  template <class Gpu>
  ASSAY_DEVICE Pipeline(Gpu& gpu, const Job& job, const Assignment& work, const Position& batch,
                        const Route& route)
      : walk_(work.part->walk),
        a_(gpu, job, walk_, start_of(job, 0, batch.a), memory().lines(), 0, route.transposed_a),
        b_(gpu, job, walk_, start_of(job, 1, batch.b), memory().lines(), kRows, route.transposed_b),
        dense_(route.dense),
        depth_(uniform(static_cast<Word>(work.depth_begin))),
        end_(uniform(static_cast<Word>(work.depth_end))),
        steps_left_(static_cast<int>((end_ - depth_ + kDepth - 1) / kDepth)) {}

  ASSAY_DEVICE int steps_left() const { return steps_left_; }
  ASSAY_DEVICE int stage() const { return stage_; }

  // Returns with the first step in place.
  template <class Gpu>
  ASSAY_DEVICE void start(Gpu& gpu) {
    gpu.barrier();  // The table is about to be overwritten.
    if (dense_) {
      const Word last = depth_ + (steps_left_ - 1) * kDepth;
      a_.request_last(gpu, 0, depth_, last, end_);
      b_.request_last(gpu, kPanelOfB, depth_, last, end_);
      set_advancing(kAsynchronous || steps_left_ > 2);
    } else {
      request(gpu, 0, 0);
    }
    if constexpr (kAsynchronous) {
      gpu.commit_copies();
      ASSAY_ROLLED
      for (int stage = 1; stage < kAhead; ++stage) {
        request(gpu, stage * kStageBytes, stage);
        gpu.commit_copies();
      }
      gpu.template wait_for_copies<kAhead - 1>();
    } else {
      deposit(gpu);
      request(gpu, 0, 1);
    }
    gpu.barrier();
  }

  // Returns how many steps will be left at the end of a run, in which all requests are alike.
  ASSAY_DEVICE int begin_run() {
    if (kAsynchronous || !dense_) return 0;
    const bool advances = steps_left_ > kAhead + 1;
    set_advancing(advances);
    return advances ? kAhead + 1 : 0;
  }

  // This thread has read all that it needs of the present step.
  template <class Gpu>
  ASSAY_DEVICE void release(Gpu& gpu) {
    if constexpr (kAsynchronous) {
      gpu.template wait_for_copies<kAhead - 2>();
    } else {
      gpu.wait_for_reads();
    }
    gpu.barrier();
    if constexpr (!kAsynchronous) deposit(gpu);
    request(gpu, stage_, kAhead);
    --steps_left_;
    if constexpr (kAsynchronous) {
      gpu.commit_copies();
      stage_ = stage_ == (kAhead - 1) * kStageBytes ? 0 : stage_ + kStageBytes;
    }
  }

  // After this, the next step may be read.
  template <class Gpu>
  ASSAY_DEVICE void acquire(Gpu& gpu) const {
    if constexpr (!kAsynchronous) gpu.barrier();
  }

 private:
  static ASSAY_DEVICE TileMemory memory() {
    constexpr TileMemory kMemory = tile_memory(kArchitecture, kKind, kTile);
    return kMemory;
  }

  static constexpr bool kAsynchronous = copies_asynchronously(kArchitecture);
  static constexpr int kAhead = kAsynchronous ? tile_memory(kArchitecture, kKind, kTile).stages : 2;
  static constexpr int kRows = tile_of(kTile).rows, kColumns = tile_of(kTile).columns;
  static constexpr int kThreads = tile_of(kArchitecture, kTile).threads(kArchitecture);
  static constexpr int kBytes = operand_bytes(kKind);
  static constexpr int kLineBytes = step_chunks(kArchitecture) * kChunkBytes;
  static constexpr int kDepth = kLineBytes / kBytes;
  static constexpr int kPanelOfB = kRows * kLineBytes,
                       kStageBytes = (kRows + kColumns) * kLineBytes;

  static ASSAY_DEVICE const std::byte* start_of(const Job& job, int side, Index elements) {
    return address_of(job, job.sources[side].place) + uniform(elements) * kBytes;
  }

  ASSAY_DEVICE void set_advancing(bool advances) {
    a_.set_advancing(advances);
    b_.set_advancing(advances);
  }

  // Of the step that is `ahead` of the present one. Past the end, registers get the last again,
  // which spares the dense loop a branch.
  template <class Gpu>
  ASSAY_DEVICE void request(Gpu& gpu, int stage, int ahead) {
    const bool wanted = ahead < steps_left_;
    if (dense_) {
      a_.request_next(gpu, stage, wanted);
      b_.request_next(gpu, stage + kPanelOfB, wanted);
      return;
    }
    if (!wanted) return;
    const Word own = depth_ + a_.depth_of(0);
    const Displacement displacement = displacement_of(walk_, own, kBytes);
    a_.request_at(gpu, stage, displacement, own < end_, walk_);
    b_.request_at(gpu, stage + kPanelOfB, displacement, own < end_, walk_);
    depth_ += kDepth;
  }

  template <class Gpu>
  ASSAY_DEVICE void deposit(Gpu& gpu) const {
    a_.deposit(gpu, 0);
    b_.deposit(gpu, kPanelOfB);
  }

  const Walk walk_;
  ChunkFetcher<kArchitecture, 0, kRows, kThreads, kBytes> a_;
  ChunkFetcher<kArchitecture, 1, kColumns, kThreads, kBytes> b_;
  bool dense_;
  Word depth_, end_;
  int steps_left_, stage_ = 0;
};

}  // namespace assay::optimized::gpu
