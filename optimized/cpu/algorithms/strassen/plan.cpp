#include "optimized/cpu/algorithms/strassen/plan.h"

#include <fmt/core.h>

#include <utility>
#include <vector>

#include "optimized/cpu/algorithms/strassen/quarters.h"
#include "optimized/cpu/machine/parallel.h"
#include "optimized/cpu/packing/staging.h"
#include "optimized/cpu/tiling/streams.h"
#include "optimized/cpu/tiling/tasks.h"

namespace assay::optimized {
namespace {

constexpr Index kSplitDepthUnit = 32, kMostDepth = 8192;  // Each half is then whole vectors of s16.

class StrassenPlan final : public Plan {
 public:
  StrassenPlan(const Nest& nest, const StrassenShape& shape, const Epilogue& epilogue,
               const Machine& machine)
      : nest_(nest),
        shape_(shape),
        threads_(machine.threads),
        library_(machine),
        staging_(nest_, tiling_, library_, workspace_),
        epilogue_(nest_, epilogue, tiling_.rows, tiling_.column_block, library_, workspace_),
        factors_(workspace_.add<std::byte>(kStrassenProducts * factor_bytes())),
        products_(workspace_.add<std::byte>(kStrassenProducts * product_bytes())),
        sums_(workspace_.add<std::byte>(sums_bytes(2 * shape.half_rows, tiling_.column_block))),
        lines_(workspace_.add<Index>(2 * shape.half_rows)) {
    make_kernels();
    library_.seal();
    info_.instruction = nest.recipe().name;
    info_.packed_bytes = tiling_.batches * pairs() * pair_bytes();
    info_.workspace_bytes = worker_count(threads_, tiling_.tasks()) * workspace_.bytes();
    info_.packed_layout = fmt::format("strassen {} panel {}", name(nest.b.type), tiling_.panel);
    for (const auto& axes : {nest.batch, {nest.column}, nest.depth}) {
      for (const Axis& axis : axes)
        info_.packed_layout += fmt::format(" {}/{}", axis.extent, axis.stride.b);
    }
  }

  void prepare(const Arguments& arguments) const override {
    run_tasks(threads_, tiling_.batches * pairs(), [&](Index task, int) {
      pack(task / pairs(), task % pairs() * tiling_.panel, arguments.tensors,
           arguments.packed + task * pair_bytes());
    });
  }

  void run(const Arguments& arguments) const override {
    run_workers(threads_, tiling_.tasks(), [&](TaskQueue& queue) {
      std::byte* const workspace = arguments.workspace + queue.worker() * workspace_.bytes();
      Index combined = -1, half = 0;
      for (Index task = 0; queue.next(task);) {
        const auto [batch, rows, block] = row_task(nest_, tiling_, task);
        const Index first = block.columns.begin;
        if (std::exchange(combined, rows) != rows)
          half = combine_rows(block, arguments.tensors, workspace);
        const std::byte* pair =
            arguments.packed + (batch * pairs() + first / tiling_.panel) * pair_bytes();
        for (Index column = 0; column < block.columns.size();
             column += tiling_.panel, pair += pair_bytes())
          multiply(half, pair, sums_.in(workspace) + 4 * column, workspace);
        epilogue_.finish(block, sums_.in(workspace), arguments.tensors, workspace);
      }
    });
  }

 private:
  Index pairs() const { return ceil_div(nest_.column.extent, tiling_.panel); }
  Index pair_bytes() const { return kStrassenProducts * shape_.panel_bytes; }
  Index step_bytes() const { return 4 * variant_.panel; }  // Also of a row of one product.
  Index factor_bytes() const { return shape_.half_rows * shape_.a_pitch; }
  Index product_bytes() const { return spread_pitch(shape_.half_rows * step_bytes()); }

