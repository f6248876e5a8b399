// What the generated kernels do and how they are called, on any target.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "optimized/cpu/machine/code_host.h"
#include "optimized/cpu/target/recipe.h"
#include "optimized/lowering/contraction.h"
#include "optimized/lowering/epilogue.h"

namespace assay::optimized {

inline constexpr int kFewestLanes = 8, kMostLanes = 16;  // Of 32 bits, in a vector.

// A stride that a kernel may use as a displacement, several times over.
inline constexpr Index kMaxKernelStride = Index{1} << 26;

// The same for a stride in elements.
constexpr bool fits_displacement(Index stride) {
  return (stride < 0 ? -stride : stride) * 4 < kMaxKernelStride;
}

// How a tile's lanes meet A. In all but `along_depth`, each lane is a column.
enum class Pattern {
  shared,      // Every lane multiplies the same element of A.
  by_group,    // Each run of `group_width` lanes multiplies its own.
  along_depth  // Lanes are neighbours in depth, and are added together at the end.
};

// A zero point that byte products compensate for: the operand's element, or 0, plus a shift.
struct ZeroPoint {
  std::optional<Operand> operand;
  Index lane_stride = 0;
  std::int32_t shift = 0;

  bool present() const { return operand || shift != 0; }
  bool operator==(const ZeroPoint&) const = default;
};

// B as elements of 4 or 8 bits, which the kernel dequantises as it loads them. For each block of
// depth, a panel has a header, with the scale and then the zero point of each column, and then the
// steps, kSteps at a time. Bytes lie as [step][column]. Nibbles lie as [column][step], so that a
// lane holds all those steps.
struct QuantisedPanel {
  static constexpr int kSteps = 8;

  DataType type = DataType::s4;
  std::optional<DataType> scale, zero_point;
  Index block = 0;  // A power of two.
  Index columns = 0;

  using Order = std::array<std::uint8_t, kSteps>;
  Order order{0, 1, 2, 3, 4, 5, 6, 7};  // The step that each of a lane's nibbles holds.

  Index zero_points_offset() const { return scale ? columns * size_of(*scale) : 0; }
  Index header_bytes() const {
    return round_up(zero_points_offset() + (zero_point ? columns * size_of(*zero_point) : 0),
                    4 * kFewestLanes);
  }
  Index steps_bytes() const { return kSteps * columns * bits_of(type) / 8; }
  Index block_bytes() const { return header_bytes() + block / kSteps * steps_bytes(); }
  bool operator==(const QuantisedPanel&) const = default;
};

enum class Prefetch {
  into_l2,  // For what is used again, or much later.
  into_l1,  // For what is used soon, and once. Memory then delivers a sixth more on a Zen 4.
  in_runs   // The same, interleaved as Stream describes.
};

// The multiplying half of a tile kernel. Strides are in bytes. With `s16_pairs`, the type s32
// stands for a lane of two 16-bit values, and an 8-bit B holds pairs too.
struct ProductSpec {
  const Recipe* recipe = nullptr;
  const Variant* variant = nullptr;
  Pattern pattern = Pattern::shared;
  DataType a_type = DataType::f32, b_type = DataType::f32;
  Index a_step = 0, b_step = 0;  // From one step in depth to the next.
  Index group_width = 0;         // 1, 4, 8 or 16.
  Index a_group = 0;             // From one group to the next. With a width of 1, A is contiguous.
  Index b_column = 0;            // From one column to the next, for `along_depth`.
  bool b_padded = false;         // B has whole vectors, even past the last column.
  int fixed_steps = 0;           // Every segment has this many steps; 0 where they differ.
  std::array<int, 2> prefetches{};  // From each stream, in each round.
  Prefetch prefetch_b = Prefetch::into_l2;

  // Nonzero: rows are this far apart, so that fixed steps over a group width of 1 load an element
  // once for all the rows whose windows slide over it.
  Index a_row = 0;

  int instruction_steps = 0;  // Where it takes several. Segments are padded to that with zeros.
  std::optional<QuantisedPanel> quantised;
  ZeroPoint a_zero, b_zero;
  Index b_sums = 0;  // From a segment of B to the sums of its columns, where A has a zero point.

