// A matrix product with constant 4-bit weights, which each thread reads as one long stream. Scales
// apply once for a block, and signed bytes times integers are multiplied as integers.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "optimized/cpu/algorithms/algorithm.h"
#include "optimized/cpu/machine/parallel.h"
#include "optimized/cpu/packing/quantised_panel.h"
#include "optimized/cpu/packing/staging.h"
#include "optimized/cpu/tiling/tasks.h"

namespace assay::optimized {
namespace {

using Chunk = NibbleSpec::Chunk;

constexpr std::string_view kName = "nibbles";
constexpr Index kChunkSteps = NibbleSpec::kChunkSteps, kTileRows = NibbleSpec::kMostRows;
constexpr Index kMostRows = 256, kMostColumns = 1024, kMostDepth = 1 << 18, kLeastBlock = 16;
constexpr Index kLeadBytes = 4 << 10;  // Of the prefetches, where weights are read only once.

struct Shape {
  Nest nest;
  QuantisedPanel panel;
  bool bytes = false;

  Index depth() const { return nest.inner().extent; }
  Index row_bytes() const {
    return bytes ? depth() / kChunkSteps * Index{sizeof(Chunk)} : 4 * depth();
  }
  Index panel_bytes() const { return depth() / panel.block * panel.block_bytes(); }
  Index batches() const {
    Index count = 1;
    for (const Axis& axis : nest.batch) count *= axis.extent;
    return count;
  }
};

bool multiplies_bytes(const Nest& nest, Index block) {
  const std::optional<Dequantisation>& a = nest.a.dequantisation;
  if (!a || a->stored != DataType::s8 || a->zero_point || is_float(nest.b.stored_type()))
    return false;
  const BlockedAxis* const scales =
      a->scale ? a->scale->axis_moved_by(nest.inner().stride.a_sides) : nullptr;
  return block >= kChunkSteps && (scales == nullptr || scales->block % kChunkSteps == 0);
}

std::optional<Shape> shape_of(const Stage& stage, Isa isa) {
  const std::optional<Dequantisation>& b = stage.b.dequantisation;
  if (stage.contractions.size() != 1 || stage.epilogue.integer_sum || !b || !stage.b.constant ||
      bits_of(b->stored) != 4 || !b->pre_ops.empty() ||
      (b->zero_point && b->zero_point->type != b->stored))
    return std::nullopt;
  Nest nest = *arrange(stage, stage.contractions[0], {isa});
  if (!nest.windows.empty() || nest.rows.size() != 1 || nest.depth.size() != 1 ||
      nest.empty_sum() || nest.inner().extent > kMostDepth)
    return std::nullopt;
  nest.pattern = Pattern::along_depth;  // So that copies of A lie along it.
  QuantisedPanel panel = quantised_panel(nest, 0);
  const bool bytes = multiplies_bytes(nest, panel.block);
  if (panel.block < kLeastBlock || nibble_instruction(isa, bytes).empty()) return std::nullopt;
  panel.columns = NibbleSpec::vectors(bytes) * nest.lanes();
  panel.order = NibbleSpec::order(bytes);
  return Shape{std::move(nest), panel, bytes};
}

class NibblePlan final : public Plan {
 public:
  NibblePlan(Shape shape, const Epilogue& epilogue, Index rows, Index columns,
             const Machine& machine)
      : shape_(std::move(shape)),
        tiling_(make_tiling(nest_, {.tile_rows = kTileRows,
                                    .tile_columns = shape_.panel.columns,
                                    .rows = rows,
                                    .columns = columns,
                                    .depth = shape_.depth(),
                                    .stage_a = 1})),
        threads_(machine.threads),
        library_(machine),
        epilogue_(nest_, epilogue, tiling_.rows, tiling_.column_block, library_, workspace_),
        sums_(
            workspace_.add<std::byte>(sums_bytes(tiling_.rows.block_size(), tiling_.column_block))),
        spec_{shape_.bytes, 1, shape_.panel, spread_pitch(shape_.row_bytes()),
              sums_pitch(tiling_.column_block)} {
    info_.packed_bytes = tiling_.batches * panels() * shape_.panel_bytes();
    if (tiling_.rows.block_size() <= kTileRows) {
      spec_.prefetch =
          prefetches_in_runs(info_.packed_bytes, machine) ? Prefetch::in_runs : Prefetch::into_l1;
    }
    if (shape_.bytes) {
      chunks_ = workspace_.add<std::byte>(tiling_.rows.block_size() * spec_.a_pitch);
    } else {
      spec_.a_pitch = staging_.emplace(nest_, tiling_, library_, workspace_).strides().rows[0];
    }
    for (NibbleSpec spec = spec_; spec.rows <= tiling_.tile_rows; ++spec.rows)
      kernels_[spec.rows] = library_.kernel(spec);
    library_.seal();
    info_.instruction = nibble_instruction(machine.isa, shape_.bytes);
    info_.flushes_subnormals = library_.flushes_subnormals();
    info_.workspace_bytes = worker_count(threads_, tiling_.tasks()) * workspace_.bytes();
    info_.packed_layout =
        fmt::format("{} for {} {}", kName, info_.instruction, to_string(shape_.panel));
    for (const auto& axes : {nest_.batch, {nest_.column}, nest_.depth}) {
      for (const Axis& axis : axes)
        info_.packed_layout += fmt::format(" {}/{}", axis.extent, axis.stride.b);
    }
  }

