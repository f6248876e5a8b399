// A convolution is drawn from one of the families that libraries have a special path for, and is
// often then moved just outside it: a path's entry test is where its faults gather.
#include <algorithm>
#include <numeric>

#include "harness/generating/drawing.h"

namespace assay::drawing {
namespace {

// Sizes that do not depend on one another, so that each can change alone.
struct Window {
  Index steps = 1;  // Positions of the window: a conv's output, or a deconv's input.
  Index kernel = 1, stride = 1, dilation = 1, pad_begin = 0, pad_end = 0;
  Index spare = 0;  // Input past the last window, or a deconv's output padding.
};

struct Shape {
  Index batch = 1, groups = 1, group_ic = 1, group_oc = 1;
  std::vector<Window> windows;
};

enum class Family {
  free,
  pointwise,
  three_by_three,
  depthwise,
  narrow_groups,
  first_layer,
  many_positions,  // Few channels and a long sum in the weight gradient, which threads split.
  deep             // Many channels and few positions.
};

Index reach(const Window& window) { return (window.kernel - 1) * window.dilation + 1; }

Index draw_pad(const Window& window) {
  if (percent(35)) return 0;
  return percent(80) ? between(0, reach(window) - 1) : between(reach(window), reach(window) + 2);
}

Window free_window() {
  Window window;
  window.kernel = weighted<Index>({{22, 1}, {18, 2}, {32, 3}, {10, 4}, {10, 5}, {5, 7}, {3, 11}});
  window.stride = weighted<Index>({{50, 1}, {27, 2}, {12, 3}, {6, 4}, {5, window.kernel + 1}});
  window.dilation = weighted<Index>({{72, 1}, {16, 2}, {8, 3}, {4, 6}});
  window.pad_begin = draw_pad(window);
  window.pad_end = percent(45) ? window.pad_begin : draw_pad(window);
  return window;
}

// A window as networks have it: dense, and with no padding or enough to keep the size.
Window usual_window(Index kernel, Index stride) {
  const Index pad = percent(75) ? (kernel - 1) / 2 : 0;
  return {.kernel = kernel, .stride = stride, .pad_begin = pad, .pad_end = pad};
}

Window window_of(Family family) {
  if (family == Family::three_by_three) return usual_window(3, 1);
  const Index stride =
      percent(family == Family::many_positions ? 40 : 60) ? 1 : one_of<Index>({2, 2, 2, 3});
  switch (family) {
    case Family::pointwise:
      return usual_window(1, stride);
    case Family::first_layer:
      return usual_window(one_of<Index>({3, 4, 5, 7}), stride);
    case Family::many_positions:
    case Family::deep:
      return usual_window(one_of<Index>({1, 1, 2, 3}), stride);
    default:
      return usual_window(one_of<Index>({1, 3, 3, 3, 5, 7}), stride);
  }
}

void draw_channels(Family family, Shape& shape) {
  const auto channels = [&](Index most_in, Index most_out) {
    shape.group_ic = edge_size(most_in);
    shape.group_oc = edge_size(most_out);
  };
  if (family == Family::depthwise) {
    shape.groups = 1 + edge_size(95);
    shape.group_oc = weighted<Index>({{70, 1}, {15, 2}, {10, 3}, {5, 8}});
  } else if (family == Family::narrow_groups) {
    shape.groups = 1 + edge_size(33);
    channels(8, 8);
    if (percent(50)) shape.group_ic = shape.group_oc = one_of<Index>({2, 4, 4, 8, 16});
  } else if (family == Family::three_by_three && percent(80)) {
    channels(58, 65);
    shape.group_ic += 7;  // Transforms pay only with a vector of channels.
  } else if (family == Family::first_layer) {
    channels(4, 65);
  } else if (family == Family::many_positions) {
    channels(9, 17);
  } else if (family == Family::deep) {
    channels(769, 257);
  } else {
    shape.groups = percent(family == Family::free ? 70 : 88) ? 1 : between(2, 5);
    channels(family == Family::free ? 33 : 130, family == Family::free ? 49 : 130);
  }
}

void miss_narrowly(Shape& shape) {
  Window& window = shape.windows[between(0, std::ssize(shape.windows) - 1)];
  ++*one_of({&window.kernel, &window.kernel, &window.stride, &window.dilation, &window.pad_begin,
             &window.pad_end, &shape.group_ic, &shape.group_oc, &shape.groups});
}

Shape draw_shape(Family family, std::size_t rank) {
  Shape shape;
  draw_channels(family, shape);
  const bool is_wide = family == Family::many_positions;
  shape.batch = is_wide ? edge_size(65) : percent(55) ? 1 : edge_size(9);
  const Index most_steps = family == Family::deep ? 5
                           : rank == 1            ? (is_wide ? 1025 : 130)
                           : rank == 2            ? (is_wide ? 65 : 33)
                                                  : 13;
  const Window shared = window_of(family);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    Window window = family == Family::free ? free_window() : shared;
    const bool is_square = axis > 0 && percent(35);
    window.steps = is_square ? shape.windows[0].steps : edge_size(most_steps);
    if (family == Family::three_by_three && percent(90)) ++window.steps;
    window.spare = percent(50) ? window.stride - 1 : between(0, window.stride - 1);
    shape.windows.push_back(window);
  }
  if (rank == 0) return shape;