  bool operator==(const ProductSpec&) const = default;
};

// A round is a segment of fixed steps, a matrix instruction's steps, or else this many vectors of
// steps.
inline constexpr int kUnroll = 4;

constexpr int steps_together(const ProductSpec& spec, int lanes) {
  if (spec.pattern == Pattern::along_depth) return lanes;
  return spec.variant != nullptr ? spec.variant->steps_together : 1;
}

constexpr Index rounds_in(const ProductSpec& spec, int lanes, Index steps) {
  if (spec.recipe->most_steps > 1) return ceil_div(steps, spec.instruction_steps);
  return spec.fixed_steps > 0 ? 1 : steps / kUnroll / steps_together(spec, lanes);
}

// The other half. Only the out, full and channel members of the Offsets matter.
struct EpilogueSpec {
  Epilogue epilogue;
  Offsets lane_stride;
  Offsets differs_by_row;  // Nonzero where rows have different offsets.

  bool operator==(const EpilogueSpec&) const = default;
};

struct Row {
  Index a = 0, sums = 0;                 // In bytes.
  Index out = 0, full = 0, channel = 0;  // In elements.
};

struct Segment {
  Index a = 0, b = 0;  // In bytes.
  Index steps = 0;
};

// Where a tile starts. Each Row and Segment counts from here.
struct TileCursor {
  Index a = 0, b = 0, sums = 0, rows = 0;  // Addresses.
  Index out = 0, full = 0, channel = 0;    // In elements.

  bool operator==(const TileCursor&) const = default;
};

// The one microkernel, a batch-reduce GEMM over a tile of rows by columns:
//   sum = (add_sums ? sums : 0) + sum over segments, over steps, of A[row] * B[column]
// and then either `sums = sum`, or the epilogue. Without a product it is the epilogue alone.
struct TileSpec {
  int rows = 1, columns = 1;
  std::optional<ProductSpec> product;
  std::optional<EpilogueSpec> finish;
  bool several_passes = false;  // Otherwise the call's flags are not read: it finishes if it can.
  TileCursor step;              // From one of a call's tiles to the next; `a` or `rows`, not both.

  bool operator==(const TileSpec&) const = default;
};

// Addresses to prefetch. The kernel moves on through them from tile to tile and call to call.
//
// A kernel may interleave its stream: it cuts each window into runs, and takes a line of each in
// turn. The stream must then be a whole window ahead of the loads.
struct Stream {
  static constexpr Index kRuns = 8, kRunBytes = 4 << 10, kWindowBytes = kRuns * kRunBytes;

  Index address = 0, stride = 0;

  // The same progress, as a place in the window's first run.
  Stream interleaved() const {
    const Index within = address % kWindowBytes;
    return {address - within + within / kRuns, stride};
  }
};

inline Index address_of(const void* pointer) { return reinterpret_cast<Index>(pointer); }

// Operands that no stride can follow are gathered in lines of at most this many, as stored.
inline constexpr Index kGatheredLanes = 64, kGatheredPitch = 4 * kGatheredLanes;

// Runs `count` tiles, at least one. The kernel uses up `at` and `count`.
struct TileCall {
  TileCursor at;
  Index count = 1;
  const Segment* segments = nullptr;
  const Segment* segments_end = nullptr;
  void* const* tensors = nullptr;
  std::array<Stream, 2> streams{};
  bool add_sums = false, finish = false;
  bool b_is_offset = false;             // B's zero points are not all 0.
  Index segment_terms = 0;              // Without the zeros that fill its last step.
  Index height = 0, row_pitch = 0;      // For a recipe that takes its rows by pitch.
  const std::byte* gathered = nullptr;  // A line of each gathered operand, kGatheredPitch apart.

  // How this thread's matrix unit is set up; 0 is not at all. A kernel sets it up only where it
  // needs another way, and leaves it so. With a `count` of 0, it only releases the unit.
  Index* unit_setup = nullptr;
};

// Calls generated code, or an object: its interpreter, or compiled code that holds its spec.
template <class... Parameters>
struct Kernel {
  void (*native)(Parameters...) = nullptr;
  const InterpretedKernel* interpreted = nullptr;

  void operator()(Parameters... arguments) const {
    interpreted == nullptr ? native(arguments...)
                           : interpreted->call({std::bit_cast<Index>(arguments)...});
  }
};

using TileKernel = Kernel<TileCall*>;

// Converts `lines` lines of `chunks` chunks of `lanes` elements. Where the source's lines are its
// contiguous direction, it transposes. Source and zero point strides are in elements.
struct CopySpec {
  struct Strides {
    Index lane = 0, chunk = 0, line = 0;