  void prepare(const Arguments& arguments) const override {
    run_tasks(threads_, tiling_.batches * panels(), [&](Index task, int) {
      const Index first = task % panels() * tiling_.panel;
      pack_quantised(nest_, shape_.panel,
                     nest_.batch_offsets(task / panels()) + nest_.column_offsets(first),
                     std::min(tiling_.panel, nest_.column.extent - first), shape_.depth(),
                     arguments.tensors, arguments.packed + task * shape_.panel_bytes());
    });
  }

  void run(const Arguments& arguments) const override {
    run_workers(threads_, tiling_.tasks(), [&](TaskQueue& queue) {
      std::byte* const workspace = arguments.workspace + queue.worker() * workspace_.bytes();
      Index copied = -1, a = 0;
      for (Index task = 0; queue.next(task);) {
        auto [batch, rows, block] = row_task(nest_, tiling_, task);
        const Index first = block.columns.begin;
        block.rows[0] = nest_.rows_in_group(block.rows[0], batch, arguments.tensors);
        if (block.rows[0].size() == 0) continue;
        if (std::exchange(copied, rows) != rows) a = copy_rows(block, arguments.tensors, workspace);
        multiply(
            block, a,
            arguments.packed + (batch * panels() + first / tiling_.panel) * shape_.panel_bytes(),
            workspace);
        epilogue_.finish(block, sums_.in(workspace), arguments.tensors, workspace);
      }
    });
  }

 private:
  Index panels() const { return ceil_div(nest_.column.extent, tiling_.panel); }

  // Returns the address of the first.
  Index copy_rows(const OutputBlock& block, void* const* tensors, std::byte* workspace) const {
    if (staging_) {
      const Box depth = tiling_.depth.box(0);
      return staging_->view(block, depth, false, tensors, workspace).address_of(block.rows, depth);
    }
    const int factor = shape_.panel.zero_point ? 1 : -spec_.offset();
    for (Index row = 0; row < block.rows[0].size(); ++row) {
      copy_chunks(nest_, block.at + nest_.rows[0].stride * (block.rows[0].begin + row), factor,
                  tensors, reinterpret_cast<Chunk*>(chunks_.in(workspace) + row * spec_.a_pitch));
    }
    return address_of(chunks_.in(workspace));
  }

  // While several tiles share a panel, they fetch the next between them.
  void multiply(const OutputBlock& block, Index a, const std::byte* panel,
                std::byte* workspace) const {
    const Index rows = block.rows[0].size(), tiles = ceil_div(rows, kTileRows),
                bytes = shape_.panel_bytes();
    const Index prefetches =
        tiles * shape_.depth() / spec_.chunk_steps() * spec_.prefetches_in_chunk();
    const bool in_runs = spec_.prefetch == Prefetch::in_runs;
    const Index lead = tiles > 1 ? bytes : in_runs ? Stream::kWindowBytes : kLeadBytes;
    for (Index column = 0; column < block.columns.size(); column += tiling_.panel, panel += bytes) {
      const Stream stream{address_of(panel) + lead, ceil_div(bytes, prefetches)};
      NibbleCall call{.b = panel,
                      .blocks = shape_.depth() / shape_.panel.block,
                      .stream = in_runs ? stream.interleaved() : stream};
      for (Index tile = 0; tile < tiles; ++tile) {
        const Index first = rows * tile / tiles, end = rows * (tile + 1) / tiles;
        call.a = a + first * spec_.a_pitch;
        call.sums = sums_.in(workspace) + first * spec_.sums_pitch + column * 4;
        kernels_[end - first](&call);
      }
    }
  }

