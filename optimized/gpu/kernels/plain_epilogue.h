// Takes the tile's sums from shared memory to the output a chunk at a time, for a PlainEpilogue.
// A thread keeps to the same few lines of the contiguous direction, and so to one scale and bias.
#pragma once

#include "optimized/gpu/kernels/tile_steps.h"

namespace assay::optimized::gpu {

// A plan cannot know this: tensors are aligned to their element only.
ASSAY_DEVICE bool is_plain(const Job& job, const Part& part) {
  const BufferOffset& addend = job.output.plain.addend;
  return part.plain && is_aligned(address_of(job, job.output.out), kChunkBytes) &&
         (addend.slot == kNoSlot || is_aligned(address_of(job, addend), kChunkBytes));
}

// The scale, or the bias, that changes nothing.
ASSAY_DEVICE Word neutral_value(int which) { return bits_as<Word>(which == 0 ? 1.0F : -0.0F); }

// Of each line in the contiguous direction. A thread reads only its own entries of note_outputs.
template <class Gpu>
ASSAY_DEVICE_LARGE void note_scales_and_biases(Gpu& gpu, const Job& job, const Assignment& work,
                                               const TileMemory& memory, int threads) {
  const Part& part = *work.part;
  const Operation* operations = table_at<Operation>(job, job.output.operations);

  // The rows' entries include the origin.
  const Index origin =
      part.quads_down ? 0 : batch_origin(part, place_of(work, memory.tile).batch).channel;
  ASSAY_ROLLED
  for (int which = 0; which < 2; ++which) {
    const int number = which == 0 ? job.output.plain.scale : job.output.plain.bias;
    ASSAY_ROLLED
    for (int line = opaque(gpu.thread()); line < memory.tile.lines(); line += threads) {
      const auto entry = gpu.template load<OutputChannel>(memory.outputs().coordinates(line));
      if (entry.real == 0 || (line < memory.tile.rows) != part.quads_down) continue;
      Outputs one{{}, {}, 1};
      one.first.channel = origin + entry.channel;
      gpu.store(memory.line_value(which, line),
                number < 0 ? neutral_value(which)
                           : second_values(gpu, opaque(job), operations[number], one).at[0]);
    }
  }
}

template <DataType kType>
struct OutputChunk {
  static constexpr int kBytes = kType == DataType::f32 ? 4 : 2, kCount = kChunkBytes / kBytes;

  float at[kCount];

  template <class Gpu>
  static ASSAY_DEVICE OutputChunk load(Gpu& gpu, int offset) {
    OutputChunk values;
    ASSAY_UNROLLED
    for (int first = 0; first < kCount; first += kQuad) {
      const auto quad = gpu.template load<Words>(offset + 4 * first);
      ASSAY_UNROLLED
      for (int i = 0; i < kQuad; ++i) values.at[first + i] = bits_as<float>(quad.at[i]);
    }
    return values;
  }

  template <class Gpu>
  static ASSAY_DEVICE float element(Gpu& gpu, const Words& codes, int i) {
    if (kType == DataType::f32) return bits_as<float>(codes.at[i % 4]);
    const Word pair = codes.at[i / 2];
    if (kType == DataType::bf16) return bits_as<float>(i % 2 == 0 ? pair << 16 : pair & 0xffff0000);
    return gpu.widen_f16(static_cast<std::uint16_t>(pair >> i % 2 * 16));
  }

  template <class Gpu>
  ASSAY_DEVICE Words codes(Gpu& gpu) const {
    Words words;
    ASSAY_UNROLLED
    for (int i = 0; i < 4; ++i) {
      if constexpr (kType == DataType::f32) {
        words.at[i] = bits_as<Word>(at[i]);
      } else {
        words.at[i] = gpu.template narrow_pair<kType>(at[2 * i], at[2 * i + 1]);
      }
    }
    return words;
  }

