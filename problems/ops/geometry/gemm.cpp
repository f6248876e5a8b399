// The geometry of gemm, grouped or not.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "problems/ops/geometry/geometry.h"

namespace assay {
namespace {

// How one matrix lies in memory.
struct Storage {
  std::string_view leading_key, stride_key;
  Index Gemm::*leading, Gemm::*stride;
};

constexpr ByRole<Storage> kStorage = {{"lda", "stride_a", &Gemm::lda, &Gemm::stride_a},
                                      {"ldb", "stride_b", &Gemm::ldb, &Gemm::stride_b},
                                      {"ldc", "stride_c", &Gemm::ldc, &Gemm::stride_c}};

// The default depends on the sizes.
FieldRow storage_row(Index Gemm::*member, std::string_view key, std::string_view meaning) {
  FieldRow row = ignorable(member_row(member, key, meaning));
  row.write = [member](const Problem& problem, bool brief) -> std::optional<Value> {
    Gemm gemm = part_of<Gemm>(problem);
    const Index value = with_strides(gemm).*member;
    gemm.*member = kDenseStride;
    if (brief && value == with_strides(gemm).*member) return std::nullopt;
    return Value::of_integer(value);
  };
  return row;
}

FieldRow row_groups_row() {
  return {
      {"row_groups", FieldKind::integers, "Divides A's rows, in order, among as many matrices B"},
      [](const GivenField& given, Problem& problem) {
        problem.row_groups = read_sizes(given.field.key, given.value, 0);
      },
      [](const Problem& problem, bool /*brief*/) {
        const Dims& rows = problem.row_groups;
        return rows.empty() ? std::nullopt : std::optional(Value::of_integers(rows));
      }};
}

void validate_row_groups(const Dims& groups, const Gemm& gemm) {
  Index rows = 0;
  for (const Index size : groups) {
    require_at_least("row_groups", size, 0);
    rows = checked_add(rows, size);
  }
  require(rows == gemm.m, "row_groups",
          "row_groups add up to {}, but m is {}; change one to match the other", rows, gemm.m);
  require(static_cast<double>(rows) <= highest(DataType::s32), "row_groups",
          "row_groups add up to {}, and their offsets are s32; use fewer rows", rows);
  require(gemm.batch == 1, "batch", "row_groups take the place of the batch; remove batch");
  for (const TensorRole role : kTensorRoles) {
    const Storage& storage = kStorage[role];
    require(gemm.*storage.stride != 0, storage.stride_key,
            "{} is 0, but row_groups share no matrix; remove it", storage.stride_key);
  }
}

}  // namespace

FieldTable gemm_rows() {
  FieldRow stride_c =
      storage_row(&Gemm::stride_c, "stride_c", "Elements between batches of C; 0 sums into one");
  stride_c.must_be_read = [](const Problem& problem) {  // A summed batch is another operation.
    return part_of<Gemm>(problem).batch != 1 && part_of<Gemm>(problem).stride_c == 0;
  };
  return {
      member_row(&Gemm::batch, "batch", "Products"),  // Where all strides are 0, nothing shows it.
      ignorable(member_row(&Gemm::m, "m", "Rows of A and C", 0, true)),
      ignorable(member_row(&Gemm::n, "n", "Columns of B and C", 0, true)),
      ignorable(member_row(&Gemm::k, "k", "Columns of A and rows of B", 0, true)),
      row_groups_row(),
      ignorable(member_row(&Gemm::trans_a, "trans_a", "A is stored transposed")),
      ignorable(member_row(&Gemm::trans_b, "trans_b", "B is stored transposed")),
      ignorable(member_row(&Gemm::order, "order", "Row-major or column-major storage")),
      storage_row(&Gemm::lda, "lda", "The leading dimension of A"),
      storage_row(&Gemm::ldb, "ldb", "The leading dimension of B"),
      storage_row(&Gemm::ldc, "ldc", "The leading dimension of C"),
      storage_row(&Gemm::stride_a, "stride_a", "Elements between batches of A; 0 shares one"),
      storage_row(&Gemm::stride_b, "stride_b", "Elements between batches of B; 0 shares one"),
      stride_c,
      member_row(&Gemm::alpha, "alpha", "Multiplies the product"),
      member_row(&Gemm::beta, "beta", "Multiplies C's prior contents; 0 never reads them")};
}

Gemm with_strides(Gemm gemm) {
  const ByRole<StoredMatrix> matrices = stored_matrices(gemm);
  for (const TensorRole role : kTensorRoles) {
    Index &leading = gemm.*kStorage[role].leading, &stride = gemm.*kStorage[role].stride;
    if (leading == kDenseStride) leading = matrices[role].dense_leading();
    if (stride == kDenseStride) stride = matrices[role].dense_stride(leading);
  }
  return gemm;
}

bool Gemm::operator==(const Gemm& other) const {
  const auto members = [](const Gemm& g) {
    return std::tuple(g.batch, g.m, g.n, g.k, g.trans_a, g.trans_b, g.order, g.lda, g.ldb, g.ldc,
                      g.stride_a, g.stride_b, g.stride_c, g.alpha, g.beta);
  };
  return members(with_strides(*this)) == members(with_strides(other));
}

void validate_geometry(const Problem& problem, const Gemm& given) {
  require(problem.op == Op::gemm, "op", "op does not match the geometry");
  require_at_least("batch", given.batch, 0);
  require_at_least("m", given.m, 0);
  require_at_least("n", given.n, 0);
  require_at_least("k", given.k, 0);
  const Gemm gemm = with_strides(given);
  if (!problem.row_groups.empty()) validate_row_groups(problem.row_groups, gemm);
  const ByRole<StoredMatrix> matrices = stored_matrices(gemm);
  for (const TensorRole role : kTensorRoles) {
    const Storage& storage = kStorage[role];
    const Index leading = gemm.*storage.leading, stride = gemm.*storage.stride;
    require(leading >= matrices[role].length, storage.leading_key,
            "{} is {}, less than the {} elements of a stored {}; raise it, or leave it out for a "
            "dense matrix",
            storage.leading_key, leading, matrices[role].length,
            gemm.order == Order::row ? "row" : "column");
    require_at_least(storage.stride_key, stride, 0);
    product({kHeadroom, std::max(stride, matrices[role].dense_stride(leading)),
             std::max<Index>({gemm.batch, std::ssize(problem.row_groups), 1})});
  }
  require(!may_overlap(main_views(problem).dst), "stride_c",
          "stride_c is {}, so batches of C overlap; use at least {}, or 0 to sum them into one",
          gemm.stride_c, matrices.dst.dense_stride(gemm.ldc));
  require(std::isfinite(gemm.alpha), "alpha", "alpha must be finite");
  require(std::isfinite(gemm.beta), "beta", "beta must be finite");
}

ByRole<View> views_of(const Problem& problem, const Gemm& given) {
  const Gemm gemm = with_strides(given);
  const ByRole<StoredMatrix> matrices = stored_matrices(gemm);
  ByRole<View> views;
  for (const TensorRole role : kTensorRoles) {
    const StoredMatrix& matrix = matrices[role];
    const Index leading = gemm.*kStorage[role].leading, stride = gemm.*kStorage[role].stride;
    const Index batch = stride == 0 ? 1 : gemm.batch;
    views[role] = matrix.lines_are_rows
                      ? View{{batch, matrix.lines, matrix.length}, {stride, leading, 1}}
                      : View{{batch, matrix.length, matrix.lines}, {stride, 1, leading}};
  }
  if (!problem.row_groups.empty()) views.wei.shape[0] = std::ssize(problem.row_groups);
  return views;
}

Dims row_offsets_of(const Problem& problem) {
  Dims offsets = {0};
  for (const Index rows : problem.row_groups) offsets.push_back(offsets.back() + rows);
  return offsets;
}

}  // namespace assay
