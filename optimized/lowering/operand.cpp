#include "optimized/lowering/operand.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <iterator>

#include "optimized/planning/schedule.h"

namespace assay::optimized {
namespace {

bool is_zero(const Dims& strides) {
  return std::all_of(strides.begin(), strides.end(), [](Index stride) { return stride == 0; });
}

// A 4-bit element has no address of its own.
bool is_strided(const SideTensor& side) {
  for (std::size_t axis = 0; axis < side.strides.size(); ++axis) {
    if (side.strides[axis] != 0 && side.blocks[axis] != 1) return false;
  }
  return bits_of(side.type) >= 8;
}

}  // namespace

Index Operand::gathered_offset(Index packed) const {
  Index sum = 0;
  for (const BlockedAxis& axis : axes) {
    const Index at = axis.coordinate(packed);
    sum += (axis.block == 1 ? at : at / axis.block) * axis.stride;
  }
  return sum;
}

const BlockedAxis* Operand::axis_moved_by(Index packed_stride) const {
  for (const BlockedAxis& axis : axes) {
    if (axis.coordinate(packed_stride) != 0) return &axis;
  }
  return nullptr;
}

Index Operand::offset(const Offsets& at) const {
  if (addressing == Addressing::gathered) return gathered_offset(at.full);
  const Index offsets[] = {0, at.channel, at.full, at.out};
  return offsets[static_cast<int>(addressing)];
}

PackedCoordinates::PackedCoordinates(const Dims& shape, const std::vector<SideTensor>& sides)
    : axes_(shape.size()) {
  constexpr int kMostBits = 56;
  int used = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto changes = [&](const SideTensor& side) { return side.strides[axis] != 0; };
    if (std::none_of(sides.begin(), sides.end(), changes)) continue;
    const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(shape[axis]))) + 1;
    if (used + bits > kMostBits)
      throw ScheduleError("a side tensor in blocks lies beside more than 2^44 elements");
    axes_[axis] = {used, (Index{1} << bits) - 1};
    used += bits;
  }
}

Index PackedCoordinates::stride(std::size_t axis) const {
  return axes_[axis].mask == 0 ? 0 : Index{1} << axes_[axis].shift;
}

Operand PackedCoordinates::operand(const SideTensor& side) const {
  Operand operand{side.tensor, side.type, Addressing::gathered};
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    if (side.strides[axis] == 0) continue;
    operand.axes.push_back(
        {axes_[axis].shift, axes_[axis].mask, side.blocks[axis], side.strides[axis]});
  }
  return operand;
}

// The channels have first claim to their member. Whatever is left takes `full` if it all has the
// same strides, and is otherwise gathered.
OutputOperands address_operands(const Dims& shape, Dims channel,
                                const std::vector<SideTensor>& sides) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) channel[axis] = 0;
  }
  const auto is_scalar = [](const SideTensor& side) {
    return is_strided(side) && is_zero(side.strides);
  };
  std::vector<SideTensor> rest;
  std::remove_copy_if(sides.begin(), sides.end(), std::back_inserter(rest), is_scalar);
  const auto is_by_channel = [&](const SideTensor& side) {
    return is_strided(side) && side.strides == channel;
  };
  const auto are_alike = [&] {
    return std::all_of(rest.begin(), rest.end(), [&](const SideTensor& side) {
      return is_strided(side) && side.strides == rest[0].strides;
    });
  };

  const Dims none(shape.size(), 0);
  if (std::none_of(rest.begin(), rest.end(), is_by_channel)) {
    const auto first = std::find_if(rest.begin(), rest.end(), is_strided);
    channel = first == rest.end() || are_alike() ? none : first->strides;
  }
  std::erase_if(rest, is_by_channel);
  const bool gathers = !are_alike();
  const PackedCoordinates packed(shape, gathers ? rest : std::vector<SideTensor>{});

  OutputOperands result{.channel = channel, .full = rest.empty() ? none : rest[0].strides};
  for (std::size_t axis = 0; gathers && axis < shape.size(); ++axis)
    result.full[axis] = packed.stride(axis);
  for (const SideTensor& side : sides) {
    const Addressing way = is_scalar(side)       ? Addressing::scalar
                           : is_by_channel(side) ? Addressing::channel
                           : gathers             ? Addressing::gathered
                                                 : Addressing::full;
    result.operands.push_back(way == Addressing::gathered ? packed.operand(side)
                                                          : Operand{side.tensor, side.type, way});
  }
  return result;
}

}  // namespace assay::optimized
