// The parts of the tile kernel that no atom enters: finding a block's tile, and taking its sums
// from shared memory to the output.
#pragma once

#include "optimized/gpu/kernels/epilogue.h"
#include "optimized/gpu/kernels/gather.h"

namespace assay::optimized::gpu {

struct TilePlace {
  Index batch, row, column;  // The first of each.
};

ASSAY_DEVICE TilePlace place_of(const Assignment& work, const Tile& tile) {
  const Part& part = *work.part;
  Index batch = work.block;
  Index band = take_digit(batch, part.blocks_in_batch);
  const auto within = static_cast<Word>(take_digit(band, part.blocks_in_band));
  const auto height =
      static_cast<Word>(least<Index>(kBandTiles, part.tiles_down - band * kBandTiles));
  return {batch, (band * kBandTiles + within % height) * tile.rows,
          Index{within / height} * tile.columns};
}

// Each group has blocks for all the rows, since only the run knows which are its own.
template <class Gpu>
ASSAY_DEVICE bool is_outside_group(Gpu& gpu, const Job& job, const Tile& tile) {
  if (job.row_offsets_slot == kNoSlot) return false;
  const TilePlace place = place_of(assignment_of(job, gpu.block()), tile);
  return !group_has_rows(gpu, job, place.batch, place.row, tile.rows);
}

ASSAY_DEVICE Position batch_origin(const Part& part, Index batch) {
  Position origin = part.origin;
  locate(part.batch, batch, origin);
  return origin;
}

template <class Gpu>
ASSAY_DEVICE_LARGE void note_lines(Gpu& gpu, const Part& part, const TilePlace& place,
                                   const Position& origin, const TileMemory& memory, int threads) {
  ASSAY_ROLLED
  for (int line = opaque(gpu.thread()); line < memory.tile.lines(); line += threads) {
    const int column = line - memory.tile.rows;
    note_entry(gpu, memory.lines(), line, column < 0 ? part.row : part.column,
               column < 0 ? place.row + line : place.column + column, origin);
    if (memory.element_bytes == 1) gpu.store(memory.line_sum(line), Word{0});
  }
}

// With a and b as the atom sees them, and K terms,
//   sum (a - za) (b - zb) = sum a b - zb sum a - za sum b + K za zb.
template <class Gpu>
ASSAY_DEVICE_LARGE void add_line_sums(Gpu& gpu, const Job& job, const TileMemory& memory, int stage,
                                      int chunks, int threads) {
  ASSAY_ROLLED
  for (int line = opaque(gpu.thread()); line < memory.tile.lines(); line += threads) {
    const Word to_unsigned = job.sources[line < memory.tile.rows ? 0 : 1].flip ^ 0x80808080U;
    Word halves = 0;
    ASSAY_ROLLED
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const auto bytes = gpu.template load<Words>(stage + chunk_offset(chunks, line, chunk));
      ASSAY_UNROLLED
      for (const Word word : bytes.at) {
        halves += ((word ^ to_unsigned) & 0x00ff00ff) + ((word ^ to_unsigned) >> 8 & 0x00ff00ff);
      }
    }
    const Word sum = (halves & 0xffff) + (halves >> 16) - 128 * chunks * kChunkBytes;
    gpu.store(memory.line_sum(line), gpu.template load<Word>(memory.line_sum(line)) + sum);
  }
}

// The two halves of an entry in the table of outputs.
struct alignas(16) OutputOffsets {
  Index out, full;
};
struct alignas(16) OutputChannel {
  Index channel, real;
};

// An output's position is its row's plus its column's.
template <class Gpu>
ASSAY_DEVICE_LARGE void note_outputs(Gpu& gpu, const Job& job, const Assignment& work,
                                     const TileMemory& memory, int threads) {
  const Part& part = *work.part;
  const TilePlace place = place_of(work, memory.tile);
  Position origin = batch_origin(part, place.batch);
  origin.out += work.split * job.output.split_stride;
  ASSAY_ROLLED
  for (int line = opaque(gpu.thread()); line < memory.tile.lines(); line += threads) {
    const int column = line - memory.tile.rows;
    Position position;
    advance(position, origin, column < 0 ? 1 : 0);
    int real = locate(column < 0 ? part.row : part.column,
                      column < 0 ? place.row + line : place.column + column, position);
    if (column < 0 && !group_has_rows(gpu, job, place.batch, place.row + line, 1)) real = 0;
    gpu.store(memory.outputs().offsets(line), OutputOffsets{position.out, position.full});
    gpu.store(memory.outputs().coordinates(line), OutputChannel{position.channel, real});
  }
}