  void make_kernels() {
    ProductSpec product{.recipe = &nest_.recipe(),
                        .variant = &variant_,
                        .a_type = DataType::s32,
                        .b_type = DataType::s32,
                        .a_step = 4,
                        .b_step = step_bytes(),
                        .b_padded = true};
    rounds_ = rounds_in(product, static_cast<int>(nest_.lanes()), shape_.steps);
    product.prefetches[kB] = prefetches_ = prefetches_for(
        shape_.panel_bytes, rounds_ * ceil_div(shape_.half_rows, variant_.most_rows));
    for (int rows = 1; rows <= variant_.most_rows; ++rows) {
      kernels_[rows] = library_.kernel(TileSpec{.rows = rows,
                                                .columns = static_cast<int>(variant_.panel),
                                                .product = product,
                                                .step = {.rows = rows * Index{sizeof(Row)}}});
    }
    for (Index row = 0; row < shape_.half_rows; ++row)
      rows_.push_back({row * shape_.a_pitch, row * step_bytes()});

    CopySpec copy{.from = nest_.b.type,
                  .to = DataType::s32,
                  .source = {.lane = nest_.column.stride.b, .line = nest_.inner().stride.b},
                  .to_line = step_bytes()};
    if (nest_.b.zero_point)
      copy.zero_point = {.lane = sides_offset(nest_, kB, nest_.column.stride)};
    widener_ = Copier(library_, copy, chunk_widths(variant_.panel, {nest_.column.extent}));
    pairer_ = Copier(library_,
                     {.from = DataType::s32,
                      .to = DataType::s32,
                      .to_bytes = 2,
                      .together = 2,
                      .source = {.lane = 1, .line = variant_.panel},
                      .to_line = step_bytes()},
                     {variant_.panel});
  }

  void pack(Index batch, Index first, void* const* tensors, std::byte* target) const {
    const Index depth = nest_.inner().extent, quarter = depth / 2 * step_bytes();
    std::vector<std::byte> panels(4 * quarter), factors(kStrassenProducts * quarter);
    for (const Index i : {0, 1}) {
      const Index column = first + i * variant_.panel;
      if (column >= nest_.column.extent) break;
      const Offsets at = nest_.batch_offsets(batch) + nest_.column_offsets(column);
      widener_.copy(source_of(nest_.b, tensors, {at.b, sides_offset(nest_, kB, at)}),
                    &panels[2 * i * quarter],
                    std::min(variant_.panel, nest_.column.extent - column), depth);
    }
    combine_b({&panels[0], &panels[2 * quarter], &panels[quarter], &panels[3 * quarter]},
              factors.data(), quarter, quarter);
    for (int i = 0; i < kStrassenProducts; ++i)
      pairer_.copy({&factors[i * quarter]}, target + i * shape_.panel_bytes, variant_.panel,
                   depth / 2);
    variant_.append_to_b(target, shape_.panel_bytes, kStrassenProducts, shape_.steps);
  }

  // Returns the rows in a half. Of an odd number, the last is taken twice.
  Index combine_rows(const OutputBlock& block, void* const* tensors, std::byte* workspace) const {
    const OperandView a = staging_.view(block, tiling_.depth.box(0), false, tensors, workspace);
    Index* const lines = lines_.in(workspace);
    Index count = 0;
    for_each_in(block.rows.data(), a.rows.data(), nest_.rows.size(), a.address,
                [&](Index line) { lines[count++] = line; });
    const Index half = ceil_div(count, 2), bytes = 4 * shape_.steps;
    const auto line = [&](Index row) {
      return reinterpret_cast<const std::byte*>(lines[std::min(row, count - 1)]);
    };
    for (Index row = 0; row < half; ++row) {
      std::byte* const factors = factors_.in(workspace) + row * shape_.a_pitch;
      combine_a({line(row), line(row) + bytes, line(half + row), line(half + row) + bytes}, factors,
                factor_bytes(), bytes);
      variant_.append_to_a(factors, factor_bytes(), kStrassenProducts, shape_.steps);
    }
    return half;
  }

