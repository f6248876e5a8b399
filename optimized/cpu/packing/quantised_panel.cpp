#include "optimized/cpu/packing/quantised_panel.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "optimized/cpu/packing/gather.h"

namespace assay::optimized {
namespace {

void reorder(const QuantisedPanel::Order& order, std::byte* lane) {
  std::uint32_t given = 0, wanted = 0;
  std::memcpy(&given, lane, sizeof given);
  for (int i = 0; i < QuantisedPanel::kSteps; ++i) wanted |= (given >> 4 * order[i] & 0xf) << 4 * i;
  std::memcpy(lane, &wanted, sizeof wanted);
}

}  // namespace

void pack_quantised(const Nest& nest, const QuantisedPanel& panel, Offsets first, Index columns,
                    Index depth, void* const* tensors, std::byte* target) {
  const Dequantisation& how = *nest.b.dequantisation;
  const Offsets &across = nest.column.stride, &along = nest.inner().stride;
  const std::byte* const data = data_of(nest.b, tensors);
  std::memset(target, 0, depth / panel.block * panel.block_bytes());
  for (Index step = 0; step < depth; step += QuantisedPanel::kSteps) {
    if (step % panel.block == 0) {
      if (how.scale) gather(*how.scale, tensors, first.b_sides, across.b_sides, columns, target);
      if (how.zero_point)
        gather(*how.zero_point, tensors, first.b_sides, across.b_sides, columns,
               target + panel.zero_points_offset());
      target += panel.header_bytes();
    }
    const bool nibbles = bits_of(panel.type) == 4;
    for (Index column = 0; nibbles && column < columns; ++column) {
      copy_elements(panel.type, data, first.b + column * across.b, along.b, QuantisedPanel::kSteps,
                    target + 4 * column);
      if (panel.order != QuantisedPanel{}.order) reorder(panel.order, target + 4 * column);
    }
    for (Index line = 0; !nibbles && line < QuantisedPanel::kSteps; ++line) {
      copy_elements(panel.type, data, first.b + line * along.b, across.b, columns,
                    target + line * panel.columns);
    }
    first = first + along * QuantisedPanel::kSteps;
    target += panel.steps_bytes();
  }
}

std::string to_string(const QuantisedPanel& panel) {
  const auto side = [](std::optional<DataType> type) { return type ? name(*type) : "none"; };
  return fmt::format("{} by {} blocks {} scale {} zero point {}", name(panel.type), panel.columns,
                     panel.block, side(panel.scale), side(panel.zero_point));
}

void copy_chunks(const Nest& nest, Offsets first, int factor, void* const* tensors,
                 NibbleSpec::Chunk* chunks) {
  constexpr int kSteps = NibbleSpec::kChunkSteps;
  const std::optional<Operand>& scale = nest.a.dequantisation->scale;
  const Offsets& along = nest.inner().stride;
  const std::byte* const data = data_of(nest.a, tensors);
  for (Index done = 0; done < nest.inner().extent;
       done += kSteps, ++chunks, first = first + along * kSteps) {
    copy_elements(DataType::s8, data, first.a, along.a, kSteps,
                  reinterpret_cast<std::byte*>(chunks->terms.data()));
    std::array<int, 2> sums{};
#pragma GCC unroll 32
    for (int i = 0; i < kSteps; ++i) sums[i / 2 % 2] += chunks->terms[i];
    chunks->sums = {static_cast<std::int16_t>(factor * sums[0]),
                    static_cast<std::int16_t>(factor * sums[1])};
    chunks->scale = 1;
    if (!scale) continue;
    const std::uint32_t code =
        load_code(scale->type, tensors[scale->tensor], scale->gathered_offset(first.a_sides));
    chunks->scale = static_cast<float>(decode(scale->type, code));
  }
}

}  // namespace assay::optimized
