// For contractions in which a tile would be nearly empty: a thread sums one quad of outputs
// straight from global memory, with lanes along the channels. With b all ones, this also adds up
// the splits of a sum, does col2im and computes a bias gradient.
#pragma once

#include "optimized/gpu/atoms/fma.h"
#include "optimized/gpu/kernels/epilogue.h"
#include "optimized/gpu/kernels/tables.h"

namespace assay::optimized::gpu {

// As f32 bits, or as integers less their zero points.
template <class Gpu>
ASSAY_DEVICE Words read_terms(Gpu& gpu, const Job& job, const Source& source, Index first,
                              Index stride, Word mask, const Words& zero_points) {
  if (source.place.slot == kNoSlot) {
    const Word one = job.output.integer_sum ? 1 : bits_as<Word>(1.0F);
    return {{one, one, one, one}};
  }
  Words terms =
      read_quad(gpu, address_of(job, source.place), source.stored.bytes, first, stride, mask);
  if (source.stored.is_float) {
    decode(source.stored, terms);
    return terms;
  }
  ASSAY_UNROLLED
  for (int i = 0; i < kQuad; ++i) {
    terms.at[i] = static_cast<Word>(integer_of(source.stored, terms.at[i])) - zero_points.at[i];
  }
  return terms;
}

// The outputs whose term at this depth lies inside the windows.
ASSAY_DEVICE Word inside_mask(const Outputs& outputs, const Words& depth_at, const Words& limits) {
  const Word *first = outputs.first.at, *stride = outputs.stride.at;
  Word mask = 0;
  ASSAY_UNROLLED
  for (int i = 0; i < kQuad; ++i) {
    const Words at{
        {first[0] + i * stride[0], first[1] + i * stride[1], first[2] + i * stride[2], 1}};
    mask |= (exists(at, depth_at, limits) ? 1U : 0U) << i;
  }
  return mask & first_elements(outputs.count);
}

// The part's `row` walks all of its outputs. In a grouped GEMM, a quad lies within a row, and its
// first two coordinates are the row and the group.
template <class Gpu>
ASSAY_DEVICE_LARGE void run_depthwise(Gpu& gpu, const Job& job) {
  constexpr Table kTable = depthwise_depths();
  const Assignment work = assignment_of(job, gpu.block());
  const Part& part = *work.part;
  Outputs outputs{part.origin, part.row.axes[0].stride, 0};
  outputs.first.out += work.split * job.output.split_stride;
  outputs.count =
      locate(part.row, (work.block * kTable.entries + gpu.thread()) * kQuad, outputs.first);
  if (!group_has_rows(gpu, job, outputs.first.at[1], outputs.first.at[0], 1)) outputs.count = 0;
  const Words zeros_a = read_zero_points(gpu, job, job.sources[0], outputs);
  const Words zeros_b = read_zero_points(gpu, job, job.sources[1], outputs);
  const Words limits = limits_of(part, 0);

  Words sums{};
  ASSAY_ROLLED
  for (Index begin = work.depth_begin; begin < work.depth_end; begin += kTable.entries) {
    if (begin > work.depth_begin) gpu.barrier();
    note_entry(gpu, kTable, gpu.thread(), part.depth, begin + gpu.thread(), {});
    gpu.barrier();
    const auto count = static_cast<int>(least<Index>(kTable.entries, work.depth_end - begin));
    ASSAY_ROLLED
    for (int entry = 0; entry < count && outputs.count > 0; ++entry) {
      const Word mask =
          inside_mask(outputs, gpu.template load<Words>(kTable.coordinates(entry)), limits);
      if (mask == 0) continue;
      const auto at = gpu.template load<FactorOffsets>(kTable.offsets(entry));
      const Words a = read_terms(gpu, job, opaque(job).sources[0], outputs.first.a + at.a,
                                 outputs.stride.a, mask, zeros_a);
      const Words b = read_terms(gpu, job, opaque(job).sources[1], outputs.first.b + at.b,
                                 outputs.stride.b, mask, zeros_b);
      ASSAY_UNROLLED
      for (int i = 0; i < kQuad; ++i) {
        auto sum = bits_as<float>(sums.at[i]);
        if (!job.output.integer_sum) multiply_add(a.at[i], b.at[i], sum);
        const Word next =
            job.output.integer_sum ? sums.at[i] + a.at[i] * b.at[i] : bits_as<Word>(sum);
        if ((mask >> i & 1) != 0) sums.at[i] = next;
      }
    }
  }
  if (outputs.count > 0) finish_quad(gpu, job, outputs, sums);
}

}  // namespace assay::optimized::gpu
