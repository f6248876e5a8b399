// The defaults that depend on the operator or on other keys. Parsing fills them in, and the
// one-line form leaves them out.
#pragma once

#include <algorithm>

#include "problems/ops/problem.h"

namespace assay {

// A problem of this operator with no sizes yet.
inline Problem default_problem(Op op) {
  Problem problem{.op = op};
  if (op == Op::ip) problem.geometry = InnerProduct{};
  if (op == Op::gemm) problem.geometry = Gemm{};
  problem.constant_weights = op != Op::gemm;
  if (op == Op::qlinearconv) {
    constexpr Quantity kTensor{Quantity::Kind::tensor};
    problem.geometry = Convolution{.layout = Layout::channels_first};
    problem.types = {DataType::u8, DataType::s8, DataType::u8};
    problem.scales = {kTensor, kTensor, kTensor};
    problem.zero_points = {kTensor, {Quantity::Kind::number, 0}, kTensor};
  }
  return problem;
}

constexpr DataType default_bias(Op op) {
  return op == Op::qlinearconv ? DataType::s32 : DataType::f32;
}

// A matrix as it lies in memory: `lines` runs of `length` neighbouring elements.
struct StoredMatrix {
  bool lines_are_rows = true;
  Index lines = 0, length = 0;

  // Neither is ever 0, which as a batch stride would mean sharing.
  Index dense_leading() const { return std::max<Index>(length, 1); }
  Index dense_stride(Index leading) const {
    return std::max<Index>(checked_multiply(lines, leading), 1);
  }
};

inline ByRole<StoredMatrix> stored_matrices(const Gemm& gemm) {
  const auto stored = [&](Index rows, Index columns, bool transposed) {
    return (gemm.order == Order::row) != transposed ? StoredMatrix{true, rows, columns}
                                                    : StoredMatrix{false, columns, rows};
  };
  return {stored(gemm.m, gemm.k, gemm.trans_a), stored(gemm.k, gemm.n, gemm.trans_b),
          stored(gemm.m, gemm.n, false)};
}

}  // namespace assay
