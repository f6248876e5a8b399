#include "optimized/cpu/packing/quantised_panel.h"

#include <cstring>

#include "optimized/cpu/packing/gather.h"

namespace assay::optimized {

void pack_quantised(const Nest& nest, const QuantisedPanel& panel, Offsets first, Index columns,
                    Index depth, void* const* tensors, std::byte* target) {
  const Dequantisation& how = *nest.b.dequantisation;
  const Offsets &across = nest.column.stride, &along = nest.inner().stride;
  const std::byte* const data = data_of(nest.b, tensors);
  std::memset(target, 0, depth / panel.block * panel.block_bytes());
  for (Index step = 0; step < depth; step += QuantisedPanel::kSteps) {
    if (step % panel.block == 0) {
      if (how.scale) gather(*how.scale, tensors, first.b_sides, across.b_sides, columns, target);
      if (how.zero_point)
        gather(*how.zero_point, tensors, first.b_sides, across.b_sides, columns,
               target + panel.zero_points_offset());
      target += panel.header_bytes();
    }
    const bool nibbles = bits_of(panel.type) == 4;
    for (Index column = 0; nibbles && column < columns; ++column) {
      copy_elements(panel.type, data, first.b + column * across.b, along.b, QuantisedPanel::kSteps,
                    target + 4 * column);
    }
    for (Index line = 0; !nibbles && line < QuantisedPanel::kSteps; ++line) {
      copy_elements(panel.type, data, first.b + line * along.b, across.b, columns,
                    target + line * panel.columns);
    }
    first = first + along * QuantisedPanel::kSteps;
    target += panel.steps_bytes();
  }
}

}  // namespace assay::optimized
