// What a kernel is told. A Job is its argument; Parts and Operations are of any number, and lie in
// the plan's tables in device memory. Types, layouts and post-ops are all run-time values.
#pragma once

#include <cstddef>
#include <cstdint>

#include "optimized/lowering/contraction.h"
#include "optimized/lowering/epilogue.h"

namespace assay::optimized::gpu {

// A thread finishes this many neighbouring outputs at once.
inline constexpr int kQuad = 4;

inline constexpr int kMaxWindows = 3;
inline constexpr int kMaxLookupAxes = 6;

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

// Some axes of a contraction as a single index, innermost first. The innermost may be padded past
// its real extent, so that no quad or chunk straddles its end.
struct MultiIndex {
  Index count = 0, inner_extent = 0;
  int axis_count = 0;
  IndexAxis axes[kMaxTensorAxes];
};

// How a block fetches a factor.
enum class Fetch : int {
  chunks,      // Whole chunks along the depth.
  transposed,  // Whole chunks along the lines.
  elements,    // One by one, converting them, with neighbouring lanes along the depth.
  across       // The same, with neighbouring lanes on neighbouring lines.
};

// The tile kernel's loop over the depth. The last two need both factors in chunks, and work in
// 32-bit byte offsets from the start of a batch.
enum class Loop : int {
  gathering,  // Looks each depth up in a table.
  walking,    // Works out where each chunk is, and tests it against the windows.
  dense       // Each step is a fixed way on from the last: GEMM, and a 1x1 convolution.
};

// Byte offsets in a and in b, and the windows' coordinates as the fields of one word.
struct Displacement {
  std::uint32_t bytes[2] = {}, at = 0;
};

// With q the high half of depth * multiplier, shifted, an outer axis moves a depth by q * each.
struct Carry {
  std::uint32_t multiplier = 0, shift = 0;
  Displacement each;
};

// A window's field holds its coordinate plus a power of two, its guard bit. So the coordinate is
// inside just where taking `sizes` off flips that bit.
struct Walk {
  std::uint32_t depth_bytes[2] = {};  // From one depth to the next, along the innermost axis.
  Carry carries[kMaxWindows];
  std::uint32_t shifts[kMaxWindows] = {}, guards = 0, sizes = 0;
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
  Loop loop = Loop::gathering;
  Walk walk;
  bool plain = false;       // The outputs lie in whole chunks, and the job has a PlainEpilogue.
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

// The common epilogues, which finish a chunk of outputs at once:
//   clip(sum * scale + bias + addend_factor * addend).
// The scale and the bias vary only along the chunks. The addend is typed and laid out as the
// output.
struct PlainEpilogue {
  DataType type = DataType::f32;  // Or bf16 or f16. An integer that is kept passes as f32 does.
  bool fused = false;             // It does more than convert.
  bool clips = false;
  int scale = -1, bias = -1;  // The operations whose second values they are.
  BufferOffset addend;
  float addend_factor = 1, lowest = 0, highest = 0;
};

struct OutputSpec {
  BufferOffset out;
  Format format;
  bool integer_sum = false, keeps_integer = false, stochastic = false, atomic = false;
  Argument integer_bias;
  int operation_count = 0;
  Index operations = 0;    // Their offset in the tables.
  Index split_stride = 0;  // In elements, between the sums of two splits.
  PlainEpilogue plain;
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
  LookupAxis axes[kMaxLookupAxes];
};

// pre_ops(source - zero point) * scale, where the pre-ops are the output's operations.
struct Expansion {
  Lookup source, zero_point, scale;
};

// What the driver is told of a factor, for the tensor memory accelerator. It has batches of
// matrices, or else channels, pixels and images. The axes are innermost first.
struct TensorMap {
  int element_bytes = 0, rank = 1;
  bool transposed = false, by_pixels = false;
  Index offset = 0;                              // In bytes, from the source's place.
  std::uint64_t sizes[5] = {}, strides[4] = {};  // Those are in bytes, from the second axis on.
  std::uint32_t box[3] = {}, steps[5] = {1, 1, 1, 1, 1};
  int lower[kMaxWindows] = {}, upper[kMaxWindows] = {};  // The first and last pixel, from each end.
};

struct Job {
  Source sources[2];
  OutputSpec output;
  int part_count = 0;
  int row_offsets_slot = kNoSlot;  // As in Contraction.
  Index expansion = 0;             // Its offset in the tables.
  Index parts = 0;                 // Their offset in the tables.
  Index count = 0;                 // Of words, of pointers, or of the Hopper kernel's tiles.
  Index first_block = 0;           // A grid too large for one launch takes several.
  std::byte* buffers[kInlineSlots] = {};

  // For the Hopper kernel.
  Index blocks = 0;
  TensorMap maps[2];
};

// The atoms take signed bytes and no zero points, so u8 counts as having one.
[[gnu::always_inline]] constexpr bool has_zero_points(const Job& job) {
  const Source &a = job.sources[0], &b = job.sources[1];
  return (a.flip | b.flip) != 0 || a.zero_point_slot != kNoSlot || b.zero_point_slot != kNoSlot;
}

}  // namespace assay::optimized::gpu
