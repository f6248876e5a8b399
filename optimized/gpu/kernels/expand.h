// Writes out in full what the other kernels cannot read as it is stored: a dequantised factor, or
// an operand in blocks. A thread takes one quad.
#pragma once

#include "optimized/gpu/kernels/epilogue.h"

namespace assay::optimized::gpu {

// The codes at the elements' packed coordinates, which are in `b`, and `first` further on.
template <class Gpu>
ASSAY_DEVICE Words look_up(Gpu& gpu, const Job& job, const Lookup& lookup, const Outputs& elements,
                           Index first = 0, Index stride = 0) {
  Index offsets[] = {first, first + stride, first + 2 * stride, first + 3 * stride};
  ASSAY_ROLLED
  for (int index = 0; index < lookup.axis_count; ++index) {
    const LookupAxis& axis = lookup.axes[index];
    ASSAY_UNROLLED
    for (int i = 0; i < kQuad; ++i) {
      Index block = (elements.first.b + i * elements.stride.b) >> axis.shift & axis.mask;
      take_digit(block, axis.block);
      offsets[i] += block * axis.stride;
    }
  }
  Words shifts{};
  ASSAY_UNROLLED
  for (int i = 0; i < kQuad; ++i) {
    if (!lookup.nibbles) continue;
    shifts.at[i] = (offsets[i] & 1) * 4;
    offsets[i] >>= 1;
  }
  Words codes = read_scattered(gpu, buffer_in(gpu, job, lookup.slot), lookup.format.bytes, offsets,
                               first_elements(elements.count));
  ASSAY_UNROLLED
  for (int i = 0; i < kQuad; ++i)
    codes.at[i] = codes.at[i] >> shifts.at[i] & (lookup.nibbles ? 0xfU : ~0U);
  return codes;
}

// The part's `row` walks the elements: `a` in the source, and `out` in the copy.
template <class Gpu>
ASSAY_DEVICE_LARGE void run_expand(Gpu& gpu, const Job& job) {
  constexpr int kThreads = threads_of({}, kExpandKernel);
  const Assignment work = assignment_of(job, gpu.block());
  const Part& part = *work.part;
  const Expansion& expansion = *table_at<Expansion>(job, job.expansion);
  Outputs elements{part.origin, part.row.axes[0].stride, 0};
  elements.count = locate(part.row, (work.block * kThreads + gpu.thread()) * kQuad, elements.first);
  if (elements.count == 0) return;

  Words terms = look_up(gpu, job, expansion.source, elements, elements.first.a, elements.stride.a);
  const OutputSpec& output = job.output;
  if (expansion.source.format.is_float) {
    decode(expansion.source.format, terms);
  } else {
    const Lookup& zero_point = expansion.zero_point;
    const Words zeros =
        zero_point.slot == kNoSlot ? Words{} : look_up(gpu, job, zero_point, elements);
    ASSAY_UNROLLED
    for (int i = 0; i < kQuad; ++i) {
      const Word term = static_cast<Word>(integer_of(expansion.source.format, terms.at[i])) -
                        static_cast<Word>(integer_of(zero_point.format, zeros.at[i]));
      terms.at[i] = output.format.is_float
                        ? bits_as<Word>(static_cast<float>(static_cast<std::int32_t>(term)))
                    : output.format.bytes == 1 ? term & 0xff
                                               : term;
    }
  }
  const Operation* pre_ops = table_at<Operation>(job, output.operations);
  ASSAY_ROLLED
  for (int i = 0; i < output.operation_count; ++i)
    apply(pre_ops[i].kind, pre_ops[i].a, pre_ops[i].b, terms, {});
  if (expansion.scale.slot != kNoSlot) {
    Words scales = look_up(gpu, job, expansion.scale, elements);
    decode(expansion.scale.format, scales);
    apply_each(terms, scales, [](float x, float y) { return x * y; });
  }
  const int bytes = output.format.bytes;
  write_quad(gpu, address_of(job, output.out) + elements.first.out * bytes, bytes, 1,
             elements.count, terms);
}

}  // namespace assay::optimized::gpu