  // `addend` is null where there is none.
  template <class Gpu>
  ASSAY_DEVICE void fuse(Gpu& gpu, const PlainEpilogue& plain, bool integers,
                         const OutputChunk& scale, const OutputChunk& bias, const std::byte* addend,
                         Index offset) {
    ASSAY_UNROLLED
    for (int i = 0; i < kCount; ++i) {
      if (integers) at[i] = static_cast<float>(bits_as<std::int32_t>(at[i]));
      at[i] = at[i] * scale.at[i] + bias.at[i];
    }
    if (addend != nullptr) {
      const auto added = gpu.template read<Words>(addend + offset);
      ASSAY_UNROLLED
      for (int i = 0; i < kCount; ++i) at[i] += plain.addend_factor * element(gpu, added, i);
    }
    if (plain.clips) {
      ASSAY_UNROLLED
      for (float& value : at) value = fminf(fmaxf(value, plain.lowest), plain.highest);
    }
  }
};

template <DataType kType, class Gpu>
ASSAY_DEVICE void finish_chunks(Gpu& gpu, const Job& job, bool down, const TileMemory& memory,
                                int first_row, int threads, bool fused) {
  using Chunk = OutputChunk<kType>;
  const Tile& tile = memory.tile;
  const Table table = memory.outputs();
  const int inner_size = down ? memory.pass_rows : tile.columns;
  const int outer_size = down ? tile.columns : memory.pass_rows;
  const int item = opaque(gpu.thread()) * Chunk::kCount, inner = item & (inner_size - 1);
  const int inner_line = inner + (down ? first_row : tile.rows);
  const int first_outer_line = down ? tile.rows : first_row;
  if (gpu.template load<OutputChannel>(table.coordinates(inner_line)).real == 0) return;

  const PlainEpilogue plain = job.output.plain;
  const Index own = gpu.template load<OutputOffsets>(table.offsets(inner_line)).out * Chunk::kBytes;
  std::byte* const out = address_of(job, job.output.out) + own;
  const std::byte* const addend =
      plain.addend.slot == kNoSlot ? nullptr : address_of(job, plain.addend);
  const bool integers = memory.element_bytes == 1 && job.output.integer_sum;
  const Chunk scale = fused ? Chunk::load(gpu, memory.line_value(0, inner_line)) : Chunk{};
  const Chunk bias = fused ? Chunk::load(gpu, memory.line_value(1, inner_line)) : Chunk{};
  ASSAY_ROLLED
  for (int outer = item >> log2_of(inner_size); outer < outer_size;
       outer += threads * Chunk::kCount >> log2_of(inner_size)) {
    const int line = first_outer_line + outer;
    const Index real = gpu.template load<OutputChannel>(table.coordinates(line)).real;
    const Index offset = gpu.template load<OutputOffsets>(table.offsets(line)).out * Chunk::kBytes;
    Chunk sums =
        Chunk::load(gpu, memory.sums() + 4 * (outer * (inner_size + kSumsPadding) + inner));
    if (static_cast<int>(real) == 0) continue;
    if (fused) sums.fuse(gpu, plain, integers, scale, bias, addend, own + offset);
    gpu.write(out + offset, sums.codes(gpu));
  }
}

template <DataType kType, class Gpu>
ASSAY_DEVICE void finish_chunks(Gpu& gpu, const Job& job, bool down, const TileMemory& memory,
                                int first_row, int threads) {
  if (job.output.plain.fused) {
    finish_chunks<kType>(gpu, job, down, memory, first_row, threads, true);
  } else {
    finish_chunks<kType>(gpu, job, down, memory, first_row, threads, false);
  }
}

template <class Gpu>
ASSAY_DEVICE_LARGE void finish_plainly(Gpu& gpu, const Job& job, bool down,
                                       const TileMemory& memory, int first_row, int threads) {
  if (job.output.plain.type == DataType::bf16) {
    finish_chunks<DataType::bf16>(gpu, job, down, memory, first_row, threads);
  } else if (job.output.plain.type == DataType::f16) {
    finish_chunks<DataType::f16>(gpu, job, down, memory, first_row, threads);
  } else {
    finish_chunks<DataType::f32>(gpu, job, down, memory, first_row, threads);
  }
}

}  // namespace assay::optimized::gpu
