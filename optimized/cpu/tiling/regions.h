// Borders without branches or padded copies. Within a block, the rows that reach the same part of
// the depth form a region: a dense product over a list of rows and a list of segments. Products
// with the padding are never formed.
//
// A recipe that takes its rows by pitch has no use for short regions. It gets an unfolded copy of A
// that holds the padding, and so has one region.
#pragma once

#include <optional>
#include <span>

#include "optimized/cpu/tiling/tiling.h"
#include "optimized/planning/workspace.h"

namespace assay::optimized {

// Where the kernel finds an operand's current block: an address, and strides in bytes. The address
// is that of index 0 on every axis and of the block's first column, and may lie outside the block.
struct OperandView {
  Index address = 0;
  PerAxis<Index> rows{}, depth{};
  Index column = 0;  // From a group of A to the next, or a panel of B.

  Index address_of(const Box& row_box, const Box& depth_box) const {
    Index first = address;
    for (std::size_t i = 0; i < kMaxAxes; ++i)
      first += rows[i] * row_box[i].begin + depth[i] * depth_box[i].begin;
    return first;
  }
};

// Consecutive tiles of one height in a region.
struct TileRun {
  const Row* rows = nullptr;
  const Segment *segments = nullptr, *segments_end = nullptr;
  Index height = 0, count = 0;
  bool slides = false;  // A tile's rows are neighbours in a line, and take all the sliding steps.
  Index row_pitch = 0;  // In A, for a recipe that takes its rows by pitch.
};

// The part of a box of depth that one row reaches along a window.
Range reached_depth(const Nest& nest, const NestWindow& window, Index row, Range depth);

// The tables that one worker built last. Rows and segments count from their block's first row and
// depth, so blocks of one shape that meet the borders alike can use them again.
struct BuiltRegions {
  struct Shape {
    const Nest* nest = nullptr;
    PerAxis<Index> rows{}, depth{};
    std::array<std::optional<Index>, 3>
        first_coordinates{};  // In each window that clips the block.

    bool operator==(const Shape&) const = default;
  };

  Shape shape;
  std::span<const TileRun> runs;
};

class RegionTables {
 public:
  // Partial sums are laid out densely over a block's rows.
  RegionTables(const Nest& nest, const Tiling& tiling, const OperandView& a, const OperandView& b,
               Index sums_pitch, BufferLayout& workspace);

  void update(const Box& rows, const Box& depth, BuiltRegions& built, std::byte* workspace) const;

 private:
  const Nest& nest_;
  const Tiling& tiling_;
  PerAxis<Row> row_strides_{};
  PerAxis<Segment> depth_strides_{};
  Slice<Row> rows_;
  Slice<Segment> segments_;
  Slice<TileRun> runs_;
};

}  // namespace assay::optimized
