// How a kernel finds the element of a side tensor (a scale, zero point, bias or post-op operand).
//
// Where its blocks are single elements or whole axes, it has a stride along each axis, like any
// tensor. Otherwise the kernel carries the coordinates of the main tensor's element, packed into
// one Index that moves by strides too, and gathers the side tensor's elements from those.
#pragma once

#include <cstddef>
#include <vector>

#include "optimized/lowering/contraction.h"
#include "problems/ops/signature.h"

namespace assay::optimized {

// Which member of Offsets finds an operand's element. `gathered` is by packed coordinates: those of
// the output are in `full`.
enum class Addressing { scalar, channel, full, out, gathered };

// One axis of a gathered operand: its bits among the packed coordinates, and its blocks.
struct BlockedAxis {
  int shift = 0;
  Index mask = 0;
  Index block = 1, stride = 0;

  // Also how far a stride of the packed coordinates moves this axis.
  Index coordinate(Index packed) const { return packed >> shift & mask; }
  bool operator==(const BlockedAxis&) const = default;
};

struct Operand {
  std::size_t tensor = 0;  // Its index in the signature.
  DataType type = DataType::f32;
  Addressing addressing = Addressing::scalar;
  std::vector<BlockedAxis> axes;  // Where it is gathered.

  Index gathered_offset(Index packed) const;
  const BlockedAxis* axis_moved_by(Index packed_stride) const;  // Null where it moves none.
  Index offset(const Offsets& at) const;                        // For a side tensor of the output.
  bool operator==(const Operand&) const = default;
};

// The CPU gathers each 4-bit integer into a byte.
inline DataType gathered_type(DataType type) { return bits_of(type) == 4 ? DataType::s8 : type; }

// A side tensor, with its blocks along the axes of some main tensor.
struct SideTensor {
  std::size_t tensor = 0;
  DataType type = DataType::f32;
  Dims blocks, strides;
};

// Room for the coordinates along which any of these side tensors changes. Each has a spare bit, so
// that no two axes ever look like one and merge.
class PackedCoordinates {
 public:
  PackedCoordinates(const Dims& shape, const std::vector<SideTensor>& sides);

  Index stride(std::size_t axis) const;
  Operand operand(const SideTensor& side) const;

 private:
  std::vector<BlockedAxis> axes_;
};

// The output's side tensors, each given one of the ways that Offsets has.
struct OutputOperands {
  std::vector<Operand> operands;
  Dims channel, full;  // The strides of those members, along each axis of the output.
};

// `channel` is the strides of a tensor with one value for each channel.
OutputOperands address_operands(const Dims& shape, Dims channel,
                                const std::vector<SideTensor>& sides);

}  // namespace assay::optimized
