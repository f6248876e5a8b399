// ckProfiler's matrix products. Results are row-major, and a negative stride means dense.
#include <fmt/core.h>

#include <algorithm>

#include "harness/importing/matrix_product.h"
#include "harness/importing/rocm/ck.h"
#include "harness/importing/side_tensors.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

struct Operation {
  std::string_view words;      // Its names.
  std::string_view arguments;  // After the type and the layout; those marked - only steer the tool.
  std::size_t optional = 0;    // How many more may follow, to steer it too.
  std::vector<CkTypes> types;  // In the order of the codes.
};

const std::vector<Operation>& operations() {
  const auto after = [](std::vector<CkTypes> types, const std::vector<CkTypes>& more) {
    types.insert(types.end(), more.begin(), more.end());
    return types;
  };
  constexpr CkTypes kF8ToBf16 = {"f8_e4m3_fnuz:f8_e4m3_fnuz:bf16"},
                    kF8ToF16 = {"f8_e4m3_fnuz:f8_e4m3_fnuz:f16"},
                    kF8Source = {"f8_e4m3_fnuz:f16:f16"}, kF8Weights = {"f16:f8_e4m3_fnuz:f16"},
                    kF8Compute = {"f16", "f8_e4m3_fnuz"};
  static const std::vector<CkTypes> basic = {{"f32"}, {"f16"}, {"bf16"}, {"s8"}};
  static const auto mixed = after(basic, {kF8Source, kF8Weights, kF8Compute, kF8ToBf16});
  static const std::vector<CkTypes> s8_weights = {{"f16:s8:f16"}, {"bf16:s8:bf16"}};
  static const auto universal = after(mixed, {{"f16:s4:f16"}, {"bf16:s4:bf16"}});
  constexpr std::string_view kBatched =
      "- - - - m n k lda ldb ldc stride_a stride_b stride_c batch";
  static const std::vector<Operation> list = {
      {"gemm gemm_streamk gemm_fastgelu", "- - - - m n k lda ldb ldc", 2, basic},
      {"gemm_splitk gemm_universal", "- - - - m n k lda ldb ldc -", 3, universal},
      {"gemm_universal_streamk", "- - - - m n k lda ldb ldc - -", 3, universal},
      {"gemm_universal_reduce", "- - - - m n k lda ldb ldc -", 3,
       after(basic, {kF8Source, {"bf16:s8:bf16"}, kF8Compute})},
      {"gemm_universal_preshuffle", "- - - - m n k lda ldb ldc -", 3, {kF8ToF16, kF8ToBf16}},
      {"gemm_bilinear", "- - - - m n k lda ldb - ldc alpha beta", 0, basic},
      {"gemm_add gemm_add_relu", "- - - - m n k lda ldb add ldc", 0, s8_weights},
      {"gemm_add_silu", "- - - - m n k lda ldb add ldc", 0, after(s8_weights, {{"f16"}, {"bf16"}})},
      {"gemm_add_fastgelu", "- - - - m n k lda ldb add ldc", 0, after(basic, s8_weights)},
      {"gemm_multiply_add",
       "- - - - m n k lda ldb mul add ldc",
       0,
       {{"f16"}, {kF8Weights.dtype, "none", "f32"}}},
      {"gemm_add_add_fastgelu", "- - - - m n k lda ldb add add ldc", 0, basic},
      {"gemm_multiply_multiply", "- - - - m n k lda ldb - - ldc", 4,
       after(mixed, {{"s8:s8:bf16"}, {"s8:s8:f16"}, kF8ToF16})},
      {"gemm_ab_scale", "tile - - - - m n k lda ldb ldc", 4, mixed},
      {"gemm_b_scale", "block - - - - m n k lda ldb ldc -", 3,
       after(mixed, {{"f16:s4:f16", "f16"}})},
      {"gemm_mx",
       "- - - - m n k lda ldb ldc",
       4,
       {{"f4_e2m1:f4_e2m1:f16"}, {"f8_e4m3:f8_e4m3:f16"}, {"f8_e4m3:f8_e4m3:bf16"}}},
      {"batched_gemm", kBatched, 0, basic},
      {"batched_gemm_multi_d", kBatched, 0, {{"f16"}, {"s8"}}},
      {"gemm_universal_batched", kBatched, 4, {{"bf16"}, kF8ToBf16}},
      {"grouped_gemm", "- - - - m n k lda ldb ldc", 3, {mixed.begin(), mixed.begin() + 6}},
      {"grouped_gemm_fastgelu", "- - - - m n k lda ldb ldc", 0, basic},
      {"grouped_gemm_fixed_nk",
       "- - - - m n k lda ldb ldc",
       3,
       {{"bf16:s8:bf16"}, {"f16"}, kF8Weights, {"f16:s8:f16"}}}};
  return list;
}

