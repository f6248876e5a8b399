// A block locates each of its lines and depths once, and its threads look them up.
#pragma once

#include "optimized/gpu/kernels/indexing.h"
#include "optimized/gpu/kernels/shared_memory.h"

namespace assay::optimized::gpu {

// The first half of an entry. The second is Words: the coordinates, then whether it is real.
struct alignas(16) FactorOffsets {
  Index a, b;
};

inline constexpr int kIsReal = kMaxWindows;

template <class Gpu>
ASSAY_DEVICE void note_entry(Gpu& gpu, const Table& table, int entry, const MultiIndex& indices,
                             Index index, Position position) {
  const Word real = locate(indices, index, position) > 0 ? 1 : 0;
  gpu.store(table.offsets(entry), FactorOffsets{position.a, position.b});
  gpu.store(table.coordinates(entry),
            Words{{position.at[0], position.at[1], position.at[2], real}});
}

template <class Gpu>
ASSAY_DEVICE Index offset_in(Gpu& gpu, const Table& table, int entry, int side) {
  return gpu.template load<Index>(table.offsets(entry) + side * 8);
}

// Element e of chunk c has entry e * chunks + c, since lanes differ in c.
template <class Gpu>
ASSAY_DEVICE_LARGE void note_depths(Gpu& gpu, const Table& table, const MultiIndex& indices,
                                    Index begin, int chunks, int element_bytes, int threads) {
  const int in_chunk = kChunkBytes / element_bytes;
  ASSAY_ROLLED
  for (int entry = opaque(gpu.thread()); entry < chunks * in_chunk; entry += threads) {
    note_entry(gpu, table, entry, indices, begin + entry % chunks * in_chunk + entry / chunks, {});
  }
}

// The last coordinate in each window. Only `a` has windows, so for b any coordinate passes.
ASSAY_DEVICE Words limits_of(const Part& part, int side) {
  if (side == 1) return {{~0U, ~0U, ~0U}};
  return {{opaque(part.last[0]), opaque(part.last[1]), opaque(part.last[2])}};
}

ASSAY_DEVICE bool exists(const Words& line, const Words& depth, const Words& limits) {
  bool inside = (line.at[kIsReal] & depth.at[kIsReal]) != 0;
  ASSAY_UNROLLED
  for (int i = 0; i < kMaxWindows; ++i) inside &= line.at[i] + depth.at[i] <= limits.at[i];
  return inside;
}

}  // namespace assay::optimized::gpu
