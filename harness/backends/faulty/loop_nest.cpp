#include "harness/backends/faulty/loop_nest.h"

#include <utility>

#include "problems/ops/signature.h"

namespace assay::faulty {
namespace {

// The forward pass, with weights as (output channel, group, input channel).
struct Layer {
  Index batch = 0, groups = 1, ic = 0, oc = 0;
  ByRole<Operand> operands;
  std::array<ConvAxis, kAxes> axes;
};

// Spatial axes start at `first` in the view, and are aligned to the innermost of the three.
Operand operand_of(const View& view, Index outer, Index group, Index inner, std::size_t first) {
  Operand operand{outer, group, inner};
  for (std::size_t from = view.shape.size(), to = kAxes; from-- > first;) {
    operand.extents[--to] = view.shape[from];
    operand.strides[to] = view.strides[from];
  }
  return operand;
}

Layer layer_of(Op op, const Convolution& conv, const ByRole<View>& views) {
  const Dims &src = views.src.strides, &wei = views.wei.strides, &dst = views.dst.strides;
  const std::size_t out = op == Op::deconv ? 2 : 1;
  Layer layer{conv.batch, conv.groups, conv.ic / conv.groups, conv.oc / conv.groups};
  layer.operands = {operand_of(views.src, src[0], src[1], src[2], 3),
                    operand_of(views.wei, wei[out], wei[0], wei[3 - out], 3),
                    operand_of(views.dst, dst[0], dst[1], dst[2], 3)};
  std::copy_backward(conv.axes.begin(), conv.axes.end(), layer.axes.end());
  return layer;
}

// A convolution whose kernel covers its input.
Layer layer_of(Op, const InnerProduct& ip, const ByRole<View>& views) {
  const auto plain = [](const View& view) {
    return operand_of(view, view.strides[0], 0, view.strides[1], 2);
  };
  Layer layer{ip.batch, 1, ip.ic, ip.oc, {plain(views.src), plain(views.wei), plain(views.dst)}};
  for (std::size_t axis = 0; axis < kAxes; ++axis) {
    layer.axes[axis].input = layer.axes[axis].kernel = layer.operands.src.extents[axis];
  }
  return layer;
}

// Batches are groups; or, where they are summed into one C, the taps of a kernel.
Layer layer_of(Op, const Gemm& gemm, const ByRole<View>& views) {
  const Dims &a = views.src.strides, &b = views.wei.strides, &c = views.dst.strides;
  Layer layer{gemm.m,
              gemm.batch,
              gemm.k,
              gemm.n,
              {{a[1], gemm.stride_a, a[2]}, {b[2], gemm.stride_b, b[1]}, {c[1], c[0], c[2]}}};
  if (gemm.stride_c != 0) return layer;
  layer.groups = views.dst.shape[0];
  layer.axes[2].input = layer.axes[2].kernel = gemm.batch;
  for (Operand* factor : {&layer.operands.src, &layer.operands.wei}) {
    factor->extents[2] = gemm.batch;
    factor->strides[2] = factor->group;
  }
  return layer;
}

Layer layer_of(const Problem& problem, const ByRole<View>& views) {
  return std::visit([&](const auto& geometry) { return layer_of(problem.op, geometry, views); },
                    problem.geometry);
}

void misread_axes(std::array<ConvAxis, kAxes>& axes, std::size_t rank, Fault fault) {
  auto& [depth, height, width] = axes;
  if (fault == Fault::wrong_axis && rank == 3) depth.dilation = height.dilation;
  if (fault == Fault::greedy_fast_path && rank == 2 && height == ConvAxis{.input = height.input}) {
    width = {.input = width.input};
  }
  for (ConvAxis& axis : axes) {
    if (fault == Fault::wrong_padding_side && (axis.pad_begin + axis.pad_end) % 2 == 1) {
      std::swap(axis.pad_begin, axis.pad_end);
    }
  }
}

// A window slides over the wide side: src in a convolution, dst in a deconvolution.
std::vector<ByRole<Index>> products_along(const Problem& problem, ConvAxis axis, Index src_extent,
                                          Index dst_extent, Fault fault) {
  const bool is_transposed = problem.op == Op::deconv;
  const bool is_forward_conv = !is_transposed && problem.direction == Direction::fwd;
  const Index wide = is_transposed ? dst_extent : src_extent;
  const Index narrow = is_transposed ? src_extent : dst_extent;
  Index windows = narrow;
  if (fault == Fault::size_one_axis && !is_transposed && narrow == 1) {
    axis.stride = 1;
    windows = output_extent(Op::conv, axis);
  }
  std::vector<ByRole<Index>> products;
  for (Index window = 0; window < windows; ++window) {
    const Index start = window * axis.stride - axis.pad_begin, step = window % narrow;
    for (Index tap = 0; tap < axis.kernel; ++tap) {
      Index at = start + tap * axis.dilation;
      if (fault == Fault::border && start < 0 && at >= wide && wide > 0) at %= wide;
      if (at < 0 || at >= wide) {
        if (fault != Fault::zero_point_padding || !is_forward_conv) continue;
        if (!problem.zero_points.src.present()) continue;
        at = kInPadding;
      }
      products.push_back(is_transposed ? ByRole<Index>{step, tap, at}
                                       : ByRole<Index>{at, tap, step});
    }
  }
  return products;
}

Operand swapped(Operand operand) {
  std::swap(operand.outer, operand.inner);
  return operand;
}

LoopNest nest_of(const Layer& layer, Direction direction) {
  const auto& [src, wei, dst] = layer.operands;
  if (direction == Direction::fwd)
    return {layer.batch, layer.groups, layer.oc, layer.ic, src, wei, dst};
  if (direction == Direction::bwd_data) {
    return {layer.batch, layer.groups, layer.ic, layer.oc, dst, swapped(wei), src};
  }
  return {layer.ic, layer.groups, layer.oc, layer.batch, swapped(src), swapped(dst), swapped(wei)};
}

}  // namespace

LoopNest make_loop_nest(const Problem& problem, Fault fault) {
  Layer layer = layer_of(problem, main_views(problem));
  if (const auto* conv = std::get_if<Convolution>(&problem.geometry)) {
    misread_axes(layer.axes, conv->axes.size(), fault);
  }
  LoopNest nest = nest_of(layer, problem.direction);
  nest.dense_result = nest.result;
  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry)) {
    const bool by_rows = gemm->order == Order::row;
    nest.dense_result = {by_rows ? gemm->n : 1, gemm->m * gemm->n, by_rows ? 1 : gemm->m};
    if (fault == Fault::assumed_dense && by_rows) nest.result.outer = gemm->n;
  }

  for (std::size_t axis = 0; axis < kAxes; ++axis) {
    auto& table = nest.along[axis];
    table.resize(nest.result.extents[axis]);
    for (const auto& [src, wei, dst] :
         products_along(problem, layer.axes[axis], layer.operands.src.extents[axis],
                        layer.operands.dst.extents[axis], fault)) {
      if (problem.direction == Direction::fwd) table[dst].push_back({src, wei});
      if (problem.direction == Direction::bwd_data) table[src].push_back({dst, wei});
      if (problem.direction == Direction::bwd_weights) table[wei].push_back({src, dst});
    }
  }
  return nest;
}

std::vector<FactorPair> pairs_at(const LoopNest& nest, Index position) {
  const Position& extents = nest.result.extents;
  const Position at = {position / (extents[1] * extents[2]), position / extents[2] % extents[1],
                       position % extents[2]};
  std::vector<FactorPair> all = {{}};
  for (std::size_t axis = 0; axis < kAxes; ++axis) {
    std::vector<FactorPair> longer;
    for (const FactorPair& outer : all) {
      for (const FactorPair& inner : nest.along[axis][at[axis]]) {
        const bool in_padding = outer.a == kInPadding || inner.a == kInPadding;
        longer.push_back({in_padding ? kInPadding : outer.a * nest.a.extents[axis] + inner.a,
                          outer.b * nest.b.extents[axis] + inner.b});
      }
    }
    all = std::move(longer);
  }
  return all;
}

}  // namespace assay::faulty
