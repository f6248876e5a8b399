// NVIDIA's mma.sync across 32 lanes: two m16n8 instructions side by side, 32 bytes deep.
#pragma once

#include <type_traits>

#include "optimized/gpu/kernels/shared_memory.h"
#include "optimized/gpu/kernels/source.h"

namespace assay::optimized::gpu {

// One ldmatrix gives a word from each of four blocks, of eight lines by one chunk. A wants lines
// 0-7 and 8-15 of the first chunk and then of the second. Each B wants both chunks of eight lines.
template <AtomKind kKind>
struct MmaAtom {
  using Sum = std::conditional_t<kKind == AtomKind::s8, std::int32_t, float>;
  using A = Words;
  using B = Words;
  static constexpr int kSums = 8, kChunks = 2;

  static constexpr int row(int lane, int sum) { return lane / 4 + sum % 4 / 2 * 8; }
  static constexpr int column(int lane, int sum) { return sum / 4 * 8 + lane % 4 * 2 + sum % 2; }

  template <class Gpu>
  static ASSAY_DEVICE A load_a(Gpu& gpu, const Panel& panel, int line, int chunk, int lane) {
    return load(gpu, panel, line, chunk, lane & 8, lane / 16, lane % 8);
  }

  template <class Gpu>
  static ASSAY_DEVICE B load_b(Gpu& gpu, const Panel& panel, int line, int chunk, int lane) {
    return load(gpu, panel, line, chunk, lane / 16 * 8, lane / 8 % 2, lane % 8);
  }

  template <class Gpu>
  static ASSAY_DEVICE void multiply(Gpu& gpu, const A& a, const B& b, Sum (&sums)[kSums]) {
    gpu.template mma<kKind>(a, b.at[0], b.at[1], sums);
    gpu.template mma<kKind>(a, b.at[2], b.at[3], sums + 4);
  }

 private:
  // A lane names one row of its own block, whose place counts from the atom's as in load_chunk.
  template <class Gpu>
  static ASSAY_DEVICE Words load(Gpu& gpu, const Panel& panel, int line, int chunk, int own_line,
                                 int own_chunk, int row) {
    const int first = panel.first_line + own_line;
    const int offset =
        panel.transposed
            ? (strip_offset(panel, first, 8 * own_chunk + row) ^ line * 2) + chunk * 8 * 128
            : (chunk_offset(panel.chunks, first + row, own_chunk) ^ chunk * kChunkBytes) +
                  line * panel.chunks * kChunkBytes;
    return gpu.load_matrices(panel.begin + offset, panel.transposed);
  }
};

}  // namespace assay::optimized::gpu
