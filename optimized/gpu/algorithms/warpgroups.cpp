#include "optimized/gpu/algorithms/warpgroups.h"

#include <algorithm>
#include <optional>

#include "optimized/gpu/algorithms/launches.h"
#include "optimized/gpu/algorithms/loops.h"

namespace assay::optimized::gpu {
namespace {

constexpr Index kStepBytes = 128;

void need(bool condition, const char* reason) {
  if (!condition) throw ScheduleError(reason);
}

// The driver wants a proper stride even for an axis that has one position.
void add_axis(TensorMap& map, Index size, Index stride) {
  const int inner = map.rank - 1;
  const auto inner_stride =
      static_cast<Index>(inner == 0 ? map.element_bytes : map.strides[inner - 1]);
  const Index bytes =
      size > 1 ? stride * map.element_bytes
               : round_up(inner_stride * static_cast<Index>(map.sizes[inner]), kChunkBytes);
  need(bytes > 0 && bytes < Index{1} << 40 && size < Index{1} << 31,
       "a size or a stride is beyond a tensor map");
  map.strides[inner] = bytes;
  map.sizes[map.rank++] = size;
}

TensorMap begin_map(const Recipe& recipe, Index origin, Index inner_size, int lines) {
  const int bytes = operand_bytes(recipe.atom);
  return {.element_bytes = bytes,
          .offset = origin * bytes,
          .sizes = {static_cast<std::uint64_t>(inner_size)},
          .box = {static_cast<std::uint32_t>(kStepBytes / bytes), static_cast<std::uint32_t>(lines),
                  1}};
}

// Nothing where that side is not a batch of matrices.
std::optional<TensorMap> map_of_matrices(const Part& part, const Nest& nest, const Recipe& recipe,
                                         int side, int tile_lines) {
  const MultiIndex& lines = side == 0 ? part.row : part.column;
  const auto line = even_stride(lines, side), depth = even_stride(part.depth, side);
  const auto batch = even_stride(part.batch, side);
  if (!line || !depth || !batch || (side == 0 && !nest.windows.empty())) return std::nullopt;
  const bool transposed = part.fetch[side] == Fetch::transposed;
  TensorMap map =
      begin_map(recipe, on_side(nest.origin, side), transposed ? lines.count : part.depth.count,
                transposed ? 64 : tile_lines);
  map.transposed = transposed;
  add_axis(map, transposed ? part.depth.count : lines.count, transposed ? *depth : *line);
  add_axis(map, *batch == 0 ? 1 : part.batch.count, *batch);
  return map;
}

int window_of(const IndexAxis& axis) {
  const auto* found = std::find_if(axis.stride.at, axis.stride.at + kMaxWindows,
                                   [](std::uint32_t step) { return step != 0; });
  return found == axis.stride.at + kMaxWindows ? kNoWindow
                                               : static_cast<int>(found - axis.stride.at);
}

void move_along(IndexAxis& axis, int spatial, std::uint32_t step) {
  axis.stride.a = spatial < 0 ? 1 : 0;
  for (int i = 0; i < kMaxWindows; ++i) axis.stride.at[i] = i == spatial ? step : 0;
}

// The rows are pixels and then images, and the depth is channels and then taps. Rewrites the part's
// `a` and its coordinates as the kernel's copy_pixels reads them.
TensorMap map_of_pixels(Part& part, const Nest& nest, const Recipe& recipe) {
  const IndexAxis& outermost = part.row.axes[part.row.axis_count - 1];
  const bool has_images = window_of(outermost) == kNoWindow;
  const int axes = part.row.axis_count - (has_images ? 1 : 0);
  need(part.batch.count == 1, "it takes a convolution only without groups");
  need(part.fetch[0] == Fetch::chunks && axes >= 1 && axes <= kMaxWindows,
       "the rows of `a` are not the pixels of images");
  TensorMap map = begin_map(recipe, nest.origin.a, part.depth.inner_extent, kWarpgroupRows);
  map.by_pixels = true;
  need(part.depth.axis_count == 1 || part.depth.inner_extent % map.box[0] == 0,
       "the channels must fill whole steps of 128 bytes");

  const Index limit = axes == 1 ? 32767 : axes == 2 ? 127 : 15;
  std::vector<int> spatial_of(nest.windows.size(), -1);
  for (int i = 0; i < axes; ++i) {
    IndexAxis& axis = part.row.axes[i];
    const int number = window_of(axis);
    const bool plain = number == kNoWindow;
    const Window window =
        plain ? Window{0, axis.extent.value, axis.stride.a} : nest.windows[number];
    const Index step = plain ? 1 : axis.stride.at[number];
    const Index upper = window.start + (axis.extent.value - 1) * step + 1 - window.size;
    need(step <= 8 && std::max(std::abs(window.start), std::abs(upper)) <= limit,
         "a stride or a padding is beyond a tensor map");
    if (!plain) spatial_of[number] = i;
    add_axis(map, window.size, window.stride);
    map.offset -= window.start * window.stride * map.element_bytes;
    map.lower[i] = static_cast<int>(window.start);
    map.upper[i] = static_cast<int>(upper);
    map.steps[1 + i] = static_cast<std::uint32_t>(step);
    move_along(axis, i, map.steps[1 + i]);
    part.origin.at[i] = static_cast<std::uint32_t>(window.start);
  }
  need(std::count(spatial_of.begin(), spatial_of.end(), -1) == 0,
       "a padded axis has only one output");
  add_axis(map, has_images ? outermost.extent.value : 1, outermost.stride.a);
  if (has_images) move_along(part.row.axes[axes], -1, 0);
  part.origin.a = 0;

  for (IndexAxis& axis : std::span(part.depth.axes, part.depth.axis_count).subspan(1)) {
    const int number = window_of(axis);
    need(number != kNoWindow, "its depth is not channels and taps");
    const Index step = static_cast<std::int32_t>(axis.stride.at[number]);
    need(step > 0 && step * (axis.extent.value - 1) <= limit, "its taps run backwards, or too far");
    move_along(axis, spatial_of[number], axis.stride.at[number]);
  }
  return map;
}

}  // namespace

void add_warpgroups(Program& program, const Product& product, const Recipe& recipe, int columns) {
  need(product.nests.size() == 1 && !is_grouped(product), "it takes neither phases nor row groups");
  const Nest& nest = product.nests[0];
  auto [launch, parts] = tiling_of(program, product, recipe, kStandInTile, warpgroup_tile(columns));
  Part& part = parts[0];
  Job& job = launch.job;
  need(launch.blocks > 0 && part.depth.count > 0, "it takes no empty problem");
  need(!has_zero_points(job), "it takes neither unsigned bytes nor zero points");
  need(part.loop != Loop::gathering, "it needs both factors in aligned chunks");
  need(!part.quads_down && part.column.axis_count == 1,
       "it needs the outputs along one axis of columns");

  const auto a = map_of_matrices(part, nest, recipe, 0, kWarpgroupRows);
  const auto b = map_of_matrices(part, nest, recipe, 1, columns);
  need(b.has_value(), "it needs the weights as a matrix");
  job.maps[0] = a ? *a : map_of_pixels(part, nest, recipe);
  job.maps[1] = *b;

  const double before = program.nanoseconds;
  add_tiles(program, product, recipe, kStandInTile);
  program.run.back().when = When::misaligned;
  program.nanoseconds = before;

  launch.kernel = warpgroup_kernel_number(recipe.atom, columns);
  launch.when = When::aligned;
  add_to_run(program, launch, parts);
  Launch& added = program.run.back();
  added.job.count = added.blocks;
  added.job.blocks = added.blocks =
      std::min({added.blocks, Index{program.device.compute_units}, program.device.most_blocks});
}

}  // namespace assay::optimized::gpu
