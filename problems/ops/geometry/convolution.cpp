// The geometry of conv, deconv and qlinearconv.
#include <algorithm>

#include "problems/ops/geometry/geometry.h"

namespace assay {
namespace {

using AxisMember = Index ConvAxis::*;

Convolution& conv_of(Problem& problem) { return part_of<Convolution>(problem); }
const Convolution& conv_of(const Problem& problem) { return part_of<Convolution>(problem); }

Index reach(const ConvAxis& axis) {
  return checked_add(checked_multiply(axis.kernel - 1, axis.dilation), 1);
}

Dims along(const Problem& problem, AxisMember member) {
  Dims values;
  for (const ConvAxis& axis : conv_of(problem).axes) values.push_back(axis.*member);
  return values;
}

void read_axes(const GivenField& given, Problem& problem, AxisMember member) {
  std::vector<ConvAxis>& axes = conv_of(problem).axes;
  Dims numbers = read_spatial_sizes(given);
  if (given.value.is_scalar() && numbers.size() == 1)
    numbers.resize(axes.size(), Index{numbers[0]});
  if (numbers.size() != axes.size()) {
    reject(given.field.key, given.value,
           fmt::format("one number, or {}: one for each axis", axes.size()));
  }
  for (std::size_t i = 0; i < axes.size(); ++i) axes[i].*member = numbers[i];
}

FieldRow axes_row(AxisMember member, std::string_view key, std::string_view meaning, Index minimum,
                  bool required = false) {
  return {{key, FieldKind::axes, meaning, minimum, required},
          [=](const GivenField& given, Problem& problem) { read_axes(given, problem, member); },
          [=](const Problem& problem, bool brief) -> std::optional<Value> {
            const Dims values = along(problem, member);
            const bool uniform = !values.empty() && values == Dims(values.size(), values[0]);
            if (!brief || !uniform) return Value::of_integers(values);
            if (!required && values[0] == ConvAxis{}.*member) return std::nullopt;
            return Value::of_integer(values[0]);
          }};
}

// The input gives the rank. Where it is one number, the longest of the other lists does.
FieldRow input_row() {
  return {{"input", FieldKind::axes, "One to three spatial sizes of src, outermost first", 1, true},
          [](const GivenField& given, Problem& problem) {
            std::size_t rank = read_spatial_sizes(given).size();
            if (rank == 0) reject(given.field.key, given.value, "one to three sizes");
            const bool is_one_number = given.value.is_scalar() && rank == 1;
            for (const Field& field : field_list(problem.op)) {
              const Value* value = given.all.find(field.key);
              if (!is_one_number || field.kind != FieldKind::axes || value == nullptr) continue;
              rank = std::max(rank, read_spatial_sizes({field, *value, given.all}).size());
            }
            conv_of(problem).axes.resize(rank);
            read_axes(given, problem, &ConvAxis::input);
          },
          [](const Problem& problem, bool /*brief*/) {
            return Value::of_integers(along(problem, &ConvAxis::input));
          }};
}

void forbid_beside(const GivenField& given, std::string_view key, std::string_view other) {
  require(given.all.find(key) == nullptr || given.all.find(other) == nullptr, key,
          "{} and {} both set the padding; keep one of them", key, other);
}

// The brief form has `pad` where both ends are alike. Every other form has the two ends.
FieldRow pad_row(AxisMember end, std::string_view key, std::string_view meaning) {
  const bool both = end == nullptr;
  const FieldRow plain = axes_row(both ? &ConvAxis::pad_begin : end, key, meaning, 0);
  return {plain.field,
          [=](const GivenField& given, Problem& problem) {
            if (!both) forbid_beside(given, key, "pad");
            plain.read(given, problem);
            if (both) read_axes(given, problem, &ConvAxis::pad_end);
          },
          [=](const Problem& problem, bool brief) {
            const bool as_one =
                brief && along(problem, &ConvAxis::pad_begin) == along(problem, &ConvAxis::pad_end);
            return as_one == both ? plain.write(problem, brief) : std::nullopt;
          },
          [=](const Problem& problem) { return plain.write(problem, true).has_value(); }};
}

enum class AutoPad { same_upper, same_lower, valid, notset };

// Pads so that dst's extent is ceil(input / stride), or input * stride for a deconvolution.
void pad_same(Op op, AutoPad mode, ConvAxis& axis) {
  Index total =
      op == Op::deconv
          ? checked_add(reach(axis), axis.output_padding) - axis.stride
          : reach(axis) - (axis.input - (ceil_div(axis.input, axis.stride) - 1) * axis.stride);
  if (total < 0 && op == Op::deconv) axis.output_padding -= total;
  total = std::max<Index>(total, 0);
  axis.pad_begin = mode == AutoPad::same_upper ? total / 2 : total - total / 2;
  axis.pad_end = total - axis.pad_begin;
}

FieldRow auto_pad_row() {
  using enum AutoPad;
  const words::Table<AutoPad> modes = {
      {"same_upper", same_upper}, {"same_lower", same_lower}, {"valid", valid}, {"notset", notset}};
  return {{.key = "auto_pad",
           .kind = FieldKind::word,
           .meaning = "Derives the padding as ONNX does",
           .words = words::list(modes)},
          [=](const GivenField& given, Problem& problem) {
            const AutoPad mode = words::read(given.field.key, given.value, modes);
            if (mode == notset) return;
            for (const char* key : {"pad", "pad_begin", "pad_end"}) {
              forbid_beside(given, key, given.field.key);
            }
            if (mode == valid) return;
            for (ConvAxis& axis : conv_of(problem).axes) pad_same(problem.op, mode, axis);
          },
          never_written};
}

// One layout, or src:dst.
FieldRow layouts_row() {
  const FieldRow one = layout_row(&Convolution::layout);
  return {one.field,
          [](const GivenField& given, Problem& problem) {
            const std::vector<std::string> parts = split(given.value.text, ':');
            if (parts.size() > 2) reject(given.field.key, given.value, "one layout, or src:dst");
            const auto part = [&](const std::string& text) {
              return read_layout(given.field,
                                 parts.size() == 1 ? given.value : Value::of_text(text));
            };
            Convolution& conv = conv_of(problem);
            conv.layout = part(parts.front());
            if (part(parts.back()) != conv.layout) conv.dst_layout = part(parts.back());
          },
          [=](const Problem& problem, bool brief) -> std::optional<Value> {
            const Convolution& conv = conv_of(problem);
            if (!conv.dst_layout) return one.write(problem, brief);
            return Value::of_text(fmt::format("{}:{}", name(conv.layout), name(*conv.dst_layout)));
          },
          one.must_be_read};
}

FieldRow strides_row() {
  return {{"strides", FieldKind::strides,
           "For src, wei and dst: the stride of each axis, in elements, in place of the layout's"},
          [](const GivenField& given, Problem& problem) {
            const std::string_view key = given.field.key;
            const Value& map = given.value;
            if (map.kind != Value::Kind::map) reject(key, map, "a map such as {src: [8, 8, 1, 2]}");
            for (std::size_t i = 0; i < map.keys.size(); ++i) {
              const auto role = words::read<TensorRole>(key, Value::of_text(map.keys[i]));
              conv_of(problem).strides[role] = read_sizes(key, map.items[i], 0);
            }
          },
          [](const Problem& problem, bool /*brief*/) {
            Value map;
            for (const TensorRole role : kTensorRoles) {
              const Dims& strides = conv_of(problem).strides[role];
              if (!strides.empty()) map.set(name(role), Value::of_integers(strides));
            }
            return map.keys.empty() ? std::nullopt : std::optional(map);
          }};
}

void validate_axis(Op op, const ConvAxis& axis, std::size_t index) {
  require_at_least("input", axis.input, 1);
  require_at_least("kernel", axis.kernel, 1);
  require_at_least("stride", axis.stride, 1);
  require_at_least("dilation", axis.dilation, 1);
  require_at_least("pad_begin", axis.pad_begin, 0);
  require_at_least("pad_end", axis.pad_end, 0);
  require_at_least("output_padding", axis.output_padding, 0);
  require(op == Op::deconv || axis.output_padding == 0, "output_padding",
          "output_padding is for deconv only; remove it");
  const Index output = output_extent(op, axis), pads = axis.pad_begin + axis.pad_end;
  if (op == Op::deconv) {
    require(output >= 0, "pad",
            "on axis {}, a padding of {} crops more than the output's {} positions; pad less",
            index, pads, output + pads);
  } else {
    require(output >= 0, "kernel",
            "on axis {}, the kernel spans {} positions but the padded input has only {}; shrink "
            "the kernel or dilation, or add padding",
            index, reach(axis), axis.input + pads);
  }
}

void validate_strides(const Problem& problem, const Convolution& conv) {
  for (const TensorRole role : kTensorRoles) {
    const Dims& strides = conv.strides[role];
    const std::size_t rank = 3 + conv.axes.size();
    require(strides.empty() || strides.size() == rank, "strides",
            "strides has {} numbers for {}; give {}: {}, then one for each spatial axis",
            strides.size(), name(role), rank,
            role != TensorRole::wei    ? "image, group, channel"
            : problem.op == Op::deconv ? "group, input channel, output channel"
                                       : "group, output channel, input channel");
    for (const Index stride : strides) require_at_least("strides", stride, 0);
  }
  for (const TensorRole role : kTensorRoles) {
    if (conv.strides[role].empty()) continue;
    const View view = views_of(problem, conv)[role];
    require(role != roles_in(problem.direction)[kResult] || !may_overlap(view), "strides",
            "with these strides {}, the output, overlaps itself; make each stride at least the "
            "span of the axes with smaller ones",
            name(role));
    Dims padded = {kHeadroom, *std::ranges::max_element(view.strides), 1};
    for (const Index size : view.shape) padded[2] = checked_add(padded[2], size);
    for (const ConvAxis& axis : conv.axes) {
      padded[2] = checked_add(padded[2], axis.pad_begin + axis.pad_end + reach(axis) + axis.stride);
    }
    product(padded);
  }
}

}  // namespace

FieldTable convolution_rows(Op op) {
  using Conv = Convolution;
  FieldTable rows = {
      ignorable(member_row(&Conv::batch, "batch", "Images, rows or products")),
      ignorable(member_row(&Conv::groups, "groups", "Independent groups of channels", 1)),
      ignorable(member_row(&Conv::ic, "ic", "Input channels, over all groups", 0, true)),
      ignorable(member_row(&Conv::oc, "oc", "Output channels, over all groups", 0, true)),
      ignorable(input_row()),
      ignorable(axes_row(&ConvAxis::kernel, "kernel", "Taps along each axis", 1, true)),
      axes_row(&ConvAxis::stride, "stride", "The step between windows", 1),
      axes_row(&ConvAxis::dilation, "dilation", "The step between taps; 1 is dense", 1),
      pad_row(nullptr, "pad", "Padding at both ends"),
      pad_row(&ConvAxis::pad_begin, "pad_begin", "Padding before the first element"),
      pad_row(&ConvAxis::pad_end, "pad_end", "Padding after the last element")};
  if (op == Op::deconv) {
    rows.push_back(axes_row(&ConvAxis::output_padding, "output_padding",
                            "Extra positions at the end of dst", 0));
  }
  rows.insert(rows.end(),
              {auto_pad_row(), layouts_row(), layout_row(&Conv::wei_layout), strides_row()});
  return rows;
}

void validate_geometry(const Problem& problem, const Convolution& conv) {
  require(problem.op != Op::ip && problem.op != Op::gemm, "op", "op does not match the geometry");
  validate_layer(conv);
  require_at_least("groups", conv.groups, 1);
  require(conv.ic % conv.groups == 0 && conv.oc % conv.groups == 0, "groups",
          "groups is {}; it must divide both ic ({}) and oc ({}), which are totals over all groups",
          conv.groups, conv.ic, conv.oc);
  require(!conv.axes.empty() && conv.axes.size() <= kMostSpatialAxes, "input",
          "input must be one to three sizes");

  // Kernels form offsets of positions in the padding too, so the padded tensor must be addressable.
  Dims padded = {kHeadroom, std::max<Index>({conv.batch, 1}),
                 std::max<Index>({conv.ic, conv.oc, conv.groups})};
  for (std::size_t i = 0; i < conv.axes.size(); ++i) {
    const ConvAxis& axis = conv.axes[i];
    validate_axis(problem.op, axis, i);
    Index extent = std::max(axis.input, output_extent(problem.op, axis));
    for (const Index more :
         {axis.pad_begin, axis.pad_end, reach(axis), axis.stride, axis.dilation}) {
      extent = checked_add(extent, more);
    }
    padded.push_back(extent);
  }
  product(padded);
  validate_strides(problem, conv);
}

ByRole<View> views_of(const Problem& problem, const Convolution& conv) {
  Dims input, kernel, output;
  for (const ConvAxis& axis : conv.axes) {
    input.push_back(axis.input);
    kernel.push_back(axis.kernel);
    output.push_back(output_extent(problem.op, axis));
  }
  const auto activations = [&](Index channels, const Dims& spatial, Layout layout) {
    const Dims leading = {conv.batch, conv.groups, channels};
    if (layout == Layout::channels_first) return channel_view(leading, spatial, {0, 1, 2}, {});
    if (layout == Layout::groups_first) return channel_view(leading, spatial, {1, 0}, {2});
    return channel_view(leading, spatial, {0}, {1, 2});
  };
  const Index ic = conv.ic / conv.groups, oc = conv.oc / conv.groups;
  const Dims leading =
      problem.op == Op::deconv ? Dims{conv.groups, ic, oc} : Dims{conv.groups, oc, ic};
  ByRole<View> views = {activations(ic, input, conv.layout),
                        conv.wei_layout == Layout::channels_first
                            ? channel_view(leading, kernel, {0, 1, 2}, {})
                            : channel_view(leading, kernel, {0, 1}, {2}),
                        activations(oc, output, conv.dst_layout.value_or(conv.layout))};
  for (const TensorRole role : kTensorRoles) {
    if (!conv.strides[role].empty()) views[role].strides = conv.strides[role];
  }
  return views;
}

Index output_extent(Op op, const ConvAxis& axis) {
  const Index pads = checked_add(axis.pad_begin, axis.pad_end);
  if (op != Op::deconv) {
    return floor_div(checked_add(axis.input, pads) - reach(axis), axis.stride) + 1;
  }
  const Index uncropped = checked_add(checked_multiply(axis.input - 1, axis.stride), reach(axis));
  return checked_add(uncropped, axis.output_padding) - pads;
}

}  // namespace assay
