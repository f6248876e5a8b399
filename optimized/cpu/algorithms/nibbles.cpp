// A matrix product of signed bytes and constant 4-bit integers, with scales in blocks of depth. The
// products stay integers, and each thread reads its weights as one long stream.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "optimized/cpu/algorithms/algorithm.h"
#include "optimized/cpu/algorithms/blocked/cost.h"
#include "optimized/cpu/machine/parallel.h"
#include "optimized/cpu/packing/quantised_panel.h"
#include "optimized/cpu/packing/separate_epilogue.h"

namespace assay::optimized {
namespace {

using Chunk = NibbleSpec::Chunk;

constexpr std::string_view kName = "nibbles";
constexpr Index kChunkSteps = NibbleSpec::kChunkSteps, kTileRows = NibbleSpec::kMostRows;
constexpr Index kMostRows = 256, kMostColumns = 1024, kMostDepth = 1 << 20;
constexpr Index kLeadBytes = 4 << 10;  // Of the prefetches, where weights are read only once.

struct Shape {
  Nest nest;
  QuantisedPanel panel;

  Index chunks() const { return nest.inner().extent / kChunkSteps; }
  Index a_pitch() const { return spread_pitch(chunks() * Index{sizeof(Chunk)}); }
  Index panel_bytes() const { return nest.inner().extent / panel.block * panel.block_bytes(); }
  Index batches() const {
    Index count = 1;
    for (const Axis& axis : nest.batch) count *= axis.extent;
    return count;
  }
};

std::optional<Shape> shape_of(const Stage& stage, Isa isa) {
  const std::optional<Dequantisation>&a = stage.a.dequantisation, &b = stage.b.dequantisation;
  if (nibble_instruction(isa).empty() || stage.contractions.size() != 1 ||
      stage.epilogue.integer_sum || !a || !b)
    return std::nullopt;
  if (a->stored != DataType::s8 || a->zero_point || !stage.b.constant || bits_of(b->stored) != 4 ||
      is_float(b->stored) || (b->zero_point && b->zero_point->type != b->stored))
    return std::nullopt;
  const Nest nest = *arrange(stage, stage.contractions[0], {isa});
  if (!nest.windows.empty() || nest.rows.size() != 1 || nest.depth.size() != 1 ||
      nest.empty_sum() || nest.inner().extent > kMostDepth)
    return std::nullopt;
  const QuantisedPanel panel = quantised_panel(nest, NibbleSpec::kVectors * nest.lanes());
  const BlockedAxis* const a_blocks =
      a->scale ? a->scale->axis_moved_by(nest.inner().stride.a_sides) : nullptr;
  const bool whole = a_blocks == nullptr || a_blocks->block % kChunkSteps == 0;
  return whole && panel.block >= kChunkSteps ? std::optional(Shape{nest, panel}) : std::nullopt;
}

class NibblePlan final : public Plan {
 public:
  NibblePlan(Shape shape, const Epilogue& epilogue, Index rows, Index columns,
             const Machine& machine)
      : shape_(std::move(shape)),
        rows_(row_grid(nest_.rows, rows, kTileRows)),
        column_block_(round_up(even_block(nest_.column.extent, columns, width()), width())),
        column_blocks_(ceil_div(nest_.column.extent, column_block_)),
        tasks_(shape_.batches() * rows_.blocks() * column_blocks_),
        threads_(machine.threads),
        library_(machine),
        epilogue_(nest_, epilogue, rows_, column_block_, library_, workspace_),
        chunks_(workspace_.add<std::byte>(rows_.block_size() * shape_.a_pitch())),
        sums_(workspace_.add<std::byte>(sums_bytes(rows_.block_size(), column_block_))),
        spec_{1, shape_.panel, shape_.a_pitch(), sums_pitch(column_block_)} {
    for (NibbleSpec spec = spec_; spec.rows <= std::min(kTileRows, rows_.block_size()); ++spec.rows)
      kernels_[spec.rows] = library_.kernel(spec);
    library_.seal();
    info_.instruction = nibble_instruction(machine.isa);
    info_.flushes_subnormals = library_.flushes_subnormals();
    info_.packed_bytes = shape_.batches() * panels() * shape_.panel_bytes();
    info_.workspace_bytes = worker_count(threads_, tasks_) * workspace_.bytes();
    info_.packed_layout = fmt::format("{} {}", kName, to_string(shape_.panel));
    for (const auto& axes : {nest_.batch, {nest_.column}, nest_.depth}) {
      for (const Axis& axis : axes)
        info_.packed_layout += fmt::format(" {}/{}", axis.extent, axis.stride.b);
    }
  }

  void prepare(const Arguments& arguments) const override {
    run_tasks(threads_, shape_.batches() * panels(), [&](Index task, int) {
      const Index first = task % panels() * width();
      pack_quantised(nest_, shape_.panel,
                     nest_.batch_offsets(task / panels()) + nest_.column_offsets(first),
                     std::min(width(), nest_.column.extent - first), nest_.inner().extent,
                     arguments.tensors, arguments.packed + task * shape_.panel_bytes());
    });
  }

