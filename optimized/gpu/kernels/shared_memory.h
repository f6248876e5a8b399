// Where each kernel keeps what in shared memory, as byte offsets.
//
// A line is a row of a or a column of b. A panel holds one step of a factor's lines, and a stage is
// a panel of each. A table says, for each line or depth, where it is in the factors and the
// windows.
#pragma once

#include <algorithm>

#include "optimized/gpu/instances.h"
#include "optimized/gpu/kernels/job.h"

namespace assay::optimized::gpu {

// Shared memory serves 128 bytes at once: eight chunks. Permuting each line's chunks gives any
// eight consecutive lines a different eighth for the same chunk, so that lanes conflict neither
// along the lines nor along the depth. `chunks` is 4 or 8.
constexpr int chunk_offset(int chunks, int line, int chunk) {
  const int twist = chunks == 8 ? line & 7 : line >> 1 & 3;
  return (line * chunks + (chunk ^ twist)) * kChunkBytes;
}

// Unless it is transposed, a panel has its lines one after another, laid out by chunk_offset.
struct Panel {
  int begin, lines, chunks;
  bool transposed = false;
  int first_line = 0;  // Of the wave that reads it.
};

// A transposed panel that is copied as it lies: strips of 64 lines, in which each depth is laid out
// as a line of eight chunks would be.
constexpr int strip_offset(const Panel& panel, int line, int depth) {
  return line / 64 * panel.chunks * 8 * 128 + chunk_offset(8, depth, line % 64 / 8);
}

// A transposed panel that passes through registers: a word for each line, with a pair of depths.
// The first twist parts lanes that write eight lines each, and the second those that read
// neighbouring chunks.
constexpr int pair_offset(const Panel& panel, int line, int pair) {
  return 4 * (pair * panel.lines + (line ^ (line >> 3 & 4) ^ (pair << 2 & 16)));
}

// A table is two arrays of 16-byte halves, so that neighbouring entries share no bank.
struct Table {
  int begin = 0, entries = 0;

  constexpr int offsets(int entry) const { return begin + entry * 16; }
  constexpr int coordinates(int entry) const { return begin + (entries + entry) * 16; }
  constexpr int end() const { return begin + entries * 32; }
};

// Between the lines of the sums on their way out, against bank conflicts. In words.
inline constexpr int kSumsPadding = 4;

// The gathering loop has short steps, which leave room for its tables.
inline constexpr int kGatherChunks = 4;

struct TileMemory {
  Tile tile;
  int chunks, element_bytes, stages;
  int pass_rows;  // How many rows of sums go out at a time.

  constexpr int step_depth() const { return chunks * kChunkBytes / element_bytes; }
  constexpr int gather_depth() const { return kGatherChunks * kChunkBytes / element_bytes; }

  // While multiplying. The other loops read the table of lines before they fill the stages.
  constexpr int stage_bytes() const { return tile.lines() * chunks * kChunkBytes; }
  constexpr Table lines() const {
    return {tile.lines() * kGatherChunks * kChunkBytes, tile.lines()};
  }
  constexpr Table depths() const { return {lines().end(), gather_depth()}; }
  constexpr int multiplying_end() const { return std::max(stages * stage_bytes(), depths().end()); }

  // Afterwards, in the same place: where each line's outputs go, its scale and bias, and the sums.
  constexpr Table outputs() const { return {0, tile.lines()}; }
  constexpr int line_value(int which, int line) const {
    return outputs().end() + 4 * (which * tile.lines() + line);
  }
  constexpr int sums() const { return line_value(2, 0); }
  constexpr int sums_end() const {
    return sums() +
           4 * (pass_rows * tile.columns + kSumsPadding * std::max(pass_rows, tile.columns));
  }

  // Throughout, for bytes: the sum of each line, with which zero points are taken off.
  constexpr int line_sum(int line) const {
    return std::max(multiplying_end(), sums_end()) + 4 * line;
  }
  constexpr int bytes() const { return line_sum(element_bytes == 1 ? tile.lines() : 0); }
};

// Through registers, one stage is enough: they hold the next. That leaves room for a second block.
constexpr TileMemory tile_memory(Architecture architecture, AtomKind kind, int tile) {
  TileMemory memory{tile_of(tile), step_chunks(architecture), operand_bytes(kind),
                    copies_asynchronously(architecture) ? 3 : 1, tile_of(tile).rows};
  while (memory.pass_rows > kAtomSide && memory.sums_end() > memory.multiplying_end()) {
    memory.pass_rows /= 2;
  }
  return memory;
}

inline constexpr int kWarpgroupStages = 4;

// The stages start at multiples of 1,024 bytes, as the hardware's swizzle needs.
struct WarpgroupMemory {
  int columns;

  constexpr int stage_bytes() const { return (kWarpgroupRows + columns) * 128; }
  constexpr int panel(int stage, int side) const {
    return stage * stage_bytes() + side * kWarpgroupRows * 128;
  }

  // Each wave has 16 rows by 32 columns of sums, and the scale and bias of every column.
  constexpr int sum(int wave, int row, int column) const {
    return panel(kWarpgroupStages, 0) + 4 * ((16 * wave + row) * (32 + kSumsPadding) + column);
  }
  constexpr int column_value(int wave, int which, int column) const {
    return sum(kMultiplyingWaves, 0, 0) + 4 * ((2 * wave + which) * columns + column);
  }

  constexpr int full(int stage) const { return column_value(kMultiplyingWaves, 0, 0) + 8 * stage; }
  constexpr int empty(int stage) const { return full(kWarpgroupStages + stage); }
  constexpr int bytes() const { return empty(kWarpgroupStages); }
};

// The pack kernel has one panel, whatever the architecture.
inline constexpr int kPackLines = 64, kPackChunks = 8;

constexpr Table pack_lines() { return {kPackLines * kPackChunks * kChunkBytes, kPackLines}; }
constexpr Table pack_depths() { return {pack_lines().end(), kPackChunks * kChunkBytes}; }

constexpr Table depthwise_depths() { return {0, threads_of({}, kDepthwiseKernel)}; }

constexpr int shared_bytes_of(Architecture architecture, int kernel) {
  if (kernel >= kFirstWarpgroupKernel) return WarpgroupMemory{columns_of_kernel(kernel)}.bytes();
  if (kernel >= kFirstTileKernel) {
    return tile_memory(architecture, atom_of_kernel(kernel), tile_of_kernel(kernel)).bytes();
  }
  if (kernel == kPackKernel) return pack_depths().end();
  return kernel == kDepthwiseKernel ? depthwise_depths().end() : 0;
}

}  // namespace assay::optimized::gpu
