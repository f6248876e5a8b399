// How a wave of the Hopper kernel finishes its 16 rows, without waiting for any other. The sums
// pass through its own piece of shared memory, 32 columns at a time, which gives each lane eight
// neighbours in two rows.
#pragma once

#include "optimized/gpu/kernels/plain_epilogue.h"

namespace assay::optimized::gpu {

// The scale and the bias of each column, for a plain epilogue.
template <class Gpu>
ASSAY_DEVICE_LARGE void note_column_values(Gpu& gpu, const Job& job, const Assignment& work,
                                           const WarpgroupMemory& memory) {
  const Part& part = *work.part;
  if (!job.output.plain.fused || !is_plain(job, part)) return;
  const TilePlace place = place_of(work, warpgroup_tile(memory.columns));
  const Position origin = batch_origin(part, place.batch);
  const Operation* operations = table_at<Operation>(job, job.output.operations);
  ASSAY_ROLLED
  for (int item = gpu.thread() % 32 * kQuad; item < 2 * memory.columns; item += 32 * kQuad) {
    const int which = item / memory.columns, column = item % memory.columns;
    const int number = which == 0 ? job.output.plain.scale : job.output.plain.bias;
    Outputs quad{origin, part.column.axes[0].stride, 0};
    quad.count = locate(part.column, place.column + column, quad.first);
    const Word neutral = neutral_value(which);
    gpu.store(memory.column_value(gpu.thread() / 32, which, column),
              number < 0 ? Words{{neutral, neutral, neutral, neutral}}
                         : second_values(gpu, job, operations[number], quad));
  }
}

// One of a lane's two rows.
struct OwnRow {
  Index out, full, channel;
  bool real;
};

// `column` counts from the tile's first, and `left` from there to the end of the row.
template <DataType kType, class Gpu>
ASSAY_DEVICE void finish_eight(Gpu& gpu, const Job& job, const WarpgroupMemory& memory,
                               const OwnRow (&rows)[2], int column, Index left, bool integers) {
  using Chunk = OutputChunk<kType>;
  const PlainEpilogue& plain = job.output.plain;
  const int wave = gpu.thread() / 32, lane = gpu.thread() % 32;
  const std::byte* const addend =
      plain.addend.slot == kNoSlot ? nullptr : address_of(job, plain.addend);
  ASSAY_UNROLLED
  for (int item = 0; item < 16; item += Chunk::kCount) {
    const int half = item / 8, own = column + item % 8;
    if (!rows[half].real || item % 8 >= left) continue;
    const Index offset = (rows[half].out + own) * Chunk::kBytes;
    Chunk sums = Chunk::load(gpu, memory.sum(wave, lane / 4 + 8 * half, own % 32));
    if (plain.fused) {
      sums.fuse(gpu, plain, integers, Chunk::load(gpu, memory.column_value(wave, 0, own)),
                Chunk::load(gpu, memory.column_value(wave, 1, own)), addend, offset);
    }
    gpu.write(address_of(job, job.output.out) + offset, sums.codes(gpu));
  }
}

template <class Gpu>
ASSAY_DEVICE_LARGE void finish_quads(Gpu& gpu, const Job& job, const Position& stride,
                                     const WarpgroupMemory& memory, const OwnRow (&rows)[2],
                                     int column, Index left) {
  ASSAY_ROLLED
  for (int item = 0; item < 16; item += kQuad) {
    const OwnRow row = item < 8 ? rows[0] : rows[1];
    if (!row.real || item % 8 >= left) continue;
    const int own = column + item % 8;
    Outputs outputs{{0, 0, row.out, row.full, row.channel},
                    stride,
                    static_cast<int>(least<Index>(left - item % 8, kQuad))};
    advance(outputs.first, stride, own);
    const int offset =
        memory.sum(gpu.thread() / 32, gpu.thread() % 32 / 4 + item / 8 * 8, own % 32);
    finish_quad(gpu, job, outputs, gpu.template load<Words>(offset));
  }
}

// Sum 4j + 2h + e of a lane is in row lane / 4 + 8h and column 8j + 2 (lane % 4) + e.
template <bool kIntegers, int kSums, class Gpu>
ASSAY_DEVICE void finish_wave(Gpu& gpu, const Job& job, const Assignment& work,
                              const WarpgroupMemory& memory, const Word (&sums)[kSums]) {
  const Part& part = *work.part;
  const int wave = gpu.thread() / 32, lane = gpu.thread() % 32;
  const TilePlace place = place_of(work, warpgroup_tile(memory.columns));
  Position origin = batch_origin(part, place.batch);
  origin.out += work.split * job.output.split_stride;
  locate(part.column, place.column, origin);
  OwnRow rows[2];
  ASSAY_UNROLLED
  for (int half = 0; half < 2; ++half) {
    Position at = origin;
    const bool real = locate(part.row, place.row + 16 * wave + lane / 4 + 8 * half, at) > 0;
    rows[half] = {at.out, at.full, at.channel, real};
  }

  const bool plain = is_plain(job, part);
  const auto columns = static_cast<int>(least<Index>(part.column.count - place.column, 2 * kSums));
  ASSAY_ROLLED
  for (int first = 0; first < columns; first += 32) {
    ASSAY_UNROLLED
    for (int pass = 0; pass < kSums / 16; ++pass) {
      if (32 * pass != first) continue;
      ASSAY_UNROLLED
      for (int i = 0; i < 16; i += 2) {
        gpu.store(memory.sum(wave, lane / 4 + i % 4 * 4, i / 4 * 8 + lane % 4 * 2),
                  sums[16 * pass + i] | std::uint64_t{sums[16 * pass + i + 1]} << 32);
      }
    }
    gpu.sync_wave();
    const int column = first + lane % 4 * 8, left = columns - column;
    if (!plain) {
      finish_quads(gpu, job, part.column.axes[0].stride, memory, rows, column, left);
    } else if (job.output.plain.type == DataType::bf16) {
      finish_eight<DataType::bf16>(gpu, job, memory, rows, column, left, kIntegers);
    } else if (job.output.plain.type == DataType::f16) {
      finish_eight<DataType::f16>(gpu, job, memory, rows, column, left, kIntegers);
    } else {
      finish_eight<DataType::f32>(gpu, job, memory, rows, column, left, kIntegers);
    }
    gpu.sync_wave();
  }
}

}  // namespace assay::optimized::gpu
