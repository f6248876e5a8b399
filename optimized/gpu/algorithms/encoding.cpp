#include "optimized/gpu/algorithms/encoding.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace assay::optimized::gpu {
namespace {

Position position_of(const Offsets& offsets) {
  return {offsets.a, offsets.b, offsets.out, offsets.full, offsets.channel};
}

int slot_of(const Operand& operand) { return kFirstTensorSlot + static_cast<int>(operand.tensor); }

Operation operation_of(const Product& product, const Step& step) {
  Operation operation{step.post_op.kind, step.post_op.a,           step.post_op.b,
                      step.factor,       step.divisor.has_value(), step.round_after};
  if (operation.kind == PostOpKind::sum)
    operation.b = static_cast<float>(step.post_op.sum_zero_point);
  std::vector<Operand> operands = step.operands;
  if (step.divisor) operands.push_back(*step.divisor);
  if (operands.size() > std::size(operation.arguments)) {
    throw std::logic_error("a step of the epilogue has more operands than an Operation holds");
  }
  for (const Operand& operand : operands) {
    operation.arguments[operation.argument_count++] = argument_of(product, operand);
  }
  return operation;
}

void require_narrow_coordinates(const Nest& nest, int index) {
  const Window& window = nest.windows[index];
  double reach = std::abs(static_cast<double>(window.start));
  for (const Axis& axis : nest.axes) {
    if (axis.window != index) continue;
    reach += std::abs(static_cast<double>(axis.step) * static_cast<double>(axis.extent - 1));
  }
  if (std::max(reach, static_cast<double>(window.size)) >= 0x1p31) {
    throw ScheduleError("one spatial axis, with its padding, spans 2^31 positions or more");
  }
}

}  // namespace

Format format_of(DataType type) {
  Format format{.bytes = static_cast<int>(size_of(type)), .is_float = is_float(type)};
  const std::uint32_t top_bit = 1U << (bits_of(type) - 1);
  if (!format.is_float) {
    format.sign = lowest(type) < 0 ? top_bit : 0;
    format.lowest = static_cast<float>(lowest(type));
    format.highest = static_cast<float>(round_to(DataType::f32, highest(type), RoundTo::down));
    return format;
  }
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const FloatFormat layout = float_format(type);
  format.mantissa_bits = layout.mantissa_bits;
  format.bias = layout.bias;
  format.sign = lowest(type) < 0 ? top_bit : 2 * top_bit;
  format.largest = encode(type, highest(type));
  format.overflow = encode(type, std::numeric_limits<double>::max());
  format.infinity = layout.specials == Specials::ieee ? encode(type, kInfinity) : 0;
  format.nan = layout.specials == Specials::none
                   ? ~0U
                   : encode(type, std::numeric_limits<double>::quiet_NaN());
  return format;
}

Divisor divisor_of(Index value) {
  const auto divisor = static_cast<std::uint64_t>(std::max<Index>(value, 1));
  const auto shift = static_cast<int>(std::bit_width(divisor - 1));
  const __uint128_t excess = (std::uint64_t{1} << shift) - divisor;
  return {static_cast<Index>(divisor), static_cast<std::uint64_t>((excess << 64) / divisor + 1),
          shift};
}

MultiIndex multi_index_of(std::vector<Axis> axes, Index multiple) {
  if (axes.empty()) axes.emplace_back();
  axes.erase(std::remove_if(axes.begin() + 1, axes.end(),
                            [](const Axis& axis) { return axis.extent == 1; }),
             axes.end());
  if (axes.size() > kMaxTensorAxes) throw std::logic_error("an index has too many axes");
  MultiIndex indices{.count = 1, .inner_extent = axes[0].extent};
  if (axes.size() > 1) axes[0].extent = round_up(axes[0].extent, multiple);
  for (const Axis& axis : axes) {
    IndexAxis& next = indices.axes[indices.axis_count++];
    next = {divisor_of(axis.extent), position_of(axis.stride)};
    if (axis.windowed()) next.stride.at[axis.window] = static_cast<std::uint32_t>(axis.step);
    indices.count *= axis.extent;
  }
  return indices;
}

Part begin_part(const Nest& nest) {
  Part part{.depth = multi_index_of(axes_of(nest, Role::depth), nest.depth_multiple),
            .origin = position_of(nest.origin)};
  for (int i = 0; i < static_cast<int>(nest.windows.size()); ++i) {
    require_narrow_coordinates(nest, i);
    part.origin.at[i] = static_cast<std::uint32_t>(nest.windows[i].start);
    part.last[i] = static_cast<std::uint32_t>(nest.windows[i].size - 1);
  }
  return part;
}

void add_part(std::vector<Part>& parts, Launch& launch, Part part, Index blocks, Index splits,
              Index step) {
  part.first_block = launch.blocks;
  part.blocks_in_split = divisor_of(blocks);
  part.depth_in_split = round_up(ceil_div(part.depth.count, splits), step);
  launch.blocks += blocks * splits;
  parts.push_back(part);
}

Source source_of(const Input& input, DataType held) {
  Source source{.place = input.place, .stored = format_of(input.type), .held = format_of(held)};
  if (input.zero_point) {
    source.zero_point_slot = slot_of(*input.zero_point);
    source.zero_point_by_channel = input.zero_point->addressing == Addressing::channel;
  }
  if (input.type == DataType::u8) source.flip = 0x80808080;
  source.casts = input.cast && *input.cast != held;
  if (source.casts) source.cast = format_of(*input.cast);
  source.converts = source.casts || (is_float(held) && input.type != held);
  return source;
}

Argument argument_of(const Product& product, const Operand& operand) {
  const auto copy = product.expanded.find(operand.tensor);
  return {copy != product.expanded.end() ? copy->second : BufferOffset{slot_of(operand)},
          operand.addressing, format_of(operand.type)};
}

Lookup lookup_of(const std::optional<Operand>& operand) {
  if (!operand) return {};
  Lookup lookup{slot_of(*operand), format_of(operand->type), bits_of(operand->type) == 4};
  for (const BlockedAxis& axis : operand->axes)
    lookup.axes[lookup.axis_count++] = {axis.shift, axis.mask, axis.stride, divisor_of(axis.block)};
  return lookup;
}

OutputSpec output_spec_of(Program& program, const Product& product) {
  const Epilogue& epilogue = product.epilogue;
  std::vector<Operation> operations;
  for (const Step& step : epilogue.steps) operations.push_back(operation_of(product, step));
  return {.out = product.out,
          .format = format_of(epilogue.out.type),
          .integer_sum = epilogue.integer_sum,
          .keeps_integer = epilogue.keeps_integer(),
          .stochastic = epilogue.rounding == Rounding::stochastic,
          .atomic = product.atomic,
          .integer_bias =
              epilogue.integer_bias ? argument_of(product, *epilogue.integer_bias) : Argument{},
          .operation_count = static_cast<int>(operations.size()),
          .operations = add_table(program, std::as_bytes(std::span(operations))),
          .split_stride = product.split_stride};
}

void add_launch(Program& program, std::vector<Launch>& list, Launch launch,
                const std::vector<Part>& parts) {
  if (launch.blocks == 0) return;
  launch.job.part_count = static_cast<int>(parts.size());
  launch.job.parts = add_table(program, std::as_bytes(std::span(parts)));
  list.push_back(launch);
}

}  // namespace assay::optimized::gpu