  const Shape shape_;
  const Nest& nest_ = shape_.nest;
  const Tiling tiling_;
  const int threads_;
  KernelLibrary library_;
  BufferLayout workspace_;
  SeparateEpilogue epilogue_;
  std::optional<Staging> staging_;  // For floats.
  Slice<std::byte> chunks_, sums_;
  NibbleSpec spec_;
  std::array<NibbleKernel, kTileRows + 1> kernels_{};
};

// Where B has a row's worth of work or more, the kernels are bound by their vector operations.
Cost estimate(const Shape& shape, const Epilogue& epilogue, Index row_limit, Index column_limit,
              const Machine& machine) {
  const Nest& nest = shape.nest;
  const Index row_blocks = ceil_div(nest.rows[0].extent, row_limit);
  const Index column_blocks = ceil_div(nest.column.extent, column_limit);
  const Index tasks = shape.batches() * row_blocks * column_blocks;
  const double rows = real(nest.rows[0].extent) / real(row_blocks), depth = real(shape.depth());
  const double panels =
      real(ceil_div(nest.column.extent, shape.panel.columns)) / real(column_blocks);
  const double sharers = real(std::clamp<Index>(tasks / machine.threads, 1, column_blocks));
  const double vectors = panels * NibbleSpec::vectors(shape.bytes), copied = rows * depth / sharers;
  Events events;
  events[shape.bytes ? Event::nibble_byte_step : Event::nibble_float_step] =
      vectors * depth * std::ceil(rows / kTileRows);
  events[shape.bytes ? Event::nibble_byte_product : Event::nibble_float_product] =
      vectors * depth * rows;
  events[shape.bytes ? Event::chunked_term : Event::copied_vector] =
      shape.bytes ? copied : copied / real(nest.lanes());
  events[Event::streamed_byte] = panels * real(shape.panel_bytes());
  events[Event::finished_vector] = vectors * rows;
  events[Event::epilogue_cycle] = vectors * rows * epilogue_cycles(epilogue);
  events[Event::pass] = 1;
  const Cost task = cost_of(events, machine);
  return parallel_cost(task * real(tasks), tasks, task, machine);
}

std::vector<Candidate> propose(const Stage& stage, const Machine& machine) {
  const std::optional<Shape> shape = shape_of(stage, machine.isa);
  if (!shape) return {};
  const Index fitting = std::clamp(machine.l2_bytes / 2 / shape->row_bytes(), kTileRows, kMostRows);
  const Index rows = std::min(fitting / kTileRows * kTileRows, shape->nest.rows[0].extent);
  std::vector<Candidate> candidates;
  for (Index columns = shape->panel.columns; columns <= kMostColumns / 4; columns *= 2) {
    candidates.push_back({{std::string(kName), {{"rows", rows}, {"columns", columns}}},
                          estimate(*shape, stage.epilogue, rows, columns, machine).cycles});
    if (columns >= shape->nest.column.extent) break;
  }
  return candidates;
}

std::unique_ptr<Plan> build(const Stage& stage, const Machine& machine, const Schedule& schedule) {
  return std::make_unique<NibblePlan>(*shape_of(stage, machine.isa), stage.epilogue,
                                      schedule.choice("rows", 1, kMostRows),
                                      schedule.choice("columns", 1, kMostColumns), machine);
}

Cost cost(const Stage& stage, const Machine& machine, const Schedule& schedule) {
  return estimate(*shape_of(stage, machine.isa), stage.epilogue,
                  schedule.choice("rows", 1, kMostRows),
                  schedule.choice("columns", 1, kMostColumns), machine);
}

}  // namespace

const Algorithm kNibbles{kName, true, propose, build, cost};

}  // namespace assay::optimized
