// Fills a panel by looking up each element, or each chunk. This is the way for any strides,
// alignment and type.
#pragma once

#include "optimized/gpu/kernels/formats.h"
#include "optimized/gpu/kernels/quads.h"
#include "optimized/gpu/kernels/tables.h"

namespace assay::optimized::gpu {

struct Gather {
  int side;
  Fetch way;
  Panel panel;
  Table line_table, depth_table;
  int first_entry;  // In the table of lines.
  int threads;
};

// Padding is real zero, which a quantised `a` stores as its zero point. That leaves b free there.
template <class Gpu>
ASSAY_DEVICE Word padding_code(Gpu& gpu, const Job& job, int side) {
  const int slot = job.sources[0].zero_point_slot;
  return side == 1 || slot == kNoSlot ? 0 : gpu.template read<Word>(job.buffers[slot]) & 0xff;
}

// Only floats are ever converted.
ASSAY_DEVICE void convert(const Source& source, int held_bytes, Words& codes) {
  if (source.stored.bytes < 4) {
    ASSAY_UNROLLED
    for (Word& code : codes.at) code = bits_as<Word>(widen(source.stored, code));
  }
  // The codes rotate, which keeps one copy of this code and needs no indexed register.
  ASSAY_ROLLED
  for (int i = 0; source.casts && i < kQuad; ++i) {
    const float cast = widen(source.cast, narrow(source.cast, bits_as<float>(codes.at[0])));
    codes = {{codes.at[1], codes.at[2], codes.at[3], bits_as<Word>(cast)}};
  }
  if (held_bytes == 4) return;
  ASSAY_UNROLLED
  for (Word& code : codes.at) code = narrow(source.held, bits_as<float>(code));
}

// Shifts the first `words` of `next` in at the chunk's end.
ASSAY_DEVICE void append(Words& chunk, const Words& next, int words) {
  const Words old = chunk;
  if (words == 1) chunk = {{old.at[1], old.at[2], old.at[3], next.at[0]}};
  if (words == 2) chunk = {{old.at[2], old.at[3], next.at[0], next.at[1]}};
  if (words == 4) chunk = next;
}

template <class Gpu>
ASSAY_DEVICE_LARGE void gather(Gpu& gpu, const Job& job, const Part& part, const Gather& plan,
                               int held_bytes) {
  const Source& source = job.sources[plan.side];
  const std::byte* const data = address_of(job, source.place);
  const Words limits = limits_of(part, plan.side);
  const Word padding = opaque(padding_code(gpu, job, plan.side));
  const Panel& panel = plan.panel;
  const bool across = plan.way == Fetch::across || plan.way == Fetch::transposed;
  const bool in_chunks = plan.way == Fetch::chunks && is_aligned(data, kChunkBytes);
  ASSAY_ROLLED
  for (int item = opaque(gpu.thread()); item < panel.lines * panel.chunks; item += plan.threads) {
    // Both sizes are powers of two.
    const int inner = item & ((across ? panel.lines : panel.chunks) - 1);
    const int outer = item >> log2_of(across ? panel.lines : panel.chunks);
    const int line = across ? inner : outer, chunk = across ? outer : inner;
    const int line_entry = plan.first_entry + line;
    const auto line_at = gpu.template load<Words>(plan.line_table.coordinates(line_entry));
    const Index line_offset = offset_in(gpu, plan.line_table, line_entry, plan.side);
    const int elements = line_at.at[kIsReal] != 0 && !in_chunks ? kChunkBytes / held_bytes : 0;

    const Word four = padding * 0x01010101U;
    Words whole{{four, four, four, four}};
    if (in_chunks &&
        exists(line_at, gpu.template load<Words>(plan.depth_table.coordinates(chunk)), limits)) {
      const Index offset = line_offset + offset_in(gpu, plan.depth_table, chunk, plan.side);
      whole = gpu.template read<Words>(data + offset * held_bytes);
    }
    ASSAY_ROLLED
    for (int first = 0; first < elements; first += kQuad) {
      Index offsets[kQuad];
      Word mask = 0;
      ASSAY_UNROLLED
      for (int i = 0; i < kQuad; ++i) {
        const int entry = (first + i) * panel.chunks + chunk;
        const auto depth_at = gpu.template load<Words>(plan.depth_table.coordinates(entry));
        offsets[i] = line_offset + offset_in(gpu, plan.depth_table, entry, plan.side);
        mask |= (exists(line_at, depth_at, limits) ? 1U : 0U) << i;
      }
      Words codes = read_scattered(gpu, data, source.stored.bytes, offsets, mask, padding);
      if (source.converts && mask != 0) convert(opaque(job).sources[plan.side], held_bytes, codes);
      append(whole, packed(codes, held_bytes), held_bytes);
    }
    gpu.store(panel.begin + chunk_offset(panel.chunks, line, chunk), whole);
  }
}

}  // namespace assay::optimized::gpu
