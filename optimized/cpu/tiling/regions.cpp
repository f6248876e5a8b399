#include "optimized/cpu/tiling/regions.h"

#include <algorithm>

namespace assay::optimized {

// In this namespace, for for_each_in to find.
static Row operator+(const Row& x, const Row& y) {
  return {x.a + y.a, x.sums + y.sums, x.out + y.out, x.full + y.full, x.channel + y.channel};
}
static Row operator*(const Row& x, Index n) {
  return {x.a * n, x.sums * n, x.out * n, x.full * n, x.channel * n};
}
static Segment operator+(const Segment& x, const Segment& y) {
  return {x.a + y.a, x.b + y.b, x.steps};
}
static Segment operator*(const Segment& x, Index n) { return {x.a * n, x.b * n}; }

namespace {

struct Builder {
  const Nest& nest;
  const Tiling& tiling;
  Row* next_row;
  Segment* next_segment;
  TileRun* next_run;
  PerAxis<Row> row_strides;
  const PerAxis<Segment>& depth_strides;
  Row first_row{};
  Segment first_segment{};

  // The end of the rows that, like `first`, reach `reached`.
  Index end_of_class(const NestWindow& window, Range rows, Range depth, Range reached) const {
    if (reached == depth) {
      const Index step = nest.depth[window.depth].step;
      const Index furthest = window.start + step * (step > 0 ? depth.end - 1 : depth.begin);
      return std::min(rows.end, ceil_div(window.size - furthest, nest.rows[window.row].step));
    }
    Index end = rows.begin + 1;
    while (end < rows.end && reached_depth(nest, window, end, depth) == reached) ++end;
    return end;
  }

  void split(std::size_t index, Box rows, Box depth) {
    if (index == nest.windows.size() || nest.recipe().rows_by_pitch) return add_region(rows, depth);
    const NestWindow& window = nest.windows[index];
    const Range all_depth = depth[window.depth];
    for (Range rest = rows[window.row]; rest.size() > 0; rest.begin = rows[window.row].end) {
      depth[window.depth] = reached_depth(nest, window, rest.begin, all_depth);
      rows[window.row] = {rest.begin, end_of_class(window, rest, all_depth, depth[window.depth])};
      split(index + 1, rows, depth);
    }
  }

  void add_region(const Box& rows, const Box& depth) {
    const std::size_t inner = nest.depth.size() - 1;
    Segment* const segments = next_segment;
    if (depth[inner].size() > 0) {
      Segment first = first_segment + depth_strides[inner] * depth[inner].begin;
      first.steps = ceil_div(depth[inner].size(), nest.recipe().depth_per_lane());
      for_each_in(depth.data(), depth_strides.data(), inner, first,
                  [&](const Segment& segment) { *next_segment++ = segment; });
    }
    Row* const first = next_row;
    const std::size_t last = nest.rows.size() - 1;
    const Row step = row_strides[last];
    const Index length = rows[last].size();
    for_each_in(rows.data(), row_strides.data(), last, first_row + step * rows[last].begin,
                [this, step, length](Row row) {
                  Row* const line = next_row;
                  for (Index i = 0; i < length; ++i, row = row + step) line[i] = row;
                  next_row = line + length;
                });

    if (nest.recipe().rows_by_pitch) {
      if (!tiling.stages_a) return add_even_runs({first, segments, next_segment}, length);
      std::sort(first, next_row, [](const Row& x, const Row& y) { return x.a < y.a; });
      return add_even_runs({first, segments, next_segment}, next_row - first);
    }
    const bool slides =
        length > 1 && next_segment != segments && depth[inner].size() == tiling.sliding_steps;
    const Index together = slides ? length : next_row - first;
    for (const Row* row = first; row != next_row; row += together)
      add_runs({row, segments, next_segment, 0, 0, slides}, together);
  }

  // Each `together` rows lie one pitch apart. Whole tiles go first, since an instruction takes as
  // long over fewer rows.
  void add_even_runs(TileRun run, Index together) {
    while (run.rows != next_row) {
      run.row_pitch = together > 1 ? run.rows[1].a - run.rows[0].a : 0;
      const Index rest = together % tiling.tile_rows;
      for (const Index rows : {together - rest, rest}) {
        if (rows > 0) add_runs(run, rows);
        run.rows += rows;
      }
    }
  }