    bool operator==(const Strides&) const = default;
  };

  DataType from = DataType::f32;
  DataType to = DataType::f32;  // With s32, integers are cut to `to_bytes`.
  Index to_bytes = 4;
  int together = 1;  // Lines that share each lane. Zeros stand in for those past the last.
  int lanes = 0, stored_lanes = 0;  // Lanes past the first count hold anything finite.
  Strides source;
  Index to_chunk = 0, to_line = 0;    // In bytes; a line here is `together` of the source's.
  std::optional<Strides> zero_point;  // Subtracted.
  bool flips_sign = false;            // Turns u8 into s8 less 128, or the reverse.

  bool transposes() const { return source.line == 1 && source.lane != 1; }
  bool operator==(const CopySpec&) const = default;
};

// Source, target, lines, chunks and zero points.
using CopyKernel = Kernel<const std::byte*, std::byte*, Index, Index, const std::int32_t*>;

// Turns lines of whole vectors of a factor into lines of f32, or of s32 for an integer sum:
//   pre_ops(stored - zero point) * scale
struct DequantiseSpec {
  // Its gathered values: one for each lane or for all, and likewise for the lines. Lines of
  // several are kGatheredPitch apart.
  struct Side {
    DataType type = DataType::f32;
    bool by_lane = false, by_line = false;

    bool operator==(const Side&) const = default;
  };

  DataType from = DataType::f32;
  bool to_float = true;
  std::optional<Side> zero_point, scale;
  std::vector<PostOp> pre_ops;

  bool operator==(const DequantiseSpec&) const = default;
};

// Pitches are in bytes.
struct DequantiseCall {
  const std::byte *source = nullptr, *zero_points = nullptr, *scales = nullptr;
  std::byte* target = nullptr;
  Index source_pitch = 0, target_pitch = 0;
  Index lines = 1, vectors = 1;
};

using DequantiseKernel = Kernel<const DequantiseCall*>;

// A few rows of A times a QuantisedPanel of 4-bit elements. Each block of depth is summed without
// its scale, and then scaled and added to the f32 sums.
struct NibbleSpec {
  static constexpr int kMostRows = 4, kChunkSteps = 32;

  // With `bytes`, a row of A is a line of these. Otherwise it is f32.
  struct Chunk {
    std::array<std::int8_t, kChunkSteps> terms;

    // Of the first two in every four terms, and of the last two. Where B has no zero points of its
    // own, they are multiplied by minus its offset.
    std::array<std::int16_t, 2> sums;
    float scale;
  };

  bool bytes = false;
  int rows = 1;
  QuantisedPanel panel;
  Index a_pitch = 0, sums_pitch = 0;  // In bytes.
  Prefetch prefetch = Prefetch::into_l2;

  // The panel's width, and its order of steps. With bytes, each half of B's bytes meets four
  // neighbours in A. With floats, the halves of a lane meet two.
  static int vectors(bool bytes) { return bytes ? 2 : 4; }
  static QuantisedPanel::Order order(bool bytes) {
    using Order = QuantisedPanel::Order;
    return bytes ? Order{0, 4, 1, 5, 2, 6, 3, 7} : Order{0, 2, 4, 6, 1, 3, 5, 7};
  }

  // The kernel adds this to B's elements and zero points, which makes them unsigned.
  int offset() const { return panel.type == DataType::s4 ? 8 : 0; }

  Index chunk_steps() const { return std::min<Index>(kChunkSteps, panel.block); }
  Index prefetches_in_chunk() const {
    return round_up(ceil_div(panel.block_bytes() * chunk_steps(), panel.block * 64),
                    prefetch == Prefetch::in_runs ? Stream::kRuns : 1);
  }
  bool operator==(const NibbleSpec&) const = default;
};

struct NibbleCall {
  Index a = 0;  // An address.
  const std::byte* b = nullptr;
  std::byte* sums = nullptr;
  Index blocks = 1;
  Stream stream;
};

using NibbleKernel = Kernel<NibbleCall*>;  // It moves the stream on.

}  // namespace assay::optimized
