// Copies a factor to a dense matrix of the atom's type, with the depth contiguous. Passing through
// a panel lets both the reads and the writes coalesce. This is every transpose, cast and im2col.
#pragma once

#include "optimized/gpu/kernels/gather.h"

namespace assay::optimized::gpu {

// The factor is the job's `a`, and its lines are the part's rows. A block takes kPackLines of them,
// and its "split" of the depth is one step. The lines' destinations are their offsets in b.
template <class Gpu>
ASSAY_DEVICE_LARGE void run_pack(Gpu& gpu, const Job& job) {
  constexpr Table kLines = pack_lines(), kDepths = pack_depths();
  constexpr int kThreads = threads_of({}, kPackKernel);
  const Assignment work = assignment_of(job, gpu.block());
  const Part& part = *work.part;
  const int bytes = job.sources[0].held.bytes, thread = gpu.thread();

  if (thread < kPackLines) {
    note_entry(gpu, kLines, thread, part.row, work.block * kPackLines + thread, part.origin);
  }
  note_depths(gpu, kDepths, part.depth, work.depth_begin, kPackChunks, bytes, kThreads);
  gpu.barrier();
  gather(gpu, job, part,
         {0, part.fetch[0], {0, kPackLines, kPackChunks}, kLines, kDepths, 0, kThreads}, bytes);
  gpu.barrier();

  const int chunk = thread % kPackChunks;
  const Index depth = work.depth_begin + chunk * (kChunkBytes / bytes);
  if (depth >= work.depth_end) return;
  ASSAY_UNROLLED
  for (int line = thread / kPackChunks; line < kPackLines; line += kThreads / kPackChunks) {
    if (gpu.template load<Words>(kLines.coordinates(line)).at[kIsReal] == 0) continue;
    gpu.write(address_of(job, job.output.out) + (offset_in(gpu, kLines, line, 1) + depth) * bytes,
              gpu.template load<Words>(chunk_offset(kPackChunks, line, chunk)));
  }
}

}  // namespace assay::optimized::gpu
