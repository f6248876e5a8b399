// Convolution and deconvolution, in every direction.
#include <array>

#include "reference/operators.h"

namespace assay::reference {
namespace {

// Calls visit(s, w, d) with the places in src, wei and dst of every product. Along each axis, a
// window's tap reaches the position
//   window * stride - pad_begin + tap * dilation.
// A convolution has a window for each position of dst, and reaches into src. A deconvolution has
// one for each position of src, and reaches into dst. What is out of reach is padding, and adds
// nothing.
template <class Visit>
void for_each_product(const Problem& problem, Visit visit) {
  const auto& conv = std::get<Convolution>(problem.geometry);
  const bool deconv = problem.op == Op::deconv;
  std::array<ConvAxis, 3> axes;  // Those that the problem lacks have one position and one tap.
  Point windows, taps, reachable;
  for (std::size_t i = 0; i < 3; ++i) {
    if (i < conv.axes.size()) axes[i] = conv.axes[i];
    const Index output = output_extent(problem.op, axes[i]);
    windows[i] = deconv ? axes[i].input : output;
    reachable[i] = deconv ? output : axes[i].input;
    taps[i] = axes[i].kernel;
  }

  for (const Point window : points(windows)) {
    for (const Point tap : points(taps)) {
      Point reached;
      for (std::size_t i = 0; i < 3; ++i) {
        reached[i] = window[i] * axes[i].stride - axes[i].pad_begin + tap[i] * axes[i].dilation;
      }
      if (!inside(reached, reachable)) continue;
      for (Index n = 0; n < conv.batch; ++n) {
        for (Index g = 0; g < conv.groups; ++g) {
          for (Index oc = 0; oc < conv.oc / conv.groups; ++oc) {
            for (Index ic = 0; ic < conv.ic / conv.groups; ++ic) {
              if (deconv) {
                visit(at(n, g, ic, window), at(g, ic, oc, tap), at(n, g, oc, reached));
              } else {
                visit(at(n, g, ic, reached), at(g, oc, ic, tap), at(n, g, oc, window));
              }
            }
          }
        }
      }
    }
  }
}

void forward(const Problem& problem, const Tensors& tensors) {
  tensors.store_result(convolution_sums(problem, tensors), [&](const At& d) {
    const Index n = d[0], g = d[1], oc = d[2];
    return tensors.scale_of_sum({n, g}, problem.op == Op::deconv ? At{g, 0, oc} : At{g, oc});
  });
}

void backward_data(const Problem& problem, const Tensors& tensors) {
  const Array diff_dst = tensors.input("diff_dst"), wei = tensors.input("wei");
  Array diff_src = tensors.zeros("diff_src");
  for_each_product(
      problem, [&](const At& s, const At& w, const At& d) { diff_src[s] += diff_dst[d] * wei[w]; });
  tensors.store_result(diff_src);
}

void backward_weights(const Problem& problem, const Tensors& tensors) {
  const Array src = tensors.input("src"), diff_dst = tensors.input("diff_dst");
  Array diff_wei = tensors.zeros("diff_wei");
  for_each_product(
      problem, [&](const At& s, const At& w, const At& d) { diff_wei[w] += src[s] * diff_dst[d]; });
  tensors.store_result(diff_wei);
  if (!problem.bias) return;

  const Index channels_of_group = diff_dst.shape()[2];
  Array diff_bias = tensors.zeros("diff_bias");
  diff_dst.for_each(
      [&](const At& d) { diff_bias[{d[1] * channels_of_group + d[2]}] += diff_dst[d]; });
  tensors.store("diff_bias", diff_bias);
}

}  // namespace

Array convolution_sums(const Problem& problem, const Tensors& tensors) {
  const Array src = tensors.input("src"), wei = tensors.input("wei");
  Array dst = tensors.zeros("dst");
  for_each_product(problem,
                   [&](const At& s, const At& w, const At& d) { dst[d] += src[s] * wei[w]; });
  return dst;
}

void convolution(const Problem& problem, const Tensors& tensors) {
  if (problem.direction == Direction::fwd) forward(problem, tensors);
  if (problem.direction == Direction::bwd_data) backward_data(problem, tensors);
  if (problem.direction == Direction::bwd_weights) backward_weights(problem, tensors);
}

}  // namespace assay::reference
