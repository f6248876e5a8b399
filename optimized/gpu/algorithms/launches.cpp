#include "optimized/gpu/algorithms/launches.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "optimized/gpu/algorithms/cost.h"
#include "optimized/gpu/algorithms/encoding.h"
#include "optimized/gpu/algorithms/loops.h"
#include "optimized/gpu/algorithms/plain.h"
#include "optimized/gpu/kernels/shared_memory.h"

namespace assay::optimized::gpu {
namespace {

constexpr Index kFar = std::numeric_limits<Index>::max();

// Innermost first: by what is read, so that lanes read neighbours, and then by what is written.
std::vector<Axis> in_memory_order(std::vector<Axis> axes) {
  std::erase_if(axes, [](const Axis& axis) { return axis.extent == 1; });
  const auto key = [](const Axis& axis) {
    return std::pair(std::abs(axis.stride.a != 0 ? axis.stride.a : axis.stride.b), axis.stride.out);
  };
  std::stable_sort(axes.begin(), axes.end(),
                   [&](const Axis& x, const Axis& y) { return key(x) < key(y); });
  return axes;
}

Launch begin_launch(Program& program, int kernel, const Product& product) {
  Launch launch{kernel, 0, {.output = output_spec_of(program, product)}};
  if (is_grouped(product))
    launch.job.row_offsets_slot =
        kFirstTensorSlot + static_cast<int>(*product.nests[0].row_offsets);
  return launch;
}

// The depthwise kernel's order of a grouped GEMM's outputs, with the coordinates that it reads.
std::vector<Axis> by_column_row_and_group(const Nest& nest) {
  std::vector<Axis> axes;
  for (const Role role : {Role::column, Role::row, Role::batch}) {
    const std::vector<Axis> some = axes_of(nest, role);
    Axis& axis = axes.emplace_back(some.empty() ? Axis{} : some[0]);
    if (role == Role::column) continue;
    axis.window = role == Role::row ? 0 : 1;
    axis.step = 1;
  }
  return axes;
}

}  // namespace

void add_to_run(Program& program, const Launch& launch, const std::vector<Part>& parts) {
  program.nanoseconds += estimate(program.device, launch, parts);
  add_launch(program, program.run, launch, parts);
}

Tiling tiling_of(Program& program, const Product& product, const Recipe& recipe, int tile,
                 const Tile& shape) {
  const TileMemory memory = tile_memory(program.device.architecture, recipe.atom, tile);
  Launch launch = begin_launch(program, tile_kernel_number(recipe.atom, tile), product);
  for (const int side : {0, 1}) {
    const Input& input = product.inputs[side];
    launch.job.sources[side] = source_of(input, recipe.held(side, input));
  }
  const std::optional<PlainEpilogue> plain = plain_epilogue_of(product, launch.job);
  if (plain) launch.job.output.plain = *plain;

  std::vector<Part> parts;
  for (const Nest& nest : product.nests) {
    const std::vector<Axis> rows = in_memory_order(axes_of(nest, Role::row));
    const std::vector<Axis> columns = in_memory_order(axes_of(nest, Role::column));
    Part part = begin_part(nest);
    part.quads_down = !nest.row_offsets && !rows.empty() &&
                      rows[0].stride.out < (columns.empty() ? kFar : columns[0].stride.out);
    part.batch = multi_index_of(axes_of(nest, Role::batch));
    part.row = multi_index_of(rows, part.quads_down ? kQuad : 1);
    part.column = multi_index_of(columns, part.quads_down ? 1 : kQuad);
    choose_loop(part, nest, product, recipe, tile);
    part.plain = plain && is_laid_out_plainly(part, nest, product, *plain);
    const Index across = ceil_div(part.column.count, shape.columns);
    part.tiles_down = ceil_div(part.row.count, shape.rows);
    part.blocks_in_band = divisor_of(kBandTiles * across);
    part.blocks_in_batch = divisor_of(part.tiles_down * across);
    add_part(parts, launch, part, part.blocks_in_batch.value * part.batch.count, product.splits,
             memory.step_depth());
  }
  return {launch, parts};
}

void add_tiles(Program& program, const Product& product, const Recipe& recipe, int tile) {
  const auto [launch, parts] = tiling_of(program, product, recipe, tile, tile_of(tile));
  program.numerics.flushes_subnormals |= recipe.numerics.flushes_subnormals;
  program.numerics.truncates_sums |= recipe.numerics.truncates_sums;
  add_to_run(program, launch, parts);
}

void add_depthwise(Program& program, const Product& product) {
  Launch launch = begin_launch(program, kDepthwiseKernel, product);
  for (const int side : {0, 1}) {
    launch.job.sources[side] = source_of(product.inputs[side], product.inputs[side].type);
  }
  const Index in_block = Index{kQuad} * threads_of(program.device.architecture, kDepthwiseKernel);
  std::vector<Part> parts;
  for (const Nest& nest : product.nests) {
    std::vector<Axis> outputs = nest.axes;
    std::erase_if(outputs, [](const Axis& axis) { return axis.role == Role::depth; });
    Part part = begin_part(nest);
    part.depth = multi_index_of(in_memory_order(axes_of(nest, Role::depth)));
    part.row = multi_index_of(
        nest.row_offsets ? by_column_row_and_group(nest) : in_memory_order(outputs), kQuad);
    if (nest.row_offsets) part.last[0] = part.last[1] = ~0U;
    add_part(parts, launch, part, ceil_div(part.row.count, in_block), product.splits, 1);
  }
  add_to_run(program, launch, parts);
}

void add_pack(Program& program, const Input& input, DataType held, Slot buffer,
              const std::vector<Nest>& copies) {
  Launch launch{kPackKernel, 0, {.sources = {source_of(input, held)}, .output = {.out = {buffer}}}};
  const Index step = Index{kPackChunks} * kChunkBytes / size_of(held);
  std::vector<Part> parts;
  for (const Nest& copy : copies) {
    Part part = begin_part(copy);
    part.row = multi_index_of(in_memory_order(axes_of(copy, Role::row)));
    part.fetch[0] = way_to_gather(part.row, part.depth, 0);
    add_part(parts, launch, part, ceil_div(part.row.count, kPackLines),
             ceil_div(part.depth.count, step), step);
  }
  if (buffer == kPackedSlot) return add_launch(program, program.prepare, launch, parts);
  add_to_run(program, launch, parts);
}

void add_expand(Program& program, const Product& copying, const Expansion& expansion) {
  Launch launch = begin_launch(program, kExpandKernel, copying);
  launch.job.expansion = add_table(program, std::as_bytes(std::span(&expansion, 1)));
  const Index in_block = Index{kQuad} * threads_of(program.device.architecture, kExpandKernel);
  std::vector<Part> parts;
  for (const Nest& copy : copying.nests) {
    Part part = begin_part(copy);
    part.row = multi_index_of(copy.axes, kQuad);
    add_part(parts, launch, part, ceil_div(part.row.count, in_block), 1, 1);
  }
  if (copying.out.slot == kPackedSlot) return add_launch(program, program.prepare, launch, parts);
  add_to_run(program, launch, parts);
}

void add_clear(Program& program, const BufferOffset& place, Index words) {
  const Index in_block = Index{kQuad} * threads_of(program.device.architecture, kClearKernel);
  add_to_run(program,
             {kClearKernel, ceil_div(words, in_block), {.output = {.out = place}, .count = words}},
             {});
}

}  // namespace assay::optimized::gpu
