// C = alpha * A * B + beta * C: plain, batched or grouped.
#include "reference/operators.h"

namespace assay::reference {

void gemm(const Problem& problem, const Tensors& tensors) {
  const auto& sizes = std::get<Gemm>(problem.geometry);
  const Array a = tensors.input("src"), b = tensors.input("wei");
  Array c = tensors.zeros("dst");

  // Which B a row meets: its group's, or else its batch's.
  const auto b_for = [&](Index batch, Index row) {
    return problem.row_groups.empty() ? batch : tensors.group_of(row);
  };

  // Where a batch stride is 0 the Array has one matrix, whatever the batch. So A or B is shared,
  // and the batches add up in one C.
  for (Index batch = 0; batch < sizes.batch; ++batch) {
    for (Index i = 0; i < sizes.m; ++i) {
      const Index matrix = b_for(batch, i);
      for (Index k = 0; k < sizes.k; ++k) {
        for (Index j = 0; j < sizes.n; ++j) {
          c[{batch, i, j}] += a[{batch, i, k}] * b[{matrix, k, j}];
        }
      }
    }
  }

  const auto scale = [&](const At& place) {
    const Index batch = place[0], i = place[1], j = place[2];
    return sizes.alpha * tensors.scale_of_sum({batch, i, 0}, {b_for(batch, i), 0, j});
  };
  tensors.store_result(c, scale, sizes.beta);
}

}  // namespace assay::reference
