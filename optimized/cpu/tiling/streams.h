// Prefetching. While a pass multiplies, its kernels fetch what the next pass will need, a little
// in each round of their loops, so that memory and multipliers work at the same time.
#pragma once

#include "optimized/cpu/tiling/tiling.h"

namespace assay::optimized {

// The factors, in the order of a kernel's streams.
enum Side : std::size_t { kA, kB };

// The elements from the first to the last that a block touches in a factor. Empty where it
// touches only a small part of them, so that fetching them all would be a waste.
Range dense_span(const Nest& nest, Side side, const OutputBlock& block, const Box& depth);

// Prefetch instructions in each round, enough for `bytes` over that many rounds.
int prefetches_for(Index bytes, Index rounds);

// Spreads a range of addresses over that many prefetch instructions.
Stream stream_over(Range addresses, Index prefetches);

}  // namespace assay::optimized
