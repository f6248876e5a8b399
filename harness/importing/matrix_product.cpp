#include "harness/importing/matrix_product.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "harness/importing/import_limits.h"
#include "harness/importing/side_tensors.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

// The stride from each batch to the next, where it is the same for all.
std::optional<Index> batch_stride(const View& view, const Dims& batch) {
  std::optional<Index> stride;
  Index inner = 1;
  for (std::size_t axis = batch.size(); axis-- > 0;) {
    if (batch[axis] == 1) continue;
    const Index step = view.shape[axis] == 1 ? 0 : view.strides[axis];
    if (!stride) stride = step;
    if (step != checked_multiply(*stride, inner)) return std::nullopt;
    inner = checked_multiply(inner, batch[axis]);
  }
  return stride;
}

// Sets the leading dimension and the stride. Returns whether rows lie together in memory.
bool set_matrix(Draft& draft, const std::string& letter, const View& view, const Dims& batch) {
  if (element_count(view) == 0) return true;
  const std::size_t row = batch.size(), column = row + 1;
  const Index rows = view.shape[row], columns = view.shape[column];
  const bool by_rows = view.strides[column] == 1 || (columns == 1 && view.strides[row] != 1);
  if (!by_rows && view.strides[row] != 1 && rows > 1) {
    throw Unsupported("a matrix has neither its rows nor its columns together in memory");
  }
  if ((by_rows ? rows : columns) > 1)
    draft.set("ld" + letter, view.strides[by_rows ? row : column]);
  if (product(batch) <= 1) return by_rows;
  if (const auto stride = batch_stride(view, batch)) {
    draft.set("stride_" + letter, *stride);
  } else {
    draft.fields.erase("ld" + letter);
    const bool is_broadcast = !std::equal(batch.begin(), batch.end(), view.shape.begin());
    draft.notes.emplace_back(
        is_broadcast ? "batches that no one stride reaches are expanded to a matrix each"
                     : "batch axes that no one stride reaches become one dense batch, so their "
                       "strides are lost");
  }
  return by_rows;
}

}  // namespace

Dims product_shape(const Dims& a, const Dims& b) {
  const std::size_t rank = a.size();
  const auto mismatch = [&] {
    return Malformed(fmt::format("the matrices {} and {} cannot be multiplied",
                                 to_flow(Value::of_integers(a)), to_flow(Value::of_integers(b))));
  };
  if (rank < 2 || b.size() != rank || a[rank - 1] != b[rank - 2]) throw mismatch();
  Dims result = a;
  result.back() = b.back();
  for (std::size_t axis = 0; axis + 2 < rank; ++axis) {
    if (a[axis] != b[axis] && a[axis] != 1 && b[axis] != 1) throw mismatch();
    if (a[axis] == 1) result[axis] = b[axis];
  }
  return result;
}

void set_product(Draft& draft, const ByRole<View>& views) {
  const Dims& result = views.dst.shape;
  const Dims batch(result.begin(), result.end() - 2);
  draft.set("op", "gemm").set("batch", product(batch));
  draft.set("m", result[batch.size()]).set("n", result.back()).set("k", views.src.shape.back());
  const bool row_major = set_matrix(draft, "c", views.dst, batch);
  if (const Value* stride = draft.fields.find("stride_c"); stride && stride->text == "0") {
    throw Unsupported("the batches of the result overlap");
  }
  draft.set("order", row_major ? "row" : "col");
  draft.set("trans_a", set_matrix(draft, "a", views.src, batch) != row_major);
  draft.set("trans_b", set_matrix(draft, "b", views.wei, batch) != row_major);
}

std::vector<Draft> join_groups(std::vector<Draft> products) {
  if (products.size() < 2) return products;
  const auto without_rows = [](Value fields) {
    fields.erase("m");
    return fields;
  };
  Draft joined = products.front();
  const auto is = [&joined](const char* key, const char* text) {
    const Value* value = joined.fields.find(key);
    return value == nullptr || value->text == text;
  };
  const auto is_alike = [&](const Draft& one) {
    return without_rows(one.fields) == without_rows(joined.fields);
  };
  if (!is("trans_a", "0") || !is("batch", "1") || !std::ranges::all_of(products, is_alike)) {
    for (Draft& one : products) {
      one.notes.emplace_back(
          "groups that differ in more than their rows, or whose rows cannot follow each other, "
          "become separate products");
    }
    return products;
  }
  Dims rows;
  Index total = 0;
  for (const Draft& one : products) {
    rows.push_back(read_size("m", one.fields.find("m")->text));
    total = checked_add(total, rows.back());
  }
  joined.set("m", total).set("row_groups", rows);
  if (const Value* bias = joined.fields.find("bias")) {
    joined.fields.set("bias", for_each_batch(side_tensor(bias->text, Value::of_text("channel"))));
  }
  const Value scales =
      joined.fields.find("scales") != nullptr ? *joined.fields.find("scales") : Value{};
  for (std::size_t at = 0; at < scales.keys.size(); ++at) {
    const Value* per = scales.items[at].find("per");
    if (per == nullptr || per->find("m") == nullptr)
      joined.set_quantity("scales", scales.keys[at], for_each_batch(scales.items[at]));
  }
  return {joined};
}

Dims read_dims(std::string_view what, std::string_view text) {
  Dims dims;
  for (const std::string& part : split(lower_case(text), 'x'))
    dims.push_back(read_size(what, part));
  if (dims.size() <= kRankLimit) return dims;
  throw Malformed(fmt::format("{} is past the limit of {} axes", excerpt(text), kRankLimit));
}

}  // namespace assay::importing
