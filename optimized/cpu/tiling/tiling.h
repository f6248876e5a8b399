// How a nest is cut into tasks, blocks and tiles.
//
// A task owns a box of rows and a range of columns, and visits the boxes of depth in order. A panel
// is the columns of one tile. Any Blocking runs any nest: what does not apply gives way.
#pragma once

#include <optional>
#include <string_view>

#include "optimized/cpu/tiling/nest.h"
#include "optimized/planning/schedule.h"

namespace assay::optimized {

struct Blocking {
  Index recipe = 0;  // A Tier.
  Index swap = 0;
  Index tile_rows = 6, tile_columns = 16;
  Index rows = 192, columns = 128, depth = 512;  // The most in a block.
  Index taps = 64;                               // The most segments in a block of depth.
  Index splits = 1;    // Tasks that share each sum. Their parts are added in a fixed order.
  Index hold_b = 0;    // 1: a panel meets every tile of rows in turn. 0: the other way round.
  Index stage_a = 0;   // 1: copy A's blocks, even where the kernel could read them in place.
  Index pack_b = 1;    // 0: read B in place where the kernel can.
  Index narrow_b = 0;  // 1: pack B in its own size, and widen it in the kernel.
  Index variant = 0;   // 1: use the recipe's variant, where it has one for this tile.

  Arrangement arrangement(Isa isa, Pattern pattern) const {
    return {isa, pattern, static_cast<Tier>(recipe), swap != 0};
  }
  bool operator==(const Blocking&) const = default;
};

Schedule to_schedule(std::string_view algorithm, const Blocking& blocking);
Blocking blocking_of(const Schedule& schedule);  // Throws ScheduleError.

// Whether the tile has its accumulators and operands in registers.
bool tile_fits(const Nest& nest, Index rows, Index columns);

struct Tiling {
  Index batches = 1;
  Grid rows, depth;
  Index tile_rows = 1, panel = 1;
  Index column_block = 1, column_blocks = 1;
  Index splits = 1;
  Index depth_unit = 1;  // What one instruction takes. Packing fills segments up to it with zeros.
  Index sliding_steps = 0;  // Nonzero: rows in a line that take all these steps share their loads.
  bool holds_b = false, stages_a = false, packs_b = false;
  bool prepacks_b = false;  // Once, by `prepare`. That never leaves a quantised B at a larger size.
  std::optional<QuantisedPanel> quantised;
  const Variant* variant = nullptr;
  DataType a_type = DataType::f32, b_type = DataType::f32;  // As in ProductSpec.

  Index inner_block() const { return depth.block[depth.rank - 1]; }
  Index segments() const { return depth.block_size() / inner_block(); }
  Index output_blocks() const { return batches * rows.blocks() * column_blocks; }
  Index tasks() const { return output_blocks() * splits; }
};

Tiling make_tiling(const Nest& nest, const Blocking& blocking);

// For a dequantised B, with the longest blocks over which nothing in a header changes.
QuantisedPanel quantised_panel(const Nest& nest, Index columns);

// A grid whose blocks have at most about `limit` elements, taken from the innermost axes.
Grid row_grid(const std::vector<Axis>& rows, Index limit, Index unit);

}  // namespace assay::optimized
