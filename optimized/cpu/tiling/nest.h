// A contraction arranged for the microkernel: one column axis for the lanes, an innermost depth
// axis for the steps, and rows in the output's memory order.
#pragma once

#include <optional>
#include <vector>

#include "optimized/cpu/target/target.h"
#include "optimized/cpu/tiling/arithmetic.h"
#include "optimized/cpu/tiling/grid.h"
#include "optimized/lowering/lower.h"

namespace assay::optimized {

struct NestWindow : Window {
  std::size_t row = 0, depth = 0;  // Its two axes.
};

struct Nest {
  Pattern pattern = Pattern::shared;
  Arithmetic arithmetic;
  Factor a, b;
  std::vector<Axis> batch, rows, depth;  // Outermost first. Only `batch` can be empty.
  Axis column;
  std::vector<NestWindow> windows;
  Offsets origin;
  std::optional<std::size_t> row_offsets;  // As in Contraction.
  bool gathers = false;                    // The epilogue does.

  // With Pattern::by_group, the column axis runs over groups of this many columns.
  Index group_width = 0;
  Index a_group = 0, b_group = 0, a_sides_group = 0;

  const Recipe& recipe() const { return *arithmetic.recipe; }
  Index lanes() const { return lanes_of(arithmetic.isa); }
  const Variant* variant() const { return find_variant(arithmetic.isa, recipe(), pattern); }

  const Axis& inner() const { return depth.back(); }
  bool empty_sum() const { return inner().extent == 0; }
  bool b_has_one_column_stride() const { return b_group == group_width * column.stride.b; }

  Offsets batch_offsets(Index number) const;
  Offsets column_offsets(Index first) const;  // The first column of a group, where there are any.

  // A group's blocks count from its own first row, and most groups leave the later ones empty.
  // Without `row_offsets` or the tensors, the block is as given.
  Range rows_in_group(Range block, Index group, void* const* tensors) const;

  // The output's lanes are better laid along its rows, so finished sums are transposed.
  bool finishes_along_rows() const;

  // The sums wait in the workspace for an epilogue of its own, even where they are not split.
  bool finishes_apart() const { return gathers || finishes_along_rows(); }
};

// A task's part of the output.
struct OutputBlock {
  Offsets at;  // Of its batch and first column, with every row index 0.
  Box rows{};
  Range columns;
};

// From the lowest to past the highest coordinate that these rows and depth reach, padding included.
Range coordinates_reached(const Nest& nest, const NestWindow& window, Range rows, Range depth);

struct Arrangement {
  Isa isa{};
  Pattern pattern = Pattern::shared;
  Tier tier = Tier::widened;
  bool swapped = false;  // Exchanges the factors, and so rows and columns.
};

// Empty where the contraction or the ISA does not have what the arrangement needs.
std::optional<Nest> arrange(const Stage& stage, Contraction contraction, const Arrangement& how);

}  // namespace assay::optimized
