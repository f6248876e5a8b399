// What a kernel is told. A Job is its argument; Parts and Operations are of any number, and lie in
// the plan's tables in device memory. Types, layouts and post-ops are all run-time values.
#pragma once

#include <cstddef>
#include <cstdint>

#include "optimized/lowering/epilogue.h"

namespace assay::optimized::gpu {

// A thread finishes this many neighbouring outputs at once.
inline constexpr int kQuad = 4;

inline constexpr int kMaxWindows = 3;
inline constexpr int kMaxAxes = 6;

// Slots number a call's buffers. Those past kInlineSlots do not fit a kernel's argument, and are
// listed at the start of the workspace.
enum Slot : int { kNoSlot = -1, kWorkspaceSlot, kPackedSlot, kTablesSlot, kFirstTensorSlot };
inline constexpr int kInlineSlots = 24;

struct BufferOffset {
  int slot = kNoSlot;
  Index offset = 0;  // In bytes.
};

// A type as numbers, so that one conversion serves all.
struct Format {
  int bytes = 4;
  bool is_float = true;
  int mantissa_bits = 23, bias = 127;

  // Codes. `infinity` is 0 where there is none; an integer type has only `sign`, if it is signed.
  std::uint32_t sign = 0, largest = 0, overflow = 0, infinity = 0, nan = 0;
  float lowest = 0, highest = 0;  // Of an integer type.
};

// n / value = (high half of n * multiplier + n) >> shift, for n below 2^63.
struct Divisor {
  Index value = 1;
  std::uint64_t multiplier = 1;
  int shift = 0;
};

// A position or a stride: in each operand, and in each window. Coordinates wrap, so that one
// unsigned comparison tests both ends.
struct Position {
  Index a = 0, b = 0, out = 0, full = 0, channel = 0;
  std::uint32_t at[kMaxWindows] = {};
};

struct IndexAxis {
  Divisor extent;
  Position stride;
};

// The axes of one role as a single index, innermost first. The innermost may be padded past its
// real extent, so that no quad or chunk straddles its end.
struct MultiIndex {
  Index count = 0, inner_extent = 0;
  int axis_count = 0;
  IndexAxis axes[kMaxAxes];
};

// How a block fetches a factor.
enum class Fetch : int {
  dense,     // Whole chunks, one after another along the depth: GEMM, and a 1x1 convolution.
  vectors,   // Whole chunks, each looked up and tested against the windows.
  elements,  // One by one, converting them, with neighbouring lanes along the depth.
  across     // The same, with neighbouring lanes on neighbouring lines.
};

// One contraction, and the blocks of the launch that compute it.
struct Part {
  MultiIndex batch, row, column, depth;
  Position origin;
  std::uint32_t last[kMaxWindows] = {};  // Each window's last coordinate.

  Index first_block = 0;
  Divisor blocks_in_split, blocks_in_batch, blocks_in_band;
  Index tiles_down = 0, depth_in_split = 0;

  Fetch fetch[2] = {};
  bool quads_down = false;  // The output is contiguous along the rows, not the columns.
};

// A band is this many tiles high. Blocks cross it column by column, so that those which run
// together share their factors in the cache.
inline constexpr int kBandTiles = 8;

struct Source {
  BufferOffset place;  // Without a slot, every element is 1.
  Format stored, cast, held;
  bool casts = false, converts = false;
  std::uint32_t flip = 0;  // Exclusive or with this makes four u8 into s8, each 128 less.
  int zero_point_slot = kNoSlot;
  bool zero_point_by_channel = false;
};

struct Argument {
  BufferOffset place;
  Addressing addressing = Addressing::scalar;
  Format format;
};

// A Step of the epilogue. Where it divides, its last argument is the divisor. A sum's `b` is its
// zero point.
struct Operation {
  PostOpKind kind = PostOpKind::relu;
  float a = 0, b = 0, factor = 1;
  bool divides = false, round_after = false;
  int argument_count = 0;
  Argument arguments[3];
};

struct OutputSpec {
  BufferOffset out;
  Format format;
  bool integer_sum = false, keeps_integer = false, stochastic = false, atomic = false;
  Argument integer_bias;
  int operation_count = 0;
  Index operations = 0;    // Their offset in the tables.
  Index split_stride = 0;  // In elements, between the sums of two splits.
};

// A BlockedAxis.
struct LookupAxis {
  int shift = 0;
  Index mask = 0, stride = 0;
  Divisor block;
};

// A tensor whose elements are found from packed coordinates.
struct Lookup {
  int slot = kNoSlot;
  Format format;
  bool nibbles = false;
  int axis_count = 0;
  LookupAxis axes[kMaxAxes];
};

// pre_ops(source - zero point) * scale, where the pre-ops are the output's operations.
struct Expansion {
  Lookup source, zero_point, scale;
};

struct Job {
  Source sources[2];
  OutputSpec output;
  int part_count = 0;
  int row_offsets_slot = kNoSlot;  // As in Contraction.
  Index expansion = 0;             // Its offset in the tables.
  Index parts = 0;                 // Their offset in the tables.
  Index count = 0;                 // For the kernels that have no parts: of words, or of pointers.
  Index first_block = 0;           // A grid too large for one launch takes several.
  std::byte* buffers[kInlineSlots] = {};
};

}  // namespace assay::optimized::gpu
