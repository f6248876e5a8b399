#include "optimized/cpu/packing/panels.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "optimized/cpu/packing/quantised_panel.h"

namespace assay::optimized {
namespace {

Index element_bytes(const Nest& nest, const Tiling& tiling) {
  return std::min(size_of(tiling.b_type), 4 / nest.recipe().depth_per_lane());
}

bool has_column_sums(const Nest& nest) {
  return nest.recipe().multiplies_bytes() && nest.a.zero_point;
}

// A variant's trailer and column sums each take one more step.
Index segment_depth(const Nest& nest, const Tiling& tiling) {
  return round_up(tiling.inner_block(), tiling.depth_unit) +
         (tiling.variant != nullptr || has_column_sums(nest) ? nest.recipe().depth_per_lane() : 0);
}

}  // namespace

Index packed_box_bytes(const Nest& nest, const Tiling& tiling) {
  if (tiling.quantised)
    return tiling.inner_block() / tiling.quantised->block * tiling.quantised->block_bytes();
  const Index elements = tiling.segments() * segment_depth(nest, tiling) * tiling.panel;
  return round_up(elements * element_bytes(nest, tiling), kCacheLine / 2);
}

Panels::Panels(const Nest& nest, const Tiling& tiling, KernelLibrary& library,
               BufferLayout& workspace, BufferLayout& packed)
    : nest_(nest),
      tiling_(tiling),
      prepacked_(tiling.prepacks_b),
      panels_(ceil_div(nest.column.extent, tiling.panel)) {
  if (!tiling.packs_b) {
    const Index size = size_of(nest.b.type);
    for (std::size_t i = 0; i < nest.depth.size(); ++i)
      strides_.depth[i] = nest.depth[i].stride.b * size;
    column_stride_ = nest.column.stride.b * size;
    strides_.column = tiling.panel * column_stride_;
    if (nest.inner().extent == 1) strides_.depth[nest.depth.size() - 1] = size;
    return;
  }
  const bool along_depth = nest.pattern == Pattern::along_depth;
  const Index size = element_bytes(nest, tiling);
  const std::size_t inner = nest.depth.size() - 1;
  strides_.depth[inner] = along_depth ? size : size * tiling.panel;
  column_stride_ = strides_.depth[inner] * segment_depth(nest, tiling);
  for (std::size_t i = inner; i-- > 0; column_stride_ *= tiling.depth.block[i])
    strides_.depth[i] = column_stride_;
  box_bytes_ = packed_box_bytes(nest, tiling);
  strides_.column = box_bytes_;
  buffer_ = prepacked_ ? packed.add<std::byte>(tiling.batches * tiling.column_blocks *
                                               tiling.depth.blocks() * block_bytes())
                       : workspace.add<std::byte>(block_bytes());
  if (tiling.quantised) return;

  CopySpec spec{.from = nest.b.type,
                .to = tiling.b_type,
                .to_bytes = size,
                .together = static_cast<int>(nest.recipe().depth_per_lane()),
                .flips_sign = sign_shift() != 0};
  const Axis &lane = along_depth ? nest.inner() : nest.column,
             &line = along_depth ? nest.column : nest.inner();
  spec.source = {.lane = lane.stride.b, .line = line.stride.b};
  if (nest.b.dequantisation || (nest.b.zero_point && !nest.recipe().multiplies_bytes()))
    spec.zero_point = {.lane = sides_offset(nest, kB, lane.stride),
                       .line = sides_offset(nest, kB, line.stride)};
  if (along_depth) {
    spec.to_line = column_stride_;
    copier_ = Copier(library, spec,
                     chunk_widths(Index{4} * kFewestLanes,
                                  {tiling.inner_block(), tiling.depth.last_block_along(inner)}),
                     false, &nest.b);
    return;
  }
  spec.to_line = strides_.depth[inner] * nest.recipe().depth_per_lane();
  if (has_column_sums(nest)) make_summing_kernel(library);
  if (nest.b_has_one_column_stride()) {
    spec.source.chunk = tiling.panel * nest.column.stride.b;
    spec.to_chunk = box_bytes_;
    copier_ =
        Copier(library, spec, chunk_widths(tiling.panel, {nest.column.extent}), true, &nest.b);
  } else {
    spec.source.chunk = nest.b_group;
    spec.to_chunk = nest.group_width * size * nest.recipe().depth_per_lane();
    copier_ = Copier(library, spec, {nest.group_width}, false, &nest.b);
  }
}

std::int32_t Panels::sign_shift() const {
  if (!nest_.recipe().multiplies_bytes() || tiling_.b_type == nest_.b.type) return 0;
  return tiling_.b_type == DataType::u8 ? 128 : -128;
}

Index Panels::column_sums_offset() const {
  return has_column_sums(nest_)
             ? round_up(tiling_.inner_block(), tiling_.depth_unit) * tiling_.panel
             : 0;
}

// The sums of the columns are the product with a row of ones.
void Panels::make_summing_kernel(KernelLibrary& library) {
  const auto recipe_for = [&](DataType a) {
    return find_recipe(nest_.arithmetic.isa, Tier::dot_products, Lane::byte_quads, a,
                       tiling_.b_type);
  };
  const DataType other = tiling_.b_type == DataType::s8 ? DataType::u8 : DataType::s8;
  const DataType ones = recipe_for(other) != nullptr ? other : tiling_.b_type;
  const ProductSpec product{.recipe = recipe_for(ones),
                            .a_type = ones,
                            .b_type = tiling_.b_type,
                            .b_step = tiling_.panel * 4,
                            .b_padded = true};
  summing_kernel_ = library.kernel(TileSpec{.columns = static_cast<int>(tiling_.panel),
                                            .product = product,
                                            .step = {.b = box_bytes_, .sums = box_bytes_}});
}

void Panels::sum_columns(std::byte* target, Index panels, const Box& depth) const {
  static constexpr std::uint32_t kOnes = 0x01010101;
  static constexpr Row kOnlyRow{};
  const std::size_t inner = nest_.depth.size() - 1;
  const Segment whole{.steps = ceil_div(depth[inner].size(), 4)};
  Index origin = address_of(target);
  for (std::size_t i = 0; i < inner; ++i) origin -= depth[i].begin * strides_.depth[i];
  for_each_in(depth.data(), strides_.depth.data(), inner, origin, [&](Index segment) {
    TileCall call{
        .at = {address_of(&kOnes), segment, segment + column_sums_offset(), address_of(&kOnlyRow)},
        .count = panels,
        .segments = &whole,
        .segments_end = &whole + 1};
    summing_kernel_(&call);
  });
}

std::string Panels::layout() const {
  if (!prepacked_) return "";
  std::string text = fmt::format(
      "{} as {} pattern {} panel {}/{} at {} columns {}/{}/{}", name(nest_.b.type),
      name(tiling_.b_type), static_cast<int>(nest_.pattern), tiling_.panel, tiling_.column_block,
      nest_.origin.b, nest_.column.extent, nest_.column.stride.b, nest_.b_group);
  for (const Axis& axis : nest_.batch)
    text += fmt::format(" batch {}/{}", axis.extent, axis.stride.b);
  for (std::size_t i = 0; i < nest_.depth.size(); ++i) {
    text += fmt::format(" depth {}/{}/{}", nest_.depth[i].extent, nest_.depth[i].stride.b,
                        tiling_.depth.block[i]);
  }
  text += fmt::format(" {}/{} in {}", nest_.recipe().depth_per_lane(), tiling_.depth_unit,
                      segment_depth(nest_, tiling_));
  if (tiling_.variant != nullptr) text += fmt::format(" {}", tiling_.variant->name);
  if (tiling_.quantised) text += " " + to_string(*tiling_.quantised);
  return text + ";";
}

void Panels::pack(const Offsets& at, Index columns, const Box& depth, void* const* tensors,
                  std::byte* target) const {
  const std::size_t inner = nest_.depth.size() - 1;
  PerAxis<CopyLoop> loops;
  Offsets first = at;
  for (std::size_t i = 0; i <= inner; ++i) {
    loops[inner - i] = {depth[i].size(), nest_.depth[i].stride.b, strides_.depth[i],
                        sides_offset(nest_, kB, nest_.depth[i].stride)};
    first = first + nest_.depth[i].stride * depth[i].begin;
  }
  if (tiling_.quantised)
    return pack_quantised(nest_, *tiling_.quantised, first, columns, depth[inner].size(), tensors,
                          target);
  const bool along_depth = nest_.pattern == Pattern::along_depth;
  const Index panels = ceil_div(columns, tiling_.panel), together = nest_.recipe().depth_per_lane();
  if (round_up(loops[0].count, together) % tiling_.depth_unit != 0)
    std::memset(target, 0, panels * box_bytes_);
  std::byte* const first_panel = target;
  const Index at_once = !along_depth && nest_.b_has_one_column_stride() ? columns : tiling_.panel;
  for (Index column = 0; column < columns; column += at_once, target += box_bytes_) {
    const Offsets from = first + nest_.column_offsets(column);
    const Index width = std::min(at_once, columns - column), steps = loops[0].count;
    copier_.copy(source_of(nest_.b, tensors, {from.b, sides_offset(nest_, kB, from)}), target,
                 along_depth ? steps : width, along_depth ? width : steps,
                 std::span(loops).subspan(1, inner));
    for (Index panel = 0; tiling_.variant != nullptr && panel < ceil_div(width, tiling_.panel);
         ++panel) {
      tiling_.variant->append_to_b(target + panel * box_bytes_, column_stride_ / tiling_.segments(),
                                   tiling_.segments(), steps / together);
    }
  }
  if (has_column_sums(nest_)) sum_columns(first_panel, panels, depth);
}

Index Panels::prepare_tasks() const { return prepacked_ ? tiling_.batches * panels_ : 0; }

void Panels::prepare(Index task, const Arguments& arguments) const {
  const Index first = task % panels_ * tiling_.panel;
  const Offsets at = nest_.batch_offsets(task / panels_) + nest_.column_offsets(first);
  for (Index box = 0; box < tiling_.depth.blocks(); ++box) {
    pack(at, std::min(tiling_.panel, nest_.column.extent - first), tiling_.depth.box(box),
         arguments.tensors, arguments.packed + packed_offset(task / panels_, first, box));
  }
}

Index Panels::packed_offset(Index batch, Index first_column, Index box) const {
  const Index block = batch * tiling_.column_blocks + first_column / tiling_.column_block;
  return buffer_.offset + (block * tiling_.depth.blocks() + box) * block_bytes() +
         first_column % tiling_.column_block / tiling_.panel * box_bytes_;
}

OperandView Panels::view(Index batch, const OutputBlock& block, Index box, bool copied,
                         const Arguments& arguments, std::byte* workspace) const {
  OperandView view = strides_;
  if (!tiling_.packs_b) {
    view.address =
        address_of(data_of(nest_.b, arguments.tensors)) + block.at.b * size_of(nest_.b.type);
    return view;
  }
  const Box depth = tiling_.depth.box(box);
  if (!prepacked_ && !copied)
    pack(block.at, block.columns.size(), depth, arguments.tensors, buffer_.in(workspace));
  view.address =
      address_of(prepacked_ ? arguments.packed + packed_offset(batch, block.columns.begin, box)
                            : buffer_.in(workspace));
  for (std::size_t i = 0; i < nest_.depth.size(); ++i)
    view.address -= depth[i].begin * strides_.depth[i];
  return view;
}

}  // namespace assay::optimized