  // Two nearly equal heights, since one short tile cannot keep the multipliers busy.
  void add_runs(TileRun run, Index rows) {
    const Index tiles = ceil_div(rows, tiling.tile_rows), height = rows / tiles,
                taller = rows % tiles;
    for (const auto& [run_height, count] :
         {std::pair(height + 1, taller), std::pair(height, tiles - taller)}) {
      run.height = run_height;
      run.count = count;
      if (count > 0) *next_run++ = run;
      run.rows += run_height * count;
    }
  }
};

}  // namespace

Range reached_depth(const Nest& nest, const NestWindow& window, Index row, Range depth) {
  const Index start = window.start + row * nest.rows[window.row].step;
  const Index step = nest.depth[window.depth].step;
  const Range inside =
      step > 0 ? Range{ceil_div(-start, step), ceil_div(window.size - start, step)}
               : Range{floor_div(start - window.size, -step) + 1, floor_div(start, -step) + 1};
  const Range reached{std::max(inside.begin, depth.begin), std::min(inside.end, depth.end)};
  return reached.size() > 0 ? reached : Range{};
}

RegionTables::RegionTables(const Nest& nest, const Tiling& tiling, const OperandView& a,
                           const OperandView& b, Index sums_pitch, BufferLayout& workspace)
    : nest_(nest), tiling_(tiling) {
  for (std::size_t i = 0; i < nest.rows.size(); ++i) {
    const Offsets& stride = nest.rows[i].stride;
    row_strides_[i] = {a.rows[i], sums_pitch, stride.out, stride.full, stride.channel};
  }
  for (std::size_t i = 0; i < nest.depth.size(); ++i) depth_strides_[i] = {a.depth[i], b.depth[i]};

  // Along a window, each end of the reached range moves one way only, once for each index of depth.
  Index regions = 1;
  for (const NestWindow& window : nest.windows) {
    regions *= std::min(tiling.rows.block[window.row], 2 * tiling.depth.block[window.depth] + 1);
  }
  rows_ = workspace.add<Row>(tiling.rows.block_size());
  segments_ = workspace.add<Segment>(regions * tiling.segments());
  const Index lines = tiling.rows.block_size() / tiling.rows.block[tiling.rows.rank - 1];
  runs_ = workspace.add<TileRun>(nest.recipe().rows_by_pitch
                                     ? tiling.rows.block_size()
                                     : 2 * (regions + (tiling.sliding_steps > 0 ? lines : 0)));
}

void RegionTables::update(const Box& rows, const Box& depth, BuiltRegions& built,
                          std::byte* workspace) const {
  BuiltRegions::Shape shape{&nest_};
  for (std::size_t i = 0; i < kMaxAxes; ++i) {
    shape.rows[i] = rows[i].size();
    shape.depth[i] = depth[i].size();
  }
  for (std::size_t i = 0; i < nest_.windows.size() && !nest_.recipe().rows_by_pitch; ++i) {
    const NestWindow& window = nest_.windows[i];
    const Range reach = coordinates_reached(nest_, window, rows[window.row], depth[window.depth]);
    if (reach.begin < 0 || reach.end > window.size) shape.first_coordinates[i] = reach.begin;
  }
  if (shape == built.shape) return;

  Builder builder{nest_,
                  tiling_,
                  rows_.in(workspace),
                  segments_.in(workspace),
                  runs_.in(workspace),
                  row_strides_,
                  depth_strides_};
  Index inner_rows = 1;
  for (std::size_t i = nest_.rows.size(); i-- > 0; inner_rows *= rows[i].size()) {
    builder.row_strides[i].sums *= inner_rows;
    builder.first_row = builder.first_row + builder.row_strides[i] * -rows[i].begin;
  }
  for (std::size_t i = 0; i < nest_.depth.size(); ++i)
    builder.first_segment = builder.first_segment + depth_strides_[i] * -depth[i].begin;
  builder.split(0, rows, depth);
  built = {shape, {runs_.in(workspace), builder.next_run}};
}

}  // namespace assay::optimized
