#include "optimized/cpu/packing/gather.h"

#include <cstring>

namespace assay::optimized {
namespace {

std::byte nibble(const std::byte* data, Index offset) {
  return data[offset >> 1] >> (offset & 1) * 4 & std::byte{0xf};
}

template <Index kSize, class NextOffset>
void copy_each(const std::byte* data, Index count, std::byte* target, NextOffset next) {
  for (Index i = 0; i < count; ++i) std::memcpy(target + i * kSize, data + next() * kSize, kSize);
}

// 4-bit integers become bytes.
template <class NextOffset>
void copy_each(DataType type, const std::byte* data, Index count, std::byte* target,
               NextOffset next) {
  const int bits = bits_of(type);
  if (bits == 32) return copy_each<4>(data, count, target, next);
  if (bits == 16) return copy_each<2>(data, count, target, next);
  if (bits == 8) return copy_each<1>(data, count, target, next);
  const int sign = type == DataType::s4 ? 8 : 0;
  for (Index i = 0; i < count; ++i)
    target[i] = static_cast<std::byte>((std::to_integer<int>(nibble(data, next())) ^ sign) - sign);
}

}  // namespace

void copy_elements(DataType type, const std::byte* data, Index first, Index stride, Index count,
                   std::byte* target) {
  const int bits = bits_of(type);
  if (stride == 1 && first * bits % 8 == 0) {
    std::memcpy(target, data + first * bits / 8, ceil_div(count * bits, 8));
  } else if (bits > 4) {
    copy_each(type, data, count, target,
              [at = first - stride, stride]() mutable { return at += stride; });
  } else {
    for (Index i = 0; i < count; i += 2, first += 2 * stride)
      target[i / 2] =
          nibble(data, first) | (i + 1 < count ? nibble(data, first + stride) << 4 : std::byte{});
  }
}

void gather(const Operand& operand, void* const* tensors, Index first, Index stride, Index count,
            std::byte* target) {
  static constexpr BlockedAxis kStill{};
  const auto* const data = static_cast<const std::byte*>(tensors[operand.tensor]);
  const BlockedAxis* const moved = operand.axis_moved_by(stride);
  const BlockedAxis& axis = moved != nullptr ? *moved : kStill;
  const Index step = axis.coordinate(stride);
  Index offset = operand.gathered_offset(first);
  if (axis.block == 1 && bits_of(operand.type) > 4)
    return copy_elements(operand.type, data, offset, step * axis.stride, count, target);

  Index within = axis.coordinate(first) % axis.block - step;
  copy_each(operand.type, data, count, target, [&] {
    for (within += step; within >= axis.block; within -= axis.block) offset += axis.stride;
    return offset;
  });
}

}  // namespace assay::optimized
