// How a lane reads a panel where no instruction shares that work across the wave.
#pragma once

#include "optimized/gpu/kernels/shared_memory.h"
#include "optimized/gpu/kernels/source.h"

namespace assay::optimized::gpu {

template <int kLines>
struct LineChunks {
  Words lines[kLines];
};

// The lane's own line and chunk count from the atom's, with which they share no bit. So the atom's
// part of an address is a constant, and a loop needs few registers for addresses and no arithmetic.
template <class Gpu>
ASSAY_DEVICE Words load_chunk(Gpu& gpu, const Panel& panel, int line, int chunk, int own_line,
                              int own_chunk) {
  if (!panel.transposed) {
    const int own = chunk_offset(panel.chunks, panel.first_line + own_line, own_chunk);
    return gpu.template load<Words>(panel.begin + (own ^ chunk * kChunkBytes) +
                                    line * panel.chunks * kChunkBytes);
  }
  const int own = pair_offset(panel, panel.first_line + own_line, 4 * own_chunk);
  const int offset = panel.begin + (own ^ pair_offset(panel, line, 0));
  Words words;
  ASSAY_UNROLLED
  for (int i = 0; i < 4; ++i) {
    words.at[i] = gpu.template load<Word>(offset + 4 * (4 * chunk + i) * panel.lines);
  }
  return words;
}

}  // namespace assay::optimized::gpu
