#include "harness/importing/onednn/attributes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "harness/importing/matrix_product.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {
namespace {

using Parts = std::vector<std::string>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Items are joined by +, or in old logs by ;. The + of 1e+06 joins nothing. Old releases put
// quotes round the list, and a * after a value that is given at run time.
std::vector<Parts> items_of(std::string_view list) {
  std::vector<std::string> items(1);
  for (std::size_t i = 0; i < list.size(); ++i) {
    const char c = list[i];
    const bool in_exponent = i >= 2 && list[i - 1] == 'e' && is_digit(list[i - 2]);
    if (c == ';' || (c == '+' && !in_exponent)) {
      items.emplace_back();
    } else if (c != '\'' && c != '"' && c != '*') {
      items.back() += c;
    }
  }
  std::vector<Parts> parts;
  for (const std::string& item : items) {
    if (!item.empty()) parts.push_back(split(item, ':'));
  }
  return parts;
}

std::string part(const Parts& parts, std::size_t index) {
  return index < parts.size() ? parts[index] : "";
}

float number(const Parts& parts, std::size_t index, float fallback) {
  if (part(parts, index).empty()) return fallback;
  if (contains(parts[index], "inf")) throw Unsupported("a post-op has an infinite argument");
  return read_number("an argument of " + excerpt(parts[0]), parts[index]);
}

Index read_mask(const std::string& policy, Index per_oc) {
  static const std::pair<std::string_view, Index> kPolicies[] = {
      {"", 0},          {"common", 0},    {"host_scalar", 0},
      {"per_dim_0", 1}, {"per_dim_1", 2}, {"per_dim_01", 3},
      {"per_dim_2", 4}, {"per_dim_3", 8}, {"per_tensor", 0xfff}};
  for (const auto& [word, mask] : kPolicies) {
    if (word == policy) return mask;
  }
  if (policy == "per_oc") return per_oc;
  if (policy.starts_with("per_")) throw Unsupported("there is no policy " + excerpt(policy));
  return read_size("a mask", policy);
}

Dims blocks_of(Index mask, const MainTensor& main) {
  Dims blocks(main.shape.size());
  for (std::size_t axis = 0; axis < blocks.size(); ++axis) blocks[axis] = mask >> axis & 1;
  return blocks;
}

Value step(std::string_view word, Value argument) { return Value().set(word, std::move(argument)); }
Value step(std::string_view word, float a, float b) {
  return step(word, Value::of_list({Value::of_real(a), Value::of_real(b)}));
}

Value activation(std::string word, const Parts& parts) {
  const bool is_logged = word.starts_with("eltwise_");
  if (is_logged) word.erase(0, word.find('_') + 1);
  for (const std::string_view suffix : {"_use_dst_for_bwd", "_dst"}) {
    if (word.ends_with(suffix)) word.resize(word.size() - suffix.size());
  }
  const float alpha = number(parts, 1, 0), beta = number(parts, 2, 0);
  if (is_one_of(word, "abs tanh gelu_erf gelu_tanh exp log sqrt square round mish"))
    return Value::of_text(word);
  if (word == "gelu") return Value::of_text("gelu_tanh");
  if (word == "logistic") return Value::of_text("sigmoid");
  if (word == "relu" && alpha == 0) return Value::of_text("relu");
  if (word == "relu") return step("leaky_relu", Value::of_real(alpha));
  if (is_one_of(word, "elu swish")) return step(word, Value::of_real(alpha));
  if (is_one_of(word, "linear pow hardsigmoid")) return step(word, alpha, beta);
  if (word == "clip" || word == "clip_v2") return step("clip", alpha, beta);
  if (word == "bounded_relu" || word == "brelu") return step("clip", 0, alpha);
  if (word == "logsigmoid") return step("soft_relu", Value::of_real(-1));
  if (is_one_of(word, "soft_relu soft_relu_v2"))
    return step("soft_relu", Value::of_real(number(parts, 1, 1)));

  // Logs round 1/6 to six digits, and before release 3 hardswish had no arguments.
  const bool usual = std::abs(alpha - 1.0F / 6) < 1e-6F && beta == 0.5F;
  if (word == "hardswish" && (usual || (is_logged && parts.size() == 1))) {
    return Value::of_text("hardswish");
  }
  if (word == "hardswish") return step(word, alpha, beta);
  throw Unsupported("there is no post-op " + excerpt(word));
}

Value sum(const Parts& parts) {
  Value options = Value().set("scale", Value::of_real(number(parts, 1, 1)));
  if (number(parts, 2, 0) != 0) options.set("zero_point", Value::of_text(parts[2]));
  if (!is_one_of(part(parts, 3), " undef")) options.set("dtype", Value::of_text(parts[3]));
  return step("sum", options);
}

void set_post_ops(Draft& draft, std::string_view list, const MaskMeanings& meanings) {
  for (const Parts& parts : items_of(list)) {
    const std::string word = parts[0].substr(parts[0].starts_with("binary_") ? 7 : 0);
    if (word == "sum") {
      draft.add_post_op(sum(parts));
    } else if (word == "prelu") {
      draft.add_post_op(
          step(word, operand_of(draft, "f32", read_mask(part(parts, 1), 2), meanings)));
    } else if (is_one_of(word, "add sub mul div min max eq ne lt le gt ge")) {
      if (part(parts, 1).empty()) throw Malformed(fmt::format("the post-op {} needs a type", word));
      draft.add_post_op(
          step(word, operand_of(draft, parts[1], read_mask(part(parts, 2), 2), meanings)));
    } else if (word == "select" || word.starts_with("dw")) {
      throw Unsupported("there is no post-op " + excerpt(word));
    } else {
      draft.add_post_op(activation(word, parts));
      const float scale = number(parts, 3, 1);
      if (scale != 1) draft.add_post_op(step("linear", scale, 0));
    }
  }
}

DataType type_of(const Draft& draft, TensorRole role) {
  const Parts types = split(draft.fields.find("dtype")->text, ':');
  return parse_data_type(types.at(static_cast<std::size_t>(role))).value_or(DataType::f32);
}

Index quantity_mask(const std::string& policy, const MainTensor& main, bool is_matmul) {
  if (is_one_of(policy, "mx dynamic_fp"))
    throw Unsupported("the kernel works out the scales of dst");
  Index channels = 0;
  for (std::size_t axis = 0; axis < main.axes.size(); ++axis) {
    const bool is_channel =
        is_matmul ? axis + 1 == main.axes.size() : main.axes[axis] == main.channel;
    if (is_channel) channels |= Index{1} << axis;
  }
  if (policy == "per_ocic") return is_matmul ? channels | channels >> 1 : channels | channels << 1;
  return is_matmul && policy == "per_dim_1" ? channels : read_mask(policy, channels);
}

// A zero point that a problem cannot give as a number is generated.
Value single_value(Draft& draft, std::string_view key, TensorRole role, const std::string& text) {
  const double value = read_number(key, text);
  const DataType type = type_of(draft, role);
  if (key == "scales" || is_float(type) || (lowest(type) <= value && value <= highest(type))) {
    return Value::of_text(text);
  }
  draft.notes.emplace_back("a zero point outside its tensor's range becomes a generated one");
  return Value::of_text("tensor");
}

// An item is role:mask[:value][:type[:groups]], where the groups are along the last two axes.
void set_quantity(Draft& draft, std::string_view key, const Parts& parts,
                  const MaskMeanings& meanings) {
  const std::string word = parts[0] == "src0" ? "src" : parts[0];
  if (!is_one_of(word, "src wei dst")) {
    throw Unsupported(fmt::format("there are no {} for {}", key, excerpt(word)));
  }
  const TensorRole role = word == "src"   ? TensorRole::src
                          : word == "wei" ? TensorRole::wei
                                          : TensorRole::dst;
  MainTensor main = meanings.tensors[role];
  Dims blocks = blocks_of(quantity_mask(part(parts, 1), main, meanings.is_matmul), main);
  if (role == TensorRole::src) main.channel = "";
  std::string type, value;
  for (std::size_t i = 2; i < parts.size(); ++i) {
    const std::string& item = parts[i];
    if (is_one_of(item, key == "scales" ? " host_scalar f32" : " host_scalar s32")) continue;
    if (is_one_of(item, "mx dynamic_mx dynamic_fp"))
      throw Unsupported("the kernel works out the scales of dst");
    if (std::isalpha(static_cast<unsigned char>(item[0])) != 0) {
      type = item;
    } else if (!contains(item, "x")) {
      value = item;
    } else {
      const Dims groups = read_dims("a group", item);
      if (groups.size() != 2 || !meanings.is_matmul)
        throw Unsupported("only a matmul's last two axes have groups");
      for (const Index from_end : {1, 2}) blocks.end()[-from_end] *= groups.end()[-from_end];
    }
  }
  const Value per = per_of(draft, main, blocks);
  const bool is_number = per.text == "tensor" && type.empty() && !value.empty();
  draft.set_quantity(key, word,
                     is_number ? single_value(draft, key, role, value) : side_tensor(type, per));
}

// Before release 3 one scale multiplied the sum and the bias together.
void set_output_scale(Draft& draft, std::string_view text, const MaskMeanings& meanings) {
  const MainTensor& result = meanings.tensors[meanings.result];
  for (const Parts& parts : items_of(text)) {
    const Value per = operand_per(
        draft, result, blocks_of(quantity_mask(parts[0], result, meanings.is_matmul), result));
    const bool known = per.text == "tensor" && !is_one_of(part(parts, 1), " nan -nan");
    if (draft.fields.find("bias") == nullptr && is_one_of(per.text, "tensor channel")) {
      draft.set_quantity("scales", "wei", known ? Value::of_text(parts[1]) : per);
    } else {
      draft.add_post_op(known ? step("linear", number(parts, 1, 1), 0)
                              : step("mul", side_tensor("", per)));
    }
  }
}

bool has_blocks_along_k(const Draft& draft) {
  const Value* scales = draft.fields.find("scales");
  return scales != nullptr && std::ranges::any_of(scales->items, [](const Value& scale) {
           const Value* per = scale.find("per");
           return per != nullptr && per->find("k") != nullptr;
         });
}

// The mode narrows f32 inputs, and with :true it is also the type that quantised ones are
// dequantised to. Integers that are summed exactly have none.
void set_math_mode(Draft& draft, std::string_view value) {
  const Parts parts = split(value, ':');
  if (parts[0] == "strict") return;
  if (!is_one_of(parts[0], "tf32 bf16 f16")) {
    throw Unsupported(fmt::format("the fpmath mode {} names no one type", excerpt(parts[0])));
  }
  const DataType src = type_of(draft, TensorRole::src), wei = type_of(draft, TensorRole::wei);
  const bool dequantises =
      part(parts, 1) == "true" && bits_of(wei) <= 8 && (is_float(src) || has_blocks_along_k(draft));
  if (!dequantises && src != DataType::f32 && wei != DataType::f32) return;
  const auto narrowed = [&](DataType type) {
    return bits_of(type) == 16 ? std::string(name(type)) : parts[0];
  };
  draft.set("compute", narrowed(src) + ":" + narrowed(wei));
}

void set_attribute(Draft& draft, std::string_view key, std::string_view value,
                   const MaskMeanings& meanings) {
  if (key == "post-ops") return set_post_ops(draft, value, meanings);
  if (key == "oscale") return set_output_scale(draft, value, meanings);
  if (key == "scales" || key == "zero-points") {
    for (const Parts& parts : items_of(value))
      set_quantity(draft, key == "scales" ? key : "zero_points", parts, meanings);
    return;
  }
  if (key == "precomputed-reductions") {
    draft.notes.emplace_back("the kernel is not given the precomputed reductions");
    return;
  }
  if (is_one_of(key, "acc acc-mode")) {
    const bool of_floats = is_float(type_of(draft, TensorRole::src));
    draft.sums_in_f16 = of_floats && value == "f16";
    if (is_one_of(value, of_floats ? "strict f32 f16" : "strict s32")) return;
  }
  if (key == "rounding-mode") {
    const ByRole<std::string_view> results = {
        "diff_src:stochastic", "diff_wei:stochastic diff_weights:stochastic", "dst:stochastic"};
    if (is_one_of(value, results[meanings.result])) draft.set("rounding", "stochastic");
    if (is_one_of(value, results[meanings.result]) || !contains(value, "stochastic")) return;
  }
  throw Unsupported(fmt::format("{} changes the arithmetic", excerpt(fmt::format("attr-{}", key))));
}

}  // namespace

Value operand_of(Draft& draft, const std::string& type, Index mask, const MaskMeanings& meanings) {
  const MainTensor& result = meanings.tensors[meanings.result];
  const Value operand = side_tensor(type, operand_per(draft, result, blocks_of(mask, result)));
  return meanings.has_row_groups && mask == 0 ? for_each_batch(operand) : operand;
}

void set_attributes(Draft& draft, const std::map<std::string, std::string>& attributes,
                    const MaskMeanings& meanings) {
  // In the order of their names, which puts oscale before post-ops, as the arithmetic has it.
  for (const auto& [key, value] : attributes) {
    if (!value.empty() && !is_one_of(key, "scratchpad scratchpad-mode deterministic fpmath"))
      set_attribute(draft, key, value, meanings);
  }
  const auto mode = attributes.find("fpmath");
  if (mode != attributes.end() && !mode->second.empty()) set_math_mode(draft, mode->second);
}

}  // namespace assay::importing
