#include "optimized/gpu/algorithms/expansion.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "optimized/gpu/algorithms/encoding.h"
#include "optimized/gpu/algorithms/launches.h"

namespace assay::optimized::gpu {
namespace {

// One axis of a copy, and the stride in the nest that must follow it to its new place.
struct Dimension {
  Index extent, source, coordinates;
  Index* stride;
};

// The copy is dense in the source's order, from `next` on, and moves that to its end.
Nest lay_out(std::vector<Dimension> dimensions, Index source, Index coordinates, Index& next) {
  std::stable_sort(dimensions.begin(), dimensions.end(),
                   [](const Dimension& x, const Dimension& y) {
                     return std::pair(x.source, x.coordinates) < std::pair(y.source, y.coordinates);
                   });
  Nest copy{{.origin = {source, coordinates, next}}};
  Index size = 1;
  for (const Dimension& dimension : dimensions) {
    copy.axes.push_back(
        {Role::row, dimension.extent, {dimension.source, dimension.coordinates, size}});
    *dimension.stride = size;
    size *= dimension.extent;
  }
  next += round_up(size, kChunkBytes);
  return copy;
}

Nest relocate_factor(Nest& nest, int side, Index& next) {
  std::vector<Dimension> dimensions;
  for (Axis& axis : nest.axes) {
    Index& stride = on_side(axis.stride, side);
    const Index coordinates =
        std::exchange(side == 0 ? axis.stride.a_sides : axis.stride.b_sides, 0);
    if ((side == 0 && axis.windowed()) || (stride == 0 && coordinates == 0)) continue;
    dimensions.push_back({axis.extent, stride, coordinates, &stride});
  }
  Index source = std::exchange(on_side(nest.origin, side), next);
  if (side == 1) return lay_out(dimensions, source, 0, next);

  for (Window& window : nest.windows) {
    dimensions.push_back({window.size, window.stride, 0, &window.stride});
    source -= window.start * window.stride;
  }
  Nest copy = lay_out(dimensions, source, 0, next);
  for (const Window& window : nest.windows) nest.origin.a += window.start * window.stride;
  for (Axis& axis : nest.axes) {
    if (axis.windowed()) axis.stride.a = axis.step * nest.windows[axis.window].stride;
  }
  return copy;
}

void expand_factor(Program& program, const Factor& factor, Product& product, int side) {
  const Dequantisation& how = *factor.dequantisation;
  std::vector<Nest> copies;
  Index elements = 0;
  for (Nest& nest : product.nests) {
    if (extent_of(nest, Role::depth) > 0) copies.push_back(relocate_factor(nest, side, elements));
  }
  Input& input = product.inputs[side];
  input.place = reserve(program, input.constant ? kPackedSlot : kWorkspaceSlot, {elements},
                        size_of(input.type));
  Product copying{.out = input.place, .epilogue = {.out = {.type = input.type}}, .nests = copies};
  for (const PostOp& pre_op : how.pre_ops) copying.epilogue.steps.push_back({pre_op});
  add_expand(program, copying,
             {lookup_of(Operand{*factor.tensor, how.stored}), lookup_of(how.zero_point),
              lookup_of(how.scale)});
}

void expand_operands(Program& program, Product& product) {
  std::vector<Nest> copies;
  Index elements = 0;
  for (Nest& nest : product.nests) {
    std::vector<Dimension> dimensions;
    for (Axis& axis : nest.axes) {
      if (axis.stride.full != 0)
        dimensions.push_back({axis.extent, 0, axis.stride.full, &axis.stride.full});
    }
    const Index coordinates = std::exchange(nest.origin.full, elements);
    copies.push_back(lay_out(dimensions, 0, coordinates, elements));
  }
  for_each_operand(product.epilogue, [&](Operand& operand) {
    if (operand.addressing != Addressing::gathered) return;
    const BufferOffset place = reserve(program, kWorkspaceSlot, {elements}, size_of(DataType::f32));
    add_expand(program, {.out = place, .nests = copies}, {lookup_of(operand)});
    product.expanded[operand.tensor] = place;
    operand = {operand.tensor, DataType::f32, Addressing::full};
  });
}

}  // namespace

void expand(Program& program, const Stage& stage, Product& product) {
  if (stage.a.dequantisation) expand_factor(program, stage.a, product, 0);
  if (stage.b.dequantisation) expand_factor(program, stage.b, product, 1);
  if (stage.epilogue.gathers()) expand_operands(program, product);
}

}  // namespace assay::optimized::gpu
