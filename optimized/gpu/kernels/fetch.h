// Brings whole chunks of one factor into a panel while the other panel is being multiplied: on
// sm_90 by asynchronous copies, and elsewhere through registers.
#pragma once

#include "optimized/gpu/kernels/gather.h"

namespace assay::optimized::gpu {

// A thread has the same chunk of every kLinesApart-th line.
template <Architecture kArchitecture, int kSide, int kFirstLine, int kLines, int kThreads>
class ChunkFetcher {
 public:
  template <class Gpu>
  ASSAY_DEVICE ChunkFetcher(Gpu& gpu, const Job& job, const Part& part)
      : data_(address_of(job, job.sources[kSide].place)),
        way_(part.fetch[kSide]),
        line_(kFirstLine + gpu.thread() / kChunks),
        chunk_(gpu.thread() % kChunks),
        padding_(opaque(padding_code(gpu, job, kSide) * 0x01010101U)) {
    // A plan cannot know this: tensors are aligned to their element only.
    if (in_chunks() && !is_aligned(data_, kChunkBytes)) way_ = Fetch::elements;
  }

  ASSAY_DEVICE Fetch way() const { return way_; }
  ASSAY_DEVICE bool in_chunks() const { return way_ <= Fetch::vectors; }

  template <class Gpu>
  ASSAY_DEVICE void begin(Gpu& gpu, const Part& part, const TileMemory& memory, int buffer,
                          Index depth, Index depth_end) {
    if (!in_chunks()) return;
    const int bytes = memory.element_bytes, panel = memory.panel(buffer);

    // All the look-ups come first: one that followed a copy into shared memory would wait for it.
    Index offsets[kCount];
    ASSAY_UNROLLED
    for (int i = 0; i < kCount; ++i) {
      offsets[i] = offset_in(gpu, memory.lines(), line_ + i * kLinesApart, kSide);
    }
    Index own_depth = depth + chunk_ * (kChunkBytes / bytes);
    Word inside = own_depth < depth_end ? kEveryLine : 0;  // A line that is not real repeats one.
    if (way_ == Fetch::vectors) {
      const Words limits = limits_of(part, kSide);
      const auto depth_at = gpu.template load<Words>(memory.depths(buffer).coordinates(chunk_));
      own_depth = offset_in(gpu, memory.depths(buffer), chunk_, kSide);
      inside = 0;
      ASSAY_UNROLLED
      for (int i = 0; i < kCount; ++i) {
        const int line = memory.lines().coordinates(line_ + i * kLinesApart);
        inside |= (exists(gpu.template load<Words>(line), depth_at, limits) ? 1U : 0U) << i;
      }
    }
    if (kAsynchronous && inside == kEveryLine) {
      ASSAY_UNROLLED
      for (int i = 0; i < kCount; ++i)
        request(gpu, panel, i, (offsets[i] + own_depth) * bytes, true);
      return;
    }
    ASSAY_UNROLLED
    for (int i = 0; i < kCount; ++i) {
      request(gpu, panel, i, (offsets[i] + own_depth) * bytes, (inside >> i & 1) != 0);
    }
  }

  template <class Gpu>
  ASSAY_DEVICE void finish(Gpu& gpu, int panel) const {
    if constexpr (kAsynchronous) {
      gpu.wait_for_copies();
    } else if (in_chunks()) {
      ASSAY_UNROLLED
      for (int i = 0; i < kCount; ++i) gpu.store(destination(panel, i), held_[i]);
    }
  }

 private:
  static constexpr bool kAsynchronous = kArchitecture == Architecture::sm_90;
  static constexpr int kChunks = step_chunks(kArchitecture);
  static constexpr int kLinesApart = kThreads / kChunks, kCount = kLines / kLinesApart;
  static constexpr Word kEveryLine = (1U << kCount) - 1;
  static_assert(kCount * kLinesApart == kLines);

  ASSAY_DEVICE int destination(int panel, int i) const {
    // Lines that are eight apart have the same permutation.
    const int near = i * kLinesApart % 8, far = i * kLinesApart - near;
    return panel + chunk_offset(kChunks, line_ + near, chunk_) + far * kChunks * kChunkBytes;
  }

  template <class Gpu>
  ASSAY_DEVICE void request(Gpu& gpu, int panel, int i, Index byte, bool inside) {
    const Words padding{{padding_, padding_, padding_, padding_}};
    if constexpr (!kAsynchronous) {
      held_[i] = padding;
      if (inside) held_[i] = gpu.template read<Words>(data_ + byte);
    } else if (inside) {
      gpu.copy_async(destination(panel, i), data_ + byte);
    } else {
      gpu.store(destination(panel, i), padding);
    }
  }

  const std::byte* data_;
  Fetch way_;
  int line_, chunk_;
  Word padding_;
  Words held_[kAsynchronous ? 1 : kCount] = {};
};

}  // namespace assay::optimized::gpu
