// Brings whole chunks of one factor into panels, ahead of their use: on NVIDIA by asynchronous
// copies, and elsewhere through registers.
#pragma once

#include "optimized/gpu/kernels/gather.h"

namespace assay::optimized::gpu {

ASSAY_DEVICE Displacement displacement_of(const Walk& walk, Word depth, int element_bytes) {
  Displacement total{{depth * element_bytes, depth * element_bytes}};
  ASSAY_UNROLLED
  for (const Carry& carry : walk.carries) {
    const Word count =
        static_cast<Word>(std::uint64_t{depth} * carry.multiplier >> 32) >> carry.shift;
    total.bytes[0] += count * carry.each.bytes[0];
    total.bytes[1] += count * carry.each.bytes[1];
    total.at += count * carry.each.at;
  }
  return total;
}

// A thread has kCount chunks of each step. They are the same chunk of lines far apart; or, in a
// transposed factor, the same eight lines at several depths.
template <Architecture kArchitecture, int kSide, int kLines, int kThreads, int kBytes>
class ChunkFetcher {
 public:
  // `data` is the start of the batch, and the table's offsets count from there. A line that is not
  // real repeats one that is.
  template <class Gpu>
  ASSAY_DEVICE ChunkFetcher(Gpu& gpu, const Job& job, const Walk& walk, const std::byte* data,
                            const Table& table, int first_entry, bool transposed)
      : data_(data),
        thread_(gpu.thread()),
        transposed_(transposed),
        depth_bytes_(transposed ? uniform(walk.depth_bytes[kSide]) : kBytes),
        padding_(kBytes == 1 ? opaque(padding_code(gpu, job, kSide) * 0x01010101U) : 0) {
    ASSAY_UNROLLED
    for (int i = 0; i < kCount; ++i) {
      const int entry = first_entry + line_of(i);
      offsets_[i] = static_cast<Word>(offset_in(gpu, table, entry, kSide)) * kBytes;
      if (kSide == 1) continue;
      const auto at = gpu.template load<Words>(table.coordinates(entry));
      at_[i] = walk.guards + (at.at[0] << walk.shifts[0]) + (at.at[1] << walk.shifts[1]) +
               (at.at[2] << walk.shifts[2]);
    }
  }

  // Within a step.
  ASSAY_DEVICE int depth_of(int i) const {
    if (!transposed_) return thread_ % kChunks * (kChunkBytes / kBytes);
    const int first = thread_ / (kLines / 8);
    return kAsynchronous ? first + i * (kThreads * 8 / kLines) : first * kCount + i;
  }

  // For the walking loop: one step, whose chunks lie `depth` from their lines, if they are `real`.
  template <class Gpu>
  ASSAY_DEVICE void request_at(Gpu& gpu, int panel, const Displacement& depth, bool real,
                               const Walk& walk) {
    ASSAY_UNROLLED
    for (int i = 0; i < kCount; ++i) {
      const Word at = at_[i] + depth.at;
      const bool inside = kSide == 1 || ((at ^ (at - walk.sizes)) & walk.guards) == walk.guards;
      request(gpu, panel, i, data_ + (offsets_[i] + depth.bytes[kSide]), real && inside);
    }
  }

  // For the dense loop, once: the last step, which alone may be short. The others then follow from
  // `begin` on.
  template <class Gpu>
  ASSAY_DEVICE void request_last(Gpu& gpu, int panel, Word begin, Word last, Word end) {
    ASSAY_UNROLLED
    for (int i = 0; i < kCount; ++i) {
      const auto depth = static_cast<Word>(depth_of(i));
      offsets_[i] += depth < end - begin ? depth * depth_bytes_ : 0;
      request(gpu, panel, i, data_ + last * depth_bytes_ + offsets_[i], depth < end - last);
    }
    data_ += begin * depth_bytes_;
  }

  // Otherwise the same step comes again and again.
  ASSAY_DEVICE void set_advancing(bool advances) {
    step_bytes_ = uniform(advances ? kChunks * kChunkBytes / kBytes * depth_bytes_ : 0);
  }

  template <class Gpu>
  ASSAY_DEVICE void request_next(Gpu& gpu, int panel, bool wanted) {
    ASSAY_UNROLLED
    for (int i = 0; i < kCount; ++i) {
      offsets_[i] = opaque(offsets_[i]);  // AMD's loads add 32 bits to a shared base for nothing.
      request(gpu, panel, i, data_ + offsets_[i], true, wanted);
    }
    data_ += step_bytes_;
  }

  // Stores what the registers hold.
  template <class Gpu>
  ASSAY_DEVICE void deposit(Gpu& gpu, int panel) const {
    if (!transposed_) {
      ASSAY_UNROLLED
      for (int i = 0; i < kCount; ++i) gpu.store(destination(panel, i), held_[i]);
      return;
    }
    ASSAY_UNROLLED
    for (int i = 0; i < kCount / 2 * 2; ++i) {
      const Word *even = held_[i / 2 * 2].at + i % 2 * 2,
                 *odd = held_[i / 2 * 2 + 1].at + i % 2 * 2;
      gpu.store(panel + pair_offset({0, kLines, kChunks}, line_of(0) + i % 2 * 4, depth_of(i) / 2),
                Words{{halves_of(even[0], odd[0], low_), halves_of(even[0], odd[0], high_),
                       halves_of(even[1], odd[1], low_), halves_of(even[1], odd[1], high_)}});
    }
  }

 private:
  static constexpr bool kAsynchronous = copies_asynchronously(kArchitecture);
  static constexpr int kChunks = step_chunks(kArchitecture);
  static constexpr int kLinesApart = kThreads / kChunks, kCount = kLines / kLinesApart;
  static_assert(kCount * kLinesApart == kLines);

  ASSAY_DEVICE int line_of(int i) const {
    return transposed_ ? thread_ % (kLines / 8) * 8 : thread_ / kChunks + i * kLinesApart;
  }

  // Lines, or depths, that are eight apart have the same permutation.
  ASSAY_DEVICE int destination(int panel, int i) const {
    if (transposed_) {
      return panel + strip_offset({0, kLines, kChunks}, line_of(0), depth_of(0)) +
             i * (kThreads * 8 / kLines) * 128;
    }
    const int near = i * kLinesApart % 8, far = i * kLinesApart - near;
    return panel + chunk_offset(kChunks, line_of(0) + near, thread_ % kChunks) +
           far * kChunks * kChunkBytes;
  }

  template <class Gpu>
  ASSAY_DEVICE void request(Gpu& gpu, int panel, int i, const std::byte* address, bool inside,
                            bool wanted = true) {
    const Words padding{{padding_, padding_, padding_, padding_}};
    if constexpr (!kAsynchronous) {
      held_[i] = padding;
      if (inside) held_[i] = gpu.template read<Words>(address);
    } else if (inside || padding_ == 0) {
      gpu.copy_async(destination(panel, i), address, inside, wanted);
    } else {
      gpu.store(destination(panel, i), padding);
    }
  }

  const std::byte* data_;
  unsigned thread_;
  bool transposed_;
  Word depth_bytes_, padding_, step_bytes_ = 0;
  Word low_ = opaque(kLowHalves), high_ = opaque(kHighHalves);
  Word offsets_[kCount], at_[kCount] = {};
  Words held_[kAsynchronous ? 1 : kCount] = {};
};

}  // namespace assay::optimized::gpu
