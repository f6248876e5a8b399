#include "optimized/cpu/tiling/streams.h"

#include <algorithm>

#include "optimized/planning/workspace.h"

namespace assay::optimized {

Range dense_span(const Nest& nest, Side side, const OutputBlock& block, const Box& depth) {
  const auto operand = side == kA ? &Offsets::a : &Offsets::b;
  Range span{block.at.*operand, block.at.*operand + 1};
  Index elements = 1;
  const auto extend = [&](Index stride, Range range) {
    if (stride == 0) return;
    span.begin += stride * (stride > 0 ? range.begin : range.end - 1);
    span.end += stride * (stride > 0 ? range.end - 1 : range.begin);
    elements *= range.size();
  };
  for (std::size_t i = 0; i < nest.rows.size(); ++i)
    extend(nest.rows[i].stride.*operand, block.rows[i]);
  for (std::size_t i = 0; i < nest.depth.size(); ++i)
    extend(nest.depth[i].stride.*operand, depth[i]);
  extend(nest.column.stride.*operand, {0, block.columns.size()});
  if (side == kA && nest.group_width > 0)
    extend(nest.a_group, {0, block.columns.size() / nest.group_width});
  if (side == kA) {
    // Overlapping windows visit elements more than once.
    for (const NestWindow& window : nest.windows) {
      const Index rows = block.rows[window.row].size(), taps = depth[window.depth].size();
      const Index reach =
          coordinates_reached(nest, window, block.rows[window.row], depth[window.depth]).size();
      if (reach < rows * taps) elements = elements / (rows * taps) * reach;
    }
  }
  return 3 * elements >= 2 * span.size() ? span : Range{};
}

int prefetches_for(Index bytes, Index rounds) {
  constexpr Index kMost = 32;
  return rounds == 0 ? 0 : static_cast<int>(std::min(ceil_div(bytes, rounds * kCacheLine), kMost));
}

Stream stream_over(Range addresses, Index prefetches) {
  return {addresses.begin,
          std::min(ceil_div(addresses.size(), std::max<Index>(prefetches, 1)), kCacheLine)};
}

}  // namespace assay::optimized
