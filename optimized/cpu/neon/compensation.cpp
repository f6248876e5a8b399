// Byte products are taken with the zero points still on, and put right afterwards. Over n terms,
//   sum (a - za) (b - zb) = sum a b - za (sum b - n zb) - zb sum a,
// exactly, modulo 2^32. Packing stores sum b behind each segment.
#include "optimized/cpu/neon/conversions.h"
#include "optimized/cpu/neon/tile.h"

namespace assay::optimized::neon {
namespace {

void load_zero_points(const ZeroPoint& zero, const TileCall& call, int row, const Tile& tile,
                      Quad* to) {
  if (zero.operand) {
    const bool by_channel = zero.operand->addressing == Addressing::channel;
    const Index first = by_channel ? call.at.channel + row_of(call, row).channel : 0;
    load_codes({address_of(call.tensors[zero.operand->tensor]) + 4 * first, 4, tile.columns,
                zero.lane_stride},
               to);
  }
  for (int quad = 0; quad < tile.quads; ++quad)
    to[quad] = (zero.operand ? to[quad] : Quad{}) + static_cast<std::uint32_t>(zero.shift);
}

void subtract_column_sums(const ProductSpec& spec, const TileCall& call, Tile& tile) {
  const std::span segments(call.segments, call.segments_end);
  const auto terms = static_cast<std::uint32_t>(call.segment_terms * std::ssize(segments));
  Quad totals[kMostSums], zero_points[kMostSums];
  load_zero_points(spec.b_zero, call, 0, tile, zero_points);
  for (Index quad = 0; quad < tile.quads; ++quad) {
    totals[quad] = -(zero_points[quad] * terms);
    for (const Segment& segment : segments)
      totals[quad] += read<Quad>(call.at.b + segment.b + spec.b_sums + quad * kQuadBytes);
  }
  for (int row = 0; row < tile.rows; ++row) {
    if (row == 0 || spec.a_zero.operand->addressing == Addressing::channel)
      load_zero_points(spec.a_zero, call, row, tile, zero_points);
    for (int quad = 0; quad < tile.quads; ++quad)
      tile.row(row)[quad] -= zero_points[quad] * totals[quad];
  }
}

std::uint32_t row_sum(bool is_signed, const TileCall& call, int row) {
  Quad total{};
  const auto add = [&](Quad bytes) {
    total = is_signed ? bits(vpadalq_s16(ints(total), vpaddlq_s8(vreinterpretq_s8_u32(bytes))))
                      : vpadalq_u16(total, vpaddlq_u8(vreinterpretq_u8_u32(bytes)));
  };
  for (const Segment& segment : std::span(call.segments, call.segments_end)) {
    Index address = call.at.a + row_of(call, row).a + segment.a, left = segment.steps;
    for (; left >= kLanes; left -= kLanes, address += kQuadBytes) add(read<Quad>(address));
    if (left > 0) add(load_packed<std::uint32_t>(address, static_cast<int>(left)));
  }
  return vaddvq_u32(total);
}

}  // namespace

void compensate(const ProductSpec& spec, const TileCall& call, Tile& tile) {
  if (call.segments == call.segments_end) return;
  if (spec.a_zero.present()) subtract_column_sums(spec, call, tile);
  if (!spec.b_zero.present() || !call.b_is_offset) return;
  Quad zero_points[kMostSums];
  for (int row = 0; row < tile.rows; ++row) {
    const std::uint32_t total = row_sum(spec.a_type == DataType::s8, call, row);
    load_zero_points(spec.b_zero, call, row, tile, zero_points);
    for (int quad = 0; quad < tile.quads; ++quad) tile.row(row)[quad] -= zero_points[quad] * total;
  }
}

}  // namespace assay::optimized::neon
