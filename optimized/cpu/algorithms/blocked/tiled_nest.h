// Runs one nest, task by task, with the microkernel.
#pragma once

#include <array>
#include <optional>

#include "optimized/cpu/machine/machine.h"
#include "optimized/cpu/packing/panels.h"
#include "optimized/cpu/tiling/streams.h"

namespace assay::optimized {

// The buffers that a plan's nests lay out between them.
struct Layouts {
  BufferLayout packed, shared;
  Index worker_bytes = 0;
};

// One worker's memory, and the blocks that it last copied there.
struct Worker {
  struct Held {
    const void* nest = nullptr;
    Index batch = 0, block = 0, box = 0;

    bool operator==(const Held&) const = default;
  };

  std::byte* workspace = nullptr;
  Held a, b;
  BuiltRegions regions;
  Index unit_setup = 0;  // As in TileCall.
};

class TiledNest {
 public:
  TiledNest(Nest nest, const Epilogue& epilogue, const Blocking& blocking, const Machine& machine,
            KernelLibrary& library, Layouts& layouts);
  TiledNest(const TiledNest&) = delete;

  const Panels& panels() const { return panels_; }

  Index tasks() const { return tiling_.tasks(); }
  void run(Index task, const Arguments& arguments, Worker& worker) const;

  // After a worker's last task, of this nest or another of its plan.
  void release_matrix_unit(Worker& worker) const;

  // Once all tasks have run, these add up the parts of split sums and finish them.
  Index reductions() const { return tiling_.splits > 1 ? tiling_.output_blocks() : 0; }
  void reduce(Index block, const Arguments& arguments, Worker& worker) const;

 private:
  // One box of depth, over a task's rows and columns.
  struct Pass {
    Index batch = 0, row_block = 0, column_block = 0, box = 0;
    OutputBlock block;
    Box depth{};
  };

  Range boxes_of(Index task) const;
  Pass pass_of(Index task, Index box, void* const* tensors) const;  // Null: a group has every row.
  Range addresses_of(Side side, const Pass& pass, const Arguments& arguments) const;
  std::array<int, 2> prefetches(const ProductSpec& product) const;

  ProductSpec product_spec(bool slides) const;
  bool is_offset(const OutputBlock& block, void* const* tensors) const;
  void aim_streams(Index task, const Pass& pass, std::span<const TileRun> runs,
                   const Arguments& arguments, TileCall& call) const;
  void make_kernels(const Epilogue& epilogue, KernelLibrary& library);
  void multiply(std::span<const TileRun> runs, Index columns, TileCall& call) const;

  const Nest nest_;
  const Tiling tiling_;
  const bool columns_fastest_;
  bool streams_constants_ = false;  // Each panel comes from beyond L2, and is then done with.
  BufferLayout workspace_;
  Staging staging_;
  Panels panels_;
  RegionTables regions_;
  std::optional<SeparateEpilogue> separate_epilogue_;
  Index sums_bytes_ = 0;
  Slice<std::byte> sums_;  // In the shared part of the workspace where sums are split.
  std::array<ProductSpec, 2> products_;  // Without and with sliding.
  TileCursor next_panel_;

  // By whether it slides, by height, and by whether its panel is a last, narrow one.
  // Where rows go by pitch, the kernel at height 1 takes any.
  std::array<std::array<std::array<TileKernel, 2>, kMaxTileRows + 1>, 2> kernels_{};
};

// Whether neighbouring tasks share their rows, so that each thread reads a part of A and all of B.
bool columns_run_fastest(const Nest& nest);

// Whether segments are short and all alike, so that kernels unroll them whole.
bool has_fixed_steps(const Nest& nest, const Tiling& tiling);

// Whether each panel of constants is done with before the next is begun, so that prefetching one
// panel ahead is far enough. Other blocks are prefetched whole, up to a size.
bool fetches_by_panel(const Tiling& tiling);
inline constexpr Index kMostPrefetchedBytes = 256 << 10;

}  // namespace assay::optimized
