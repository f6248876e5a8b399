// ONNX Runtime's MatMulNBits: A, B, scales, zero_points, g_idx, bias. B has a row for each column
// of the result, padded to whole blocks.
#include <fmt/core.h>

#include "harness/importing/import_limits.h"
#include "harness/importing/onnx/operators.h"

namespace assay::importing {

OnnxLayer matmul_nbits_layer(const OnnxNode& node, const OnnxGraph& graph) {
  const Index k = node.integer("K", 0), n = node.integer("N", 0);
  const Index bits = node.integer("bits", 4), block = node.integer("block_size", 0);
  Dims shape = sizes_of(graph, node.input(0));
  if (shape.empty() || shape.back() != k) throw Malformed("the input's last size is not K");
  if (block < 1 || block > kSizeLimit || n < 0) throw Malformed("block_size or N is missing");
  if (bits != 4 && bits != 8) throw Unsupported(fmt::format("there is no type of {} bits", bits));
  if (!node.input(4).empty()) throw Unsupported("g_idx gives the blocks in another order");
  const bool has_zero_points = !node.input(3).empty();
  if (has_zero_points && graph.tensor(node.input(3)).type != kOnnxUint8) {
    throw Unsupported("the zero points are not integers");
  }

  OnnxLayer layer{.has_data = false};
  Draft& draft = layer.draft;
  const std::string_view wide = type_of(graph, node.input(0)), narrow = bits == 4 ? "u4" : "u8";
  draft.name = node.name;
  draft.set_types(wide, narrow, wide);
  draft.set("op", "gemm")
      .set("m", product(Dims(shape.begin(), shape.end() - 1)))
      .set("n", n)
      .set("k", k);
  draft.set("trans_b", true).set("ldb", ceil_div(k, block) * block);
  draft.set("constant_weights", graph.tensor(node.input(1)).is_constant);
  const Value per = per_of({{"k", block}, {"n", 1}});
  draft.set_quantity("scales", "wei", side_tensor(wide, per));
  draft.set_quantity(
      "zero_points", "wei",
      has_zero_points ? side_tensor(narrow, per) : Value::of_integer(bits == 4 ? 8 : 128));
  if (!node.input(5).empty()) draft.set("bias", wide);
  const Index accuracy = node.integer("accuracy_level", 0);
  if (accuracy == 2 || accuracy == 3) draft.set("compute", accuracy == 2 ? "f16" : "bf16");
  if (accuracy == 4) {
    draft.notes.emplace_back(
        "accuracy_level 4 lets a kernel quantise A to 8 bits, and the problem does not");
  }
  layer.sources["dst"] = {node.outputs[0]};
  shape.back() = n;
  layer.result = {shape, {shape.size(), "m"}, "n"};
  layer.result.axes.back() = "n";
  return layer;
}

}  // namespace assay::importing