// The sums lie in shared memory with the output's contiguous direction innermost.
ASSAY_DEVICE int sum_offset(const TileMemory& memory, bool quads_down, int row, int column) {
  const int word = quads_down ? column * (memory.pass_rows + kSumsPadding) + row
                              : row * (memory.tile.columns + kSumsPadding) + column;
  return memory.sums() + 4 * word;
}

template <class Gpu>
ASSAY_DEVICE void take_off_zero_points(Gpu& gpu, const Job& job, const Outputs& outputs,
                                       int row_sum, int column_sum, bool quads_down, Word terms,
                                       Words& sums) {
  const Word zero_a = padding_code(gpu, job, 0) ^ (job.sources[0].flip & 0x80);
  const auto signed_a = static_cast<Word>(static_cast<std::int8_t>(zero_a));
  const Words zeros_b = read_zero_points(gpu, job, job.sources[1], outputs);
  ASSAY_UNROLLED
  for (int i = 0; i < kQuad; ++i) {
    const Word signed_b = zeros_b.at[i] - (job.sources[1].flip & 0x80);
    const auto sum_a = gpu.template load<Word>(row_sum + (quads_down ? 4 * i : 0));
    const auto sum_b = gpu.template load<Word>(column_sum + (quads_down ? 0 : 4 * i));
    sums.at[i] += terms * signed_a * signed_b - signed_b * sum_a - signed_a * sum_b;
  }
}

// Neighbouring lanes take neighbouring quads, so that a wave's stores coalesce.
template <class Gpu>
ASSAY_DEVICE_LARGE void finish_rows(Gpu& gpu, const Job& job, const Part& part,
                                    const TileMemory& memory, int first_row, Word terms,
                                    int threads) {
  const Tile& tile = memory.tile;
  const bool down = opaque(int{part.quads_down}) != 0;
  const int inner_size = down ? memory.pass_rows : tile.columns;
  Outputs outputs{{}, (down ? part.row : part.column).axes[0].stride, 0};
  ASSAY_ROLLED
  for (int item = gpu.thread() * kQuad; item < memory.pass_rows * tile.columns;
       item += threads * kQuad) {
    const int inner = item & (inner_size - 1), outer = item >> log2_of(inner_size);
    const int row = down ? inner : outer, column = down ? outer : inner;
    const int row_line = first_row + row, column_line = tile.rows + column;
    const Table table = memory.outputs();
    const auto row_channel = gpu.template load<OutputChannel>(table.coordinates(row_line));
    const auto column_channel = gpu.template load<OutputChannel>(table.coordinates(column_line));
    if (row_channel.real == 0 || column_channel.real == 0) continue;

    const auto row_at = gpu.template load<OutputOffsets>(table.offsets(row_line));
    const auto column_at = gpu.template load<OutputOffsets>(table.offsets(column_line));
    outputs.first.out = row_at.out + column_at.out;
    outputs.first.full = row_at.full + column_at.full;
    outputs.first.channel = row_channel.channel + column_channel.channel;
    outputs.count = static_cast<int>(down ? row_channel.real : column_channel.real);

    auto sums = gpu.template load<Words>(sum_offset(memory, down, row, column));
    if (memory.element_bytes == 1 && has_zero_points(opaque(job))) {
      take_off_zero_points(gpu, opaque(job), outputs, memory.line_sum(row_line),
                           memory.line_sum(column_line), down, terms, sums);
    }
    finish_quad(gpu, opaque(job), outputs, sums);
  }
}

}  // namespace assay::optimized::gpu
