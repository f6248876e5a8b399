#include "optimized/cpu/algorithms/blocked/tiled_nest.h"

#include <algorithm>
#include <utility>

namespace assay::optimized {
namespace {

constexpr Index kMostFixedSteps = 8;
constexpr Index kLeadBytes = 16 << 10;
constexpr Index kPrefetchWorthBytes = 512 << 10;  // A smaller tensor stays in the cores' caches.

template <class T>
void add_into(std::byte* total, const std::byte* part, Index bytes) {
  using Vector [[gnu::vector_size(16), gnu::may_alias]] = T;
  for (Index at = 0; at < bytes; at += sizeof(Vector)) {
    *reinterpret_cast<Vector*>(total + at) += *reinterpret_cast<const Vector*>(part + at);
  }
}

Range beyond(Range next, Range now) {
  if (now.begin <= next.begin && next.begin < now.end) next.begin = std::min(now.end, next.end);
  return next;
}

TileCursor moved(TileCursor at, const TileCursor& step, Index count) {
  return {at.a + step.a * count,
          at.b + step.b * count,
          at.sums + step.sums * count,
          at.rows + step.rows * count,
          at.out + step.out * count,
          at.full + step.full * count,
          at.channel + step.channel * count};
}

bool reads_b_once(const Tiling& tiling) { return tiling.rows.block_size() <= tiling.tile_rows; }

}  // namespace

bool columns_run_fastest(const Nest& nest) {
  Index rows = 1, taps = 1;
  for (const Axis& axis : nest.rows) rows *= axis.extent;
  for (const NestWindow& window : nest.windows) {
    taps *= std::min(nest.rows[window.row].extent, nest.depth[window.depth].extent);
  }
  return nest.group_width > 0 || rows >= nest.column.extent * taps;
}

bool has_fixed_steps(const Nest& nest, const Tiling& tiling) {
  return nest.pattern != Pattern::along_depth && tiling.variant == nullptr &&
         nest.recipe().most_steps == 1 && !nest.inner().windowed() &&
         tiling.inner_block() >= nest.inner().extent &&
         tiling.inner_block() <= kMostFixedSteps * nest.recipe().depth_per_lane();
}

bool fetches_by_panel(const Tiling& tiling) {
  return tiling.prepacks_b && tiling.column_block > tiling.panel &&
         (tiling.holds_b || reads_b_once(tiling));
}

TiledNest::TiledNest(Nest nest, const Epilogue& epilogue, const Blocking& blocking,
                     const Machine& machine, KernelLibrary& library, Layouts& layouts)
    : nest_(std::move(nest)),
      tiling_(make_tiling(nest_, blocking)),
      columns_fastest_(columns_run_fastest(nest_)),
      staging_(nest_, tiling_, library, workspace_),
      panels_(nest_, tiling_, library, workspace_, layouts.packed),
      regions_(nest_, tiling_, staging_.strides(), panels_.strides(),
               sums_pitch(tiling_.column_block), workspace_) {
  if (tiling_.splits > 1 || nest_.finishes_apart()) {
    separate_epilogue_.emplace(nest_, epilogue, tiling_.rows, tiling_.column_block, library,
                               workspace_);
  }
  if (separate_epilogue_ || tiling_.depth.blocks() > 1)
    sums_bytes_ = sums_bytes(tiling_.rows.block_size(), tiling_.column_block);
  sums_ = tiling_.splits > 1 ? layouts.shared.add<std::byte>(tiling_.tasks() * sums_bytes_)
                             : workspace_.add<std::byte>(sums_bytes_);
  layouts.worker_bytes = std::max(layouts.worker_bytes, workspace_.bytes());
  const bool in_order = fetches_by_panel(tiling_) || (tiling_.holds_b && tiling_.splits == 1);
  streams_constants_ = tiling_.prepacks_b && tiling_.rows.blocks() == 1 && in_order &&
                       prefetches_in_runs(layouts.packed.bytes(), machine);
  make_kernels(epilogue, library);
}

ProductSpec TiledNest::product_spec(bool slides) const {
  const std::size_t inner = nest_.depth.size() - 1;
  const Index together = nest_.recipe().depth_per_lane(),
              steps = ceil_div(tiling_.inner_block(), together);
  const bool along_depth = nest_.pattern == Pattern::along_depth;
  const bool fixed = slides || has_fixed_steps(nest_, tiling_);
  ProductSpec product{.recipe = &nest_.recipe(),
                      .variant = tiling_.variant,
                      .pattern = nest_.pattern,
                      .a_type = tiling_.a_type,
                      .b_type = tiling_.b_type,
                      .a_step = staging_.strides().depth[inner] * together,
                      .b_step = panels_.strides().depth[inner] * together,
                      .group_width = nest_.group_width,
                      .a_group = staging_.strides().column,
                      .b_column = along_depth ? panels_.column_stride() : 0,
                      .b_padded = tiling_.packs_b,
                      .fixed_steps = fixed ? static_cast<int>(steps) : 0,
                      .a_row = slides ? staging_.strides().rows[nest_.rows.size() - 1] : 0};
  if (nest_.recipe().most_steps > 1)
    product.instruction_steps = static_cast<int>(tiling_.depth_unit / together);
  if (nest_.recipe().multiplies_bytes()) {
    product.a_zero = {nest_.a.zero_point};
    product.b_zero = {nest_.b.zero_point,
                      nest_.b.zero_point ? sides_offset(nest_, kB, nest_.column.stride) : 0,
                      panels_.sign_shift()};
    product.b_sums = panels_.column_sums_offset();
  }
  product.quantised = tiling_.quantised;
  product.prefetches = prefetches(product);
  // With fewer, the multipliers leave memory time enough.
  if (streams_constants_ && product.prefetches[kB] >= Stream::kRuns / 2) {
    product.prefetch_b = Prefetch::in_runs;
    product.prefetches[kB] = static_cast<int>(round_up(product.prefetches[kB], Stream::kRuns));
  } else if (fetches_by_panel(tiling_) && reads_b_once(tiling_)) {
    product.prefetch_b = Prefetch::into_l1;
  }
  return product;
}

void TiledNest::make_kernels(const Epilogue& epilogue, KernelLibrary& library) {
  const Offsets panel = nest_.column.stride * tiling_.panel;
  next_panel_ = {
      nest_.group_width > 0 ? tiling_.panel / nest_.group_width * staging_.strides().column : 0,
      panels_.strides().column,
      sums_bytes_ > 0 ? tiling_.panel * 4 : 0,
      0,
      panel.out,
      panel.full,
      panel.channel};
  TileSpec spec{.several_passes = tiling_.depth.blocks() > 1};
  if (!separate_epilogue_) {
    Offsets differs{.out = 1};
    for (const Axis& axis : nest_.rows) {
      differs.full |= axis.stride.full != 0 ? 1 : 0;
      differs.channel |= axis.stride.channel != 0 ? 1 : 0;
    }
    spec.finish = EpilogueSpec{epilogue, nest_.column.stride, differs};
  }
  const Index widths[] = {nest_.column.extent < tiling_.panel ? 0 : tiling_.panel,
                          nest_.column.extent % tiling_.panel};
  for (int slides = 0; slides <= (tiling_.sliding_steps > 0 ? 1 : 0); ++slides) {
    spec.product = products_[slides] = product_spec(slides != 0);
    const bool any_height = nest_.recipe().rows_by_pitch;
    for (int height = 1; height <= (any_height ? 1 : tiling_.tile_rows); ++height) {
      spec.rows = any_height ? static_cast<int>(tiling_.tile_rows) : height;
      spec.step =
          tiling_.holds_b ? TileCursor{.rows = spec.rows * Index{sizeof(Row)}} : next_panel_;
      for (const int last : {0, 1}) {
        spec.columns = static_cast<int>(widths[last]);
        if (spec.columns > 0) kernels_[slides][height][last] = library.kernel(spec);
      }
    }
  }
}

Range TiledNest::boxes_of(Index task) const {
  const Index split = task / tiling_.output_blocks(), boxes = tiling_.depth.blocks();
  return {boxes * split / tiling_.splits, boxes * (split + 1) / tiling_.splits};
}

TiledNest::Pass TiledNest::pass_of(Index task, Index box, void* const* tensors) const {
  const Index rows = tiling_.rows.blocks(), columns = tiling_.column_blocks,
              rest = task % (rows * columns);
  Pass pass{.batch = task / (rows * columns) % tiling_.batches,
            .row_block = columns_fastest_ ? rest / columns : rest % rows,
            .column_block = columns_fastest_ ? rest % columns : rest / rows,
            .box = box,
            .depth = tiling_.depth.box(box)};
  const Index first = pass.column_block * tiling_.column_block;
  pass.block = {nest_.batch_offsets(pass.batch) + nest_.column_offsets(first),
                tiling_.rows.box(pass.row_block),
                {first, std::min(first + tiling_.column_block, nest_.column.extent)}};
  pass.block.rows[0] = nest_.rows_in_group(pass.block.rows[0], pass.batch, tensors);
  return pass;
}

// Without arguments, the addresses count from 0.
Range TiledNest::addresses_of(Side side, const Pass& pass, const Arguments& arguments) const {
  if (side == kB && panels_.prepacked()) {
    const Index first = address_of(arguments.packed) +
                        panels_.packed_offset(pass.batch, pass.block.columns.begin, pass.box);
    return {first, first + panels_.block_bytes()};
  }
  const Factor& factor = side == kA ? nest_.a : nest_.b;
  const Index base =
      arguments.tensors == nullptr ? 0 : address_of(data_of(factor, arguments.tensors));
  const Range span = dense_span(nest_, side, pass.block, pass.depth);
  const Index bits = bits_of(factor.stored_type());
  return {base + span.begin * bits / 8, base + span.end * bits / 8};
}

std::array<int, 2> TiledNest::prefetches(const ProductSpec& product) const {
  std::array<int, 2> counts{};
  if (nest_.empty_sum()) return counts;
  const Index passes = tiling_.output_blocks() * tiling_.depth.blocks();
  const Index rounds = ceil_div(tiling_.rows.block_size(), tiling_.tile_rows) *
                       (tiling_.column_block / tiling_.panel) * tiling_.segments() *
                       rounds_in(product, lanes_of(nest_.arithmetic.isa),
                                 ceil_div(tiling_.inner_block(), nest_.recipe().depth_per_lane()));
  const Index reuses[] = {nest_.group_width > 0 ? 1 : tiling_.column_blocks, tiling_.rows.blocks()};
  // Whole vectors in order are what the hardware prefetches best: only memory needs help there.
  const Index worth = kPrefetchWorthBytes * (nest_.pattern == Pattern::along_depth ? 32 : 1);
  for (const Side side : {kA, kB}) {
    const Index bytes = addresses_of(side, pass_of(0, 0, nullptr), {}).size();
    const bool fits = bytes <= kMostPrefetchedBytes || (side == kB && fetches_by_panel(tiling_));
    if (fits && bytes * (passes / reuses[side]) > worth)
      counts[side] = prefetches_for(bytes, rounds);
  }
  return counts;
}

void TiledNest::aim_streams(Index task, const Pass& pass, std::span<const TileRun> runs,
                            const Arguments& arguments, TileCall& call) const {
  const ProductSpec& product = products_[tiling_.sliding_steps > 0 ? 1 : 0];
  if (product.prefetches == std::array{0, 0}) return;
  const int lanes = lanes_of(nest_.arithmetic.isa);
  Index rounds = 0;
  for (const TileRun& run : runs) {
    if (run.segments == run.segments_end) continue;
    rounds += run.count * (run.segments_end - run.segments) *
              rounds_in(products_[run.slides ? 1 : 0], lanes, run.segments->steps);
  }
  rounds *= ceil_div(pass.block.columns.size(), tiling_.panel);
  // A panel that one tile reads once needs no long lead, which would push itself out of L2.
  const bool read_once = reads_b_once(tiling_), in_runs = product.prefetch_b == Prefetch::in_runs;
  const Index lead = in_runs     ? Stream::kWindowBytes + (read_once ? 0 : panels_.box_bytes())
                     : read_once ? std::min(panels_.box_bytes(), kLeadBytes)
                                 : panels_.box_bytes();
  const Pass next = !call.finish ? pass_of(task, pass.box + 1, arguments.tensors)
                    : task + 1 < tasks()
                        ? pass_of(task + 1, boxes_of(task + 1).begin, arguments.tensors)
                        : pass;
  for (const Side side : {kA, kB}) {
    if (product.prefetches[side] == 0) continue;
    const Range now = addresses_of(side, pass, arguments);
    Range wanted = side == kB && (in_runs || fetches_by_panel(tiling_))
                       ? Range{now.begin + lead, now.end + lead}
                       : beyond(addresses_of(side, next, arguments), now);
    if (wanted.size() == 0)
      wanted = {address_of(&call), address_of(&call)};  // Something already near.
    call.streams[side] = stream_over(wanted, rounds * product.prefetches[side]);
  }
  if (in_runs) call.streams[kB] = call.streams[kB].interleaved();
}

// Most weights have a zero point of 0, which only a run can see, and which saves summing A.
bool TiledNest::is_offset(const OutputBlock& block, void* const* tensors) const {
  const ZeroPoint& zero = products_[0].b_zero;
  if (!zero.operand) return zero.shift != 0;
  const std::int32_t* const points =
      static_cast<const std::int32_t*>(tensors[zero.operand->tensor]) +
      zero.operand->offset(block.at);
  for (Index i = 0; i < (zero.lane_stride != 0 ? block.columns.size() : 1); ++i) {
    if (points[i * zero.lane_stride] != -zero.shift) return true;
  }
  return false;
}

void TiledNest::run(Index task, const Arguments& arguments, Worker& worker) const {
  std::byte* const sums = tiling_.splits > 1 ? sums_.in(arguments.workspace) + task * sums_bytes_
                                             : sums_.in(worker.workspace);
  const Range boxes = boxes_of(task);
  Pass pass = pass_of(task, boxes.begin, arguments.tensors);
  const OutputBlock& block = pass.block;
  if (block.rows[0].size() == 0) return;
  Offsets at = block.at;
  for (std::size_t i = 0; i < nest_.rows.size(); ++i)
    at = at + nest_.rows[i].stride * block.rows[i].begin;
  const bool b_is_offset = is_offset(block, arguments.tensors);
  const Index a_block = nest_.group_width > 0 ? task % tiling_.output_blocks() : pass.row_block;

  for (; pass.box < boxes.end; ++pass.box) {
    if (pass.box > boxes.begin) pass.depth = tiling_.depth.box(pass.box);
    const Worker::Held a_now{this, pass.batch, a_block, pass.box},
        b_now{this, pass.batch, pass.column_block, pass.box};
    const OperandView a = staging_.view(block, pass.depth, std::exchange(worker.a, a_now) == a_now,
                                        arguments.tensors, worker.workspace);
    const OperandView b =
        panels_.view(pass.batch, block, pass.box, std::exchange(worker.b, b_now) == b_now,
                     arguments, worker.workspace);
    regions_.update(block.rows, pass.depth, worker.regions, worker.workspace);
    const std::span runs = worker.regions.runs;
    TileCall call{.at = {a.address_of(block.rows, pass.depth), b.address_of(block.rows, pass.depth),
                         address_of(sums), 0, at.out, at.full, at.channel},
                  .tensors = arguments.tensors,
                  .add_sums = pass.box > boxes.begin,
                  .finish = pass.box + 1 == boxes.end,
                  .b_is_offset = b_is_offset,
                  .segment_terms = pass.depth[nest_.depth.size() - 1].size(),
                  .unit_setup = &worker.unit_setup};
    aim_streams(task, pass, runs, arguments, call);
    multiply(runs, block.columns.size(), call);
  }
  if (separate_epilogue_ && tiling_.splits == 1)
    separate_epilogue_->finish(block, sums, arguments.tensors, worker.workspace);
}

void TiledNest::release_matrix_unit(Worker& worker) const {
  if (worker.unit_setup == 0) return;
  TileCall call{.count = 0, .unit_setup = &worker.unit_setup};
  kernels_[0][1][nest_.column.extent < tiling_.panel ? 1 : 0](&call);
}

void TiledNest::multiply(std::span<const TileRun> runs, Index columns, TileCall& call) const {
  const Index whole = columns / tiling_.panel, panels = ceil_div(columns, tiling_.panel);
  const TileCursor first = call.at;
  const auto start = [&](const TileRun& run, Index tile, Index panel, Index count) {
    call.at = panel == 0 ? first : moved(first, next_panel_, panel);
    call.at.rows = address_of(run.rows + tile * run.height);
    call.count = count;
    call.segments = run.segments;
    call.segments_end = run.segments_end;
    call.height = run.height;
    call.row_pitch = run.row_pitch;
    kernels_[run.slides ? 1 : 0][nest_.recipe().rows_by_pitch ? 1 : run.height]
            [panel < whole ? 0 : 1](&call);
  };

  if (tiling_.holds_b) {
    for (Index panel = 0; panel < panels; ++panel) {
      for (const TileRun& run : runs) {
        start(run, 0, panel, run.count);
      }
    }
    return;
  }

  for (const TileRun& run : runs) {
    for (Index tile = 0; tile < run.count; ++tile) {
      if (whole > 0) start(run, tile, 0, whole);
      if (whole < panels) start(run, tile, whole, 1);
    }
  }
}

void TiledNest::reduce(Index block, const Arguments& arguments, Worker& worker) const {
  const OutputBlock output = pass_of(block, 0, arguments.tensors).block;
  if (output.rows[0].size() == 0) return;
  std::byte* const total = sums_.in(arguments.workspace) + block * sums_bytes_;
  for (Index split = 1; split < tiling_.splits; ++split) {
    const std::byte* const part = total + split * tiling_.output_blocks() * sums_bytes_;
    (nest_.recipe().sums_integers() ? add_into<std::uint32_t> : add_into<float>)(total, part,
                                                                                 sums_bytes_);
  }
  separate_epilogue_->finish(output, total, arguments.tensors, worker.workspace);
}

}  // namespace assay::optimized
