#include "reference/bounds/products.h"

#include "problems/ops/signature.h"

namespace assay::reference {
namespace {

constexpr int kNone = kNoAxis;

struct Ties {
  std::vector<std::pair<Index, ByRole<int>>> shared;  // Extent, and the axis in src, wei and dst.
  std::vector<ConvAxis> windows;                      // On the axes from 3 on.
  ByRole<Window::Side> sides{Window::input, Window::tap, Window::output};
};

Ties ties_of(Op op, const Convolution& conv) {
  const bool transposed = op == Op::deconv;
  Ties ties{.shared = {{conv.batch, {0, kNone, 0}},
                       {conv.groups, {1, 0, 1}},
                       {conv.ic / conv.groups, {2, transposed ? 1 : 2, kNone}},
                       {conv.oc / conv.groups, {kNone, transposed ? 2 : 1, 2}}},
            .windows = conv.axes};
  if (transposed) ties.sides = {Window::output, Window::tap, Window::input};
  return ties;
}

Ties ties_of(Op /*op*/, const InnerProduct& ip) {
  Ties ties{.shared = {{ip.batch, {0, kNone, 0}}, {ip.ic, {1, 1, kNone}}, {ip.oc, {kNone, 0, 1}}}};
  int axis = 2;
  for (const Index extent : ip.input) {
    ties.shared.push_back({extent, {axis, axis, kNone}});
    ++axis;
  }
  return ties;
}

Ties ties_of(Op /*op*/, const Gemm& gemm) {
  return {.shared = {{gemm.batch, {0, 0, gemm.stride_c == 0 ? kNone : 0}},
                     {gemm.m, {1, kNone, 1}},
                     {gemm.k, {2, 1, kNone}},
                     {gemm.n, {kNone, 2, 2}}}};
}

template <class T>
std::array<T, 3> in_signature_order(Direction direction, const ByRole<T>& roles) {
  if (direction == Direction::fwd) return {roles.src, roles.wei, roles.dst};
  if (direction == Direction::bwd_data) return {roles.dst, roles.wei, roles.src};
  return {roles.src, roles.dst, roles.wei};
}

}  // namespace

Index Products::stride(std::size_t tensor, const SharedIndex& index) const {
  if (index.axes[tensor] == kNoAxis) return 0;
  const auto axis = static_cast<std::size_t>(index.axes[tensor]);
  return views[tensor].shape[axis] == 1 ? 0 : views[tensor].strides[axis];
}

Products products_of(const Problem& problem) {
  const Ties ties = std::visit([&](const auto& geometry) { return ties_of(problem.op, geometry); },
                               problem.geometry);
  Products products{.views = in_signature_order(problem.direction, main_views(problem))};
  for (const auto& [extent, axes] : ties.shared) {
    products.shared.push_back({extent, in_signature_order(problem.direction, axes)});
  }
  for (std::size_t i = 0; i < ties.windows.size(); ++i) {
    products.windows.push_back(
        {ties.windows[i], 3 + i, in_signature_order(problem.direction, ties.sides)});
  }
  return products;
}

Products bias_gradient_products(const Problem& problem, const View& gradient) {
  const int last_channel_axis = problem.op == Op::ip ? 1 : 2;
  Products products;
  Dims shape;
  for (int axis = 0; axis < static_cast<int>(gradient.shape.size()); ++axis) {
    const bool kept = 1 <= axis && axis <= last_channel_axis;
    const Index extent = gradient.shape[static_cast<std::size_t>(axis)];
    products.shared.push_back({extent, {axis, kNone, kept ? axis - 1 : kNone}});
    if (kept) shape.push_back(extent);
  }
  products.views = {gradient, View{}, dense_view(shape)};
  return products;
}

}  // namespace assay::reference