void set_argument(Draft& draft, const std::string& key, const std::string& value,
                  const CkTypes& types) {
  if (is_one_of(key, "add mul")) {
    // The value is the operand's leading dimension, and 0 repeats one row.
    const Value per = Value::of_text(value == "0" ? "channel" : "full");
    const std::string_view result = types.dtype.substr(types.dtype.rfind(':') + 1);
    draft.add_post_op(
        Value().set(key, side_tensor(types.operands.empty() ? result : types.operands, per)));
  } else if (key == "block") {
    if (!is_one_of(value, "0 1")) throw Unsupported("unknown code of a scale's block " + value);
    draft.set_quantity("scales", "wei",
                       side_tensor("f16", per_of({{"k", value == "0" ? 64 : 128}, {"n", 1}})));
  } else if (key == "tile") {
    if (!is_one_of(value, "0 1")) throw Unsupported("unknown code of a scale's block " + value);
    draft.set_quantity("scales", "src",
                       side_tensor("", per_of({{"m", value == "0" ? 128 : 1}, {"k", 128}})));
    draft.set_quantity("scales", "wei", side_tensor("", per_of({{"k", 128}, {"n", 128}})));
  } else if (key == "alpha" || key == "beta") {
    draft.fields.set(key, Value::of_real(read_number(key, value)));
  } else if (key != "-" &&
             !(value.starts_with('-') && (key.starts_with("ld") || key.starts_with("stride")))) {
    draft.set(key, read_size(key, value));
  }
}

// Where an argument is a list, this takes its item for that group.
Draft product(const Operation& operation, const std::string& word, const Words& words,
              std::size_t group) {
  const Index code = read_size("the type", words[1]), layout = read_size("the layout", words[2]);
  if (code >= std::ssize(operation.types)) throw Unsupported("unknown type code " + words[1]);
  if (layout > (word == "gemm_mx" ? 2 : 3)) throw Unsupported("unknown layout code " + words[2]);
  const CkTypes& types = operation.types[code];
  Draft draft;
  draft.set("op", "gemm").set("dtype", types.dtype).set("compute", types.compute);
  const bool is_mx = word == "gemm_mx";  // Its layout 2 is layout 1 with B shuffled.
  draft.set("trans_a", layout >= 2 && !is_mx).set("trans_b", is_mx ? layout > 0 : layout % 2 == 1);
  std::size_t at = 3;
  for (const std::string& key : split(operation.arguments, ' ')) {
    const Words items = split(words[at++], ',');
    if (key != "-" && group >= items.size()) throw Malformed("the lists differ in length");
    if (key != "-") set_argument(draft, key, items[group], types);
  }
  if (word.ends_with("fastgelu")) draft.add_post_op(Value::of_text("gelu_tanh"));
  if (word.ends_with("relu")) draft.add_post_op(Value::of_text("relu"));
  if (word.ends_with("silu")) draft.add_post_op(Value::of_text("swish"));
  if (is_mx || word.ends_with("preshuffle")) draft.notes.emplace_back(kOtherLayout);
  if (is_mx) {
    draft.set_quantity("scales", "src", side_tensor("e8m0", per_of({{"m", 1}, {"k", 32}})));
    draft.set_quantity("scales", "wei", side_tensor("e8m0", per_of({{"k", 32}, {"n", 1}})));
  }
  if (word == "gemm_multiply_multiply") {
    draft.set_quantity("scales", "src", side_tensor("", per_of({{"m", 1}})));
    draft.set_quantity("scales", "wei", Value::of_text("channel"));
  }
  const auto is_round = [&draft](const char* key) {
    return read_size(key, draft.fields.find(key)->text) % 8 == 0;
  };
  if (is_one_of(word, "gemm_universal gemm_universal_streamk gemm_universal_preshuffle") &&
      is_round("m") && !is_round("n")) {
    draft.notes.emplace_back(
        "where only M is a multiple of 8, ckProfiler may swap M and N; they are read as written");
  }
  return draft;
}

}  // namespace

bool add_ck_gemm(Words words, const Location& location, Collection& collection) {
  const std::string word = lower_case(words[0]);
  const auto operation = std::ranges::find_if(
      operations(), [&word](const Operation& known) { return is_one_of(word, known.words); });
  if (operation == operations().end()) return false;
  if (word == "gemm_mx" && words.size() == 10) words.resize(13, "-1");  // Its strides are optional.
  const std::size_t least = 2 + split(operation->arguments, ' ').size(), given = words.size() - 1;
  if (given < least || given > least + operation->optional) {
    throw Malformed(fmt::format("{} takes {} arguments, not {}", word, least, given));
  }
  if (!word.starts_with("grouped")) {
    collection.add(product(*operation, word, words, 0), location);
    return true;
  }
  std::vector<Draft> groups(split(words[7], ',').size());
  for (std::size_t at = 0; at < groups.size(); ++at)
    groups[at] = product(*operation, word, words, at);
  for (Draft& draft : join_groups(std::move(groups))) collection.add(std::move(draft), location);
  return true;
}

}  // namespace assay::importing