  // Each product fetches the panel of the next.
  void multiply(Index half, const std::byte* pair, std::byte* sums, std::byte* workspace) const {
    const Index whole = half / variant_.most_rows, left = half % variant_.most_rows;
    const Segment all{.steps = shape_.steps};
    TileCall call{.segments = &all, .segments_end = &all + 1};
    for (int i = 0; i < kStrassenProducts; ++i) {
      const Index b = address_of(pair) + i * shape_.panel_bytes, next = b + shape_.panel_bytes;
      call.streams[kB] = stream_over({next, next + shape_.panel_bytes},
                                     ceil_div(half, variant_.most_rows) * rounds_ * prefetches_);
      const auto run_tiles = [&](Index first_row, Index height, Index count) {
        call.at = {.a = address_of(factors_.in(workspace)) + i * factor_bytes(),
                   .b = b,
                   .sums = address_of(products_.in(workspace)) + i * product_bytes(),
                   .rows = address_of(&rows_[first_row])};
        call.count = count;
        kernels_[height](&call);
      };
      if (whole > 0) run_tiles(0, variant_.most_rows, whole);
      if (left > 0) run_tiles(half - left, left, 1);
    }
    const Index pitch = sums_pitch(tiling_.column_block);
    std::byte* const lower = sums + half * pitch;
    combine_products(products_.in(workspace), product_bytes(),
                     {sums, sums + step_bytes(), lower, lower + step_bytes()}, pitch, half,
                     step_bytes());
  }

  const Nest nest_;
  const StrassenShape shape_;
  const Tiling& tiling_ = shape_.tiling;
  const Variant& variant_ = *shape_.variant;
  const int threads_;
  KernelLibrary library_;
  BufferLayout workspace_;
  Staging staging_;
  SeparateEpilogue epilogue_;
  Slice<std::byte> factors_, products_, sums_;
  Slice<Index> lines_;       // The address of each row of A.
  Copier widener_, pairer_;  // Before and after B's sums.
  Index rounds_ = 0;
  int prefetches_ = 0;
  std::array<TileKernel, kMaxTileRows + 1> kernels_{};
  std::vector<Row> rows_;
};

}  // namespace

std::optional<Nest> strassen_nest(const Stage& stage, Isa isa) {
  if (stage.contractions.size() != 1 || !stage.epilogue.integer_sum || !stage.b.constant ||
      stage.a.dequantisation || stage.b.dequantisation)
    return std::nullopt;
  auto nest = arrange(stage, stage.contractions[0], {isa});
  const Index depth = nest->inner().extent;
  if (nest->variant() == nullptr || !nest->windows.empty() || nest->row_offsets ||
      nest->depth.size() != 1 || depth == 0 || depth % kSplitDepthUnit != 0 || depth > kMostDepth)
    return std::nullopt;
  return nest;
}

StrassenShape strassen_shape(const Nest& nest, Index rows, Index columns) {
  const Variant& variant = *nest.variant();
  const Index depth = nest.inner().extent, steps = depth / 4;
  const Tiling tiling = make_tiling(nest, {.tile_rows = 2 * variant.most_rows,
                                           .tile_columns = 2 * variant.panel,
                                           .rows = rows,
                                           .columns = columns,
                                           .depth = depth,
                                           .stage_a = 1});
  return {&variant,
          tiling,
          ceil_div(tiling.rows.block_size(), 2),
          steps,
          spread_pitch(4 * steps + variant.a_trailer_bytes),
          (steps + 1) * 4 * variant.panel};
}

std::unique_ptr<Plan> make_strassen_plan(const Nest& nest, const StrassenShape& shape,
                                         const Epilogue& epilogue, const Machine& machine) {
  return std::make_unique<StrassenPlan>(nest, shape, epilogue, machine);
}

}  // namespace assay::optimized
