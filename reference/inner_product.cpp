// The inner product, or fully connected layer, in every direction.
#include <algorithm>

#include "reference/operators.h"

namespace assay::reference {
namespace {

// Calls visit(s, w, d) with the places in src, wei and dst of every product.
template <class Visit>
void for_each_product(const Problem& problem, Visit visit) {
  const auto& ip = std::get<InnerProduct>(problem.geometry);
  Point sizes = {1, 1, 1};
  std::ranges::copy(ip.input, sizes.begin());
  for (const auto [z, y, x] : points(sizes)) {
    for (Index n = 0; n < ip.batch; ++n) {
      for (Index oc = 0; oc < ip.oc; ++oc) {
        for (Index ic = 0; ic < ip.ic; ++ic) {
          visit(At{n, ic, z, y, x}, At{oc, ic, z, y, x}, At{n, oc});
        }
      }
    }
  }
}

void forward(const Problem& problem, const Tensors& tensors) {
  const Array src = tensors.input("src"), wei = tensors.input("wei");
  Array dst = tensors.zeros("dst");
  for_each_product(problem,
                   [&](const At& s, const At& w, const At& d) { dst[d] += src[s] * wei[w]; });
  tensors.store_result(dst, [&](const At& d) { return tensors.scale_of_sum({d[0]}, {d[1]}); });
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

  Array diff_bias = tensors.zeros("diff_bias");
  diff_dst.for_each([&](const At& d) { diff_bias[{d[1]}] += diff_dst[d]; });
  tensors.store("diff_bias", diff_bias);
}

}  // namespace

void inner_product(const Problem& problem, const Tensors& tensors) {
  if (problem.direction == Direction::fwd) forward(problem, tensors);
  if (problem.direction == Direction::bwd_data) backward_data(problem, tensors);
  if (problem.direction == Direction::bwd_weights) backward_weights(problem, tensors);
}

}  // namespace assay::reference
