#include "optimized/gpu/algorithms/two_passes.h"

#include <algorithm>
#include <utility>

#include "optimized/gpu/algorithms/launches.h"

namespace assay::optimized::gpu {
namespace {

constexpr Index kSumBytes = 4;

Passes begin_passes(const Product& product) {
  const DataType type = product.epilogue.integer_sum ? DataType::s32 : DataType::f32;
  return {{.inputs = product.inputs,
           .out = {kWorkspaceSlot},
           .epilogue = {.integer_sum = product.epilogue.integer_sum, .out = {.type = type}}},
          {.inputs = {Input{.place = {kWorkspaceSlot}, .type = type}, Input{}},
           .out = product.out,
           .epilogue = product.epilogue,
           .expanded = product.expanded}};
}

// Reserves the sums of the nest's outputs, dense and in the order of its present strides in `out`.
void keep_sums(Program& program, Nest& nest) {
  std::vector<Axis*> outputs;
  Dims extents;
  for (Axis& axis : nest.axes) {
    if (axis.role == Role::depth) continue;
    outputs.push_back(&axis);
    extents.push_back(axis.extent);
  }
  nest.origin.out = reserve(program, kWorkspaceSlot, extents, kSumBytes).offset / kSumBytes;
  std::stable_sort(outputs.begin(), outputs.end(),
                   [](const Axis* x, const Axis* y) { return x->stride.out < y->stride.out; });
  Index next = 1;
  for (Axis* axis : outputs) axis->stride.out = std::exchange(next, next * axis->extent);
}

// Each window's row axis becomes its coordinate, and its taps become columns, outside all else.
Nest by_every_tap(Nest nest) {
  Index widest = 0;
  for (const Axis& axis : nest.axes) widest = std::max(widest, axis.stride.out);
  for (Axis& axis : nest.axes) {
    if (!axis.windowed()) continue;
    const Window& window = nest.windows[axis.window];
    if (axis.role == Role::depth) {
      axis = {Role::column, axis.extent, {0, axis.stride.b, widest + 1}};
    } else {
      axis = {Role::row, window.size, {window.stride, 0, axis.stride.out}};
      nest.origin.a -= window.start * window.stride;
    }
  }
  nest.windows.clear();
  return nest;
}

// `sums` has the nest's axes in the same order.
Nest gathering_taps(Nest nest, const Nest& sums) {
  nest.origin.a = sums.origin.out;
  for (std::size_t i = 0; i < nest.axes.size(); ++i) {
    Axis& axis = nest.axes[i];
    axis.stride.a = sums.axes[i].stride.out;
    if (axis.role == Role::depth && !axis.windowed()) axis.extent = 1;
    if (axis.role == Role::depth || !axis.windowed()) continue;
    Window& window = nest.windows[axis.window];
    window.stride = axis.stride.a;
    axis.stride.a *= axis.step;
    nest.origin.a += window.start * window.stride;
  }
  for (Axis& axis : nest.axes) {
    axis.stride.b = 0;
    if (axis.role != Role::depth || !axis.windowed()) continue;
    axis.stride.a += axis.step * nest.windows[axis.window].stride;
  }
  return nest;
}

}  // namespace

Passes split_depth(Program& program, const Product& product, Index splits, bool atomic) {
  Passes passes = begin_passes(product);
  const Index begin = program.workspace.bytes();
  passes.first.nests = product.nests;
  for (Nest& nest : passes.first.nests) keep_sums(program, nest);
  const Index words = (program.workspace.bytes() - begin) / kSumBytes;
  passes.first.splits = splits;
  passes.first.atomic = atomic;
  if (atomic) {
    add_clear(program, {kWorkspaceSlot, begin}, words);
    const bool narrow = product.inputs[0].narrow_range && product.inputs[1].narrow_range;
    program.numerics.flushes_subnormals |= !product.epilogue.integer_sum && !narrow;
  } else {
    passes.first.split_stride = words;
    reserve(program, kWorkspaceSlot, {splits - 1, words}, kSumBytes);
  }

  for (std::size_t i = 0; i < product.nests.size(); ++i) {
    const Nest &whole = product.nests[i], &sums = passes.first.nests[i];
    Nest adding{{.axes = {{Role::depth, atomic ? 1 : splits, {words}}}, .origin = whole.origin}};
    adding.origin.a = sums.origin.out;
    for (std::size_t j = 0; j < whole.axes.size(); ++j) {
      if (whole.axes[j].role == Role::depth) continue;
      const Offsets& stride = whole.axes[j].stride;
      adding.axes.push_back(
          {Role::row,
           whole.axes[j].extent,
           {sums.axes[j].stride.out, 0, stride.out, stride.full, stride.channel}});
    }
    passes.second.nests.push_back({simplified(adding)});
  }
  return passes;
}

bool scatters(const Product& product) {
  return std::any_of(product.nests.begin(), product.nests.end(), [](const Nest& nest) {
    return std::any_of(nest.axes.begin(), nest.axes.end(),
                       [](const Axis& axis) { return axis.windowed() && axis.step < 0; });
  });
}

Passes split_taps(Program& program, const Product& product) {
  Passes passes = begin_passes(product);
  for (const Nest& nest : product.nests) {
    if (extent_of(nest, Role::depth) == 0) {
      passes.second.nests.push_back(nest);
      continue;
    }
    Nest sums = by_every_tap(nest);
    keep_sums(program, sums);
    passes.second.nests.push_back(gathering_taps(nest, sums));
    passes.first.nests.push_back({simplified(sums)});
  }
  return passes;
}

}  // namespace assay::optimized::gpu
