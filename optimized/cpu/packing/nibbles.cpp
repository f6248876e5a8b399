#include "optimized/cpu/packing/nibbles.h"

#include <cstring>

#include "optimized/cpu/packing/gather.h"

namespace assay::optimized {

void pack_nibbles(const Nest& nest, const NibblePanel& panel, Offsets first, Index columns,
                  Index depth, void* const* tensors, std::byte* target) {
  const Dequantisation& how = *nest.b.dequantisation;
  const Offsets &across = nest.column.stride, &along = nest.inner().stride;
  const std::byte* const data = data_of(nest.b, tensors);
  std::memset(target, 0, depth / panel.block * panel.block_bytes());
  for (Index step = 0; step < depth; step += NibblePanel::kSteps) {
    if (step % panel.block == 0) {
      if (how.scale) gather(*how.scale, tensors, first.b_sides, across.b_sides, columns, target);
      if (how.zero_point)
        gather(*how.zero_point, tensors, first.b_sides, across.b_sides, columns,
               target + panel.zero_points_offset());
      target += panel.header_bytes();
    }
    for (Index column = 0; column < columns; ++column)
      copy_elements(panel.type, data, first.b + column * across.b, along.b, NibblePanel::kSteps,
                    target + 4 * column);
    first = first + along * NibblePanel::kSteps;
    target += 4 * panel.columns;
  }
}

}  // namespace assay::optimized
