// Every operator becomes contractions:
//
//   out[batch, row, column] = epilogue(sum over depth of a[batch, row, depth] * b[batch, depth,
//   column])
//
// Rank, direction, layout and transposes end here. Below this, there are only axes and strides.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "problems/tensor/index.h"

namespace assay::optimized {

enum class Role { batch, row, column, depth };

// One number for each way of addressing an operand, in elements: a position, or a stride.
struct Offsets {
  Index a = 0, b = 0, out = 0;

  // For the side tensors of the output. `channel` is the bias's way where there is one.
  Index full = 0, channel = 0;

  // For the side tensors of a dequantised factor: its packed coordinates.
  Index a_sides = 0, b_sides = 0;

  constexpr Offsets operator+(const Offsets& o) const {
    return {a + o.a,
            b + o.b,
            out + o.out,
            full + o.full,
            channel + o.channel,
            a_sides + o.a_sides,
            b_sides + o.b_sides};
  }
  constexpr Offsets operator*(Index n) const {
    return {a * n, b * n, out * n, full * n, channel * n, a_sides * n, b_sides * n};
  }
  bool operator==(const Offsets&) const = default;
};

inline constexpr std::size_t kMaxAxes = 5;  // Of one role.

// That move through one tensor: three plain ones, a phase and a position along each of three, and
// the width of a gap between taps.
inline constexpr std::size_t kMaxTensorAxes = 10;
inline constexpr int kNoWindow = -1;

struct Axis {
  Role role = Role::batch;
  Index extent = 1;
  Offsets stride;
  int window = kNoWindow;
  Index step = 0;  // How far one index moves the window's coordinate.

  bool windowed() const { return window != kNoWindow; }
};

// One row axis and one depth axis move along the same axis of `a`, to the coordinate
//   start + row * row step + depth * depth step.
// Outside [0, size), `a` reads as real zero. The row step is positive.
struct Window {
  Index start = 0, size = 0;
  Index stride = 0;  // Of the coordinate, in `a`.
};

struct Contraction {
  std::vector<Axis> axes;
  std::vector<Window> windows;
  Offsets origin;  // Where every index is 0. For `a`, that may lie in the padding.

  // The tensor that divides the rows among the batches at run time: batch g has only the rows from
  // its element g to before the next. There is then at most one axis of each role.
  std::optional<std::size_t> row_offsets;
};

// A main tensor as the lowering reads it. An axis of a contraction moves through the tensors that
// have it, so its stride is the sum of theirs.
struct TensorAxes {
  Dims shape;
  std::vector<Offsets> strides;
};

std::vector<Axis> axes_of(const Contraction& contraction, Role role);
Index extent_of(const Contraction& contraction, Role role);  // Over all of the role's axes.

// From the first to past the last. Whatever the offsets hold, that is within the rows.
std::pair<Index, Index> rows_of_group(const void* row_offsets, Index group, Index rows);

// The same sums with the fewest axes: no idle window, no plain axis of extent 1, and neighbours in
// memory merged. Batches that share `b` are rows. An empty sum has one depth axis, of extent 0, and
// no window.
Contraction simplified(Contraction contraction);

}  // namespace assay::optimized