  void run(const Arguments& arguments) const override {
    run_workers(threads_, tasks_, [&](TaskQueue& queue) {
      std::byte* const workspace = arguments.workspace + queue.worker() * workspace_.bytes();
      Index copied = -1;
      for (Index task = 0; queue.next(task);) {
        const Index rows = task / column_blocks_, batch = rows / rows_.blocks();
        const Index first = task % column_blocks_ * column_block_;
        OutputBlock block{nest_.batch_offsets(batch) + nest_.column_offsets(first),
                          rows_.box(rows % rows_.blocks()),
                          {first, std::min(first + column_block_, nest_.column.extent)}};
        block.rows[0] = nest_.rows_in_group(block.rows[0], batch, arguments.tensors);
        if (block.rows[0].size() == 0) continue;
        if (std::exchange(copied, rows) != rows) copy_rows(block, arguments.tensors, workspace);
        multiply(block,
                 arguments.packed + (batch * panels() + first / width()) * shape_.panel_bytes(),
                 workspace);
        epilogue_.finish(block, sums_.in(workspace), arguments.tensors, workspace);
      }
    });
  }

 private:
  Index width() const { return shape_.panel.columns; }
  Index panels() const { return ceil_div(nest_.column.extent, width()); }
  Chunk* chunks_of(Index row, std::byte* workspace) const {
    return reinterpret_cast<Chunk*>(chunks_.in(workspace) + row * spec_.a_pitch);
  }

  void copy_rows(const OutputBlock& block, void* const* tensors, std::byte* workspace) const {
    const int factor = shape_.panel.zero_point ? 1 : -spec_.offset();
    for (Index row = 0; row < block.rows[0].size(); ++row) {
      copy_chunks(nest_, block.at + nest_.rows[0].stride * (block.rows[0].begin + row), factor,
                  tensors, chunks_of(row, workspace));
    }
  }

  // While several tiles share a panel, they fetch the next between them.
  void multiply(const OutputBlock& block, const std::byte* panel, std::byte* workspace) const {
    const Index rows = block.rows[0].size(), tiles = ceil_div(rows, kTileRows),
                bytes = shape_.panel_bytes();
    const Index prefetches = tiles * shape_.chunks() * spec_.prefetches_in_chunk();
    for (Index column = 0; column < block.columns.size(); column += width(), panel += bytes) {
      NibbleCall call{.b = panel,
                      .blocks = nest_.inner().extent / shape_.panel.block,
                      .stream = {address_of(panel) + (tiles > 1 ? bytes : kLeadBytes),
                                 ceil_div(bytes, prefetches)}};
      for (Index tile = 0; tile < tiles; ++tile) {
        const Index first = rows * tile / tiles, end = rows * (tile + 1) / tiles;
        call.a = chunks_of(first, workspace);
        call.sums = sums_.in(workspace) + first * spec_.sums_pitch + column * 4;
        kernels_[end - first](&call);
      }
    }
  }

  const Shape shape_;
  const Nest& nest_ = shape_.nest;
  const Grid rows_;
  const Index column_block_, column_blocks_, tasks_;
  const int threads_;
  KernelLibrary library_;
  BufferLayout workspace_;
  SeparateEpilogue epilogue_;
  Slice<std::byte> chunks_, sums_;
  const NibbleSpec spec_;
  std::array<NibbleKernel, kTileRows + 1> kernels_{};
};

// The kernel is bound by its vector operations, of which a core starts about four in a cycle.
double estimate(const Shape& shape, const Epilogue& epilogue, Index row_limit, Index column_limit,
                const Machine& machine) {
  constexpr double kUnpacking = 8, kForEachRow = 11, kCopyingChunk = 40, kFetchingByte = 0.02,
                   kTask = 400;
  const Nest& nest = shape.nest;
  const Index row_blocks = ceil_div(nest.rows[0].extent, row_limit);
  const Index column_blocks = ceil_div(nest.column.extent, column_limit);
  const Index tasks = shape.batches() * row_blocks * column_blocks;
  const double rows = real(nest.rows[0].extent) / real(row_blocks), chunks = real(shape.chunks());
  const double panels =
      real(ceil_div(nest.column.extent, shape.panel.columns)) / real(column_blocks);
  const double sharers = real(std::clamp<Index>(tasks / machine.threads, 1, column_blocks));
  const double task =
      kTask + rows * chunks * kCopyingChunk / sharers +
      panels * (chunks * (std::ceil(rows / kTileRows) * kUnpacking + rows * kForEachRow) +
                real(shape.panel_bytes()) * kFetchingByte +
                rows * NibbleSpec::kVectors * (1 + epilogue_cycles(epilogue)));
  return parallel_cycles(task * real(tasks), tasks, task, machine.threads);
}

std::vector<Candidate> propose(const Stage& stage, const Machine& machine) {
  const std::optional<Shape> shape = shape_of(stage, machine.isa);
  if (!shape) return {};
  const Index fitting = std::clamp(machine.l2_bytes / 2 / shape->a_pitch(), kTileRows, kMostRows);
  const Index rows = std::min(fitting / kTileRows * kTileRows, shape->nest.rows[0].extent);
  std::vector<Candidate> candidates;
  for (Index columns = shape->panel.columns; columns <= kMostColumns / 4; columns *= 2) {
    candidates.push_back({{std::string(kName), {{"rows", rows}, {"columns", columns}}},
                          estimate(*shape, stage.epilogue, rows, columns, machine)});
    if (columns >= shape->nest.column.extent) break;
  }
  return candidates;
}

std::unique_ptr<Plan> build(const Stage& stage, const Machine& machine, const Schedule& schedule) {
  return std::make_unique<NibblePlan>(*shape_of(stage, machine.isa), stage.epilogue,
                                      schedule.choice("rows", 1, kMostRows),
                                      schedule.choice("columns", 1, kMostColumns), machine);
}

}  // namespace

const Algorithm kNibbles{kName, true, propose, build};

}  // namespace assay::optimized