  // Networks factor a window into a 1xk and a kx1, each of which is half pointwise.
  if (family == Family::pointwise && percent(25)) {
    Window& window = shape.windows[between(0, std::ssize(shape.windows) - 1)];
    window.kernel = one_of<Index>({3, 5, 7});
    window.pad_begin = window.pad_end = window.kernel / 2;
  } else if (family != Family::free && percent(30)) {
    miss_narrowly(shape);
  }
  return shape;
}

Convolution convolution_of(const Shape& shape, Op op, const Pins& pins) {
  Convolution conv{.batch = pins.size("batch", shape.batch)};
  const Index divisor = std::gcd(pins.size("ic", 0), pins.size("oc", 0));
  conv.groups = pins.size("groups", std::gcd(shape.groups, divisor));
  conv.ic = pins.size("ic", checked_multiply(conv.groups, shape.group_ic));
  conv.oc = pins.size("oc", checked_multiply(conv.groups, shape.group_oc));
  for (const Window& window : shape.windows) {
    const std::size_t at = conv.axes.size();
    ConvAxis axis{.kernel = pins.size("kernel", window.kernel, at),
                  .stride = pins.size("stride", window.stride, at),
                  .dilation = pins.size("dilation", window.dilation, at),
                  .pad_begin = pins.size("pad_begin", pins.size("pad", window.pad_begin, at), at),
                  .pad_end = pins.size("pad_end", pins.size("pad", window.pad_end, at), at)};
    if (op == Op::deconv) {
      axis.input = std::max<Index>(window.steps, 1);
      axis.output_padding = window.spare;

      // Where the padding would crop more than there is, one position is left, or none if asked.
      const Index lacking = (window.steps == 0 ? 0 : 1) - output_extent(op, axis);
      axis.input += std::max<Index>(ceil_div(lacking, axis.stride), 0);
    } else {
      const Index covered = checked_add(checked_multiply(window.steps - 1, axis.stride),
                                        checked_multiply(axis.kernel - 1, axis.dilation));
      const Index spare = std::min(window.spare, axis.stride - 1);
      axis.input = std::max<Index>(covered + 1 + spare - axis.pad_begin - axis.pad_end, 1);
    }
    axis.input = pins.size("input", axis.input, at);
    conv.axes.push_back(axis);
  }
  return conv;
}

Sizes sizes_of(Shape& shape, Family family) {
  Sizes sizes{.free = {&shape.batch, &shape.groups, &shape.group_ic, &shape.group_oc},
              .growing = {{&shape.batch, 1}}};
  if (family == Family::depthwise || family == Family::narrow_groups) {
    sizes.growing.emplace_back(&shape.groups, 24);
  } else {
    if (family != Family::first_layer) sizes.growing.emplace_back(&shape.group_ic, 24);
    sizes.growing.emplace_back(&shape.group_oc, 24);
  }
  for (Window& window : shape.windows) {
    sizes.free.push_back(&window.steps);
    sizes.growing.emplace_back(&window.steps, shape.windows.size() == 3 ? 2 : 6);
    sizes.only_stretched.insert(sizes.only_stretched.end(),
                                {&window.kernel, &window.kernel, &window.stride, &window.dilation,
                                 &window.pad_begin, &window.pad_end});
  }
  return sizes;
}

double effort_of(const Convolution& conv, Op op) {
  double inputs = conv.batch, outputs = conv.batch;
  double weights = static_cast<double>(conv.ic) * conv.oc / conv.groups;
  for (const ConvAxis& axis : conv.axes) {
    inputs *= axis.input;
    outputs *= output_extent(op, axis);
    weights *= axis.kernel;
  }
  return weights * (op == Op::deconv ? inputs : outputs) +
         kElementEffort * (inputs * conv.ic + outputs * conv.oc + weights);
}

}  // namespace

Convolution draw_convolution(Op op, const Pins& pins, Scale scale) {
  const Family family = weighted<Family>({{32, Family::free},
                                          {13, Family::pointwise},
                                          {16, Family::three_by_three},
                                          {10, Family::depthwise},
                                          {8, Family::narrow_groups},
                                          {6, Family::first_layer},
                                          {9, Family::many_positions},
                                          {6, Family::deep}});
  const std::size_t usual_rank = family == Family::free
                                     ? weighted<std::size_t>({{30, 1}, {45, 2}, {25, 3}})
                                     : weighted<std::size_t>({{10, 1}, {80, 2}, {10, 3}});
  Shape shape = draw_shape(family, pins.rank(usual_rank));
  const Sizes sizes = sizes_of(shape, family);
  double& effort = scale.effort;

  // These families are nothing without their size.
  if (family == Family::many_positions) effort = std::max(effort, one_of({1.5e6, 1.5e6, 1e7}));
  if (family == Family::three_by_three) effort = std::max(effort, one_of({2.5e5, 2.5e5, 1.5e6}));
  if (family == Family::deep) effort = std::max(effort, 1.5e6);
  fit(scale, sizes, [&] { return effort_of(convolution_of(shape, op, pins), op); });
  if (scale.tier == Tier::small && percent(3)) {
    Index* emptied = sizes.free[between(0, std::ssize(sizes.free) - 1)];
    if (emptied != &shape.groups) *emptied = 0;
  }

  Convolution conv = convolution_of(shape, op, pins);
  conv.layout = weighted<Layout>(
      {{58, Layout::channels_last}, {32, Layout::channels_first}, {10, Layout::groups_first}});
  conv.wei_layout = percent(70) ? Layout::channels_first : Layout::channels_last;
  return conv;
}

}  // namespace assay::drawing
