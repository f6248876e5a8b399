#include "harness/importing/onednn/attributes.h"

#include <fmt/core.h>

#include <cctype>
#include <cmath>
#include <utility>

#include "problems/ops/fields.h"
#include "problems/ops/scalars.h"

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
  if (is_one_of(word, "abs tanh gelu_erf gelu_tanh")) return Value::of_text(word);
  if (word == "gelu") return Value::of_text("gelu_tanh");
  if (word == "logistic") return Value::of_text("sigmoid");
  if (word == "relu" && alpha == 0) return Value::of_text("relu");
  if (word == "relu") return step("leaky_relu", Value::of_real(alpha));
  if (word == "elu") return step("elu", Value::of_real(alpha));
  if (word == "linear") return step("linear", alpha, beta);
  if (word == "clip" || word == "clip_v2") return step("clip", alpha, beta);
  if (word == "bounded_relu" || word == "brelu") return step("clip", 0, alpha);
  if (word == "swish" && alpha == 1) return Value::of_text("swish");

  // Logs round 1/6 to six digits, and before release 3 hardswish had no arguments.
  const bool usual = std::abs(alpha - 1.0F / 6) < 1e-6F && beta == 0.5F;
  if (word == "hardswish" && (usual || (is_logged && parts.size() == 1))) {
    return Value::of_text("hardswish");
  }
  if (word == "swish" || word == "hardswish") {
    throw Unsupported(fmt::format("the post-op {} has unusual arguments", word));
  }
  throw Unsupported("there is no post-op " + excerpt(word));
}

Value sum(const Parts& parts) {
  if (number(parts, 2, 0) != 0) throw Unsupported("the post-op sum has a zero point");
  const Value scale = Value::of_real(number(parts, 1, 1));
  if (is_one_of(part(parts, 3), " undef")) return step("sum", scale);
  return step("sum", Value().set("scale", scale).set("dtype", Value::of_text(parts[3])));
}

Value binary(std::string_view word, const Parts& parts, const MaskMeanings& meanings) {
  if (parse_data_type(part(parts, 1)) != DataType::f32) {
    throw Unsupported("the tensor of a binary post-op is not f32");
  }
  const auto broadcast = broadcast_of(read_mask(part(parts, 2), 2), meanings);
  if (!broadcast) throw Unsupported("a binary post-op's mask is not scalar, channel or full");
  return step(word, Value::of_text(name(*broadcast)));
}

void set_post_ops(Draft& draft, std::string_view list, const MaskMeanings& meanings) {
  for (const Parts& parts : items_of(list)) {
    const std::string word = parts[0].substr(parts[0].starts_with("binary_") ? 7 : 0);
    if (word == "sum") {
      draft.add_post_op(sum(parts));
    } else if (is_one_of(word, "add sub mul min max")) {
      draft.add_post_op(binary(word, parts, meanings));
    } else if (is_one_of(word, "div eq ne lt le gt ge select prelu") || word.starts_with("dw")) {
      throw Unsupported("there is no post-op " + excerpt(word));
    } else {
      draft.add_post_op(activation(word, parts));
      const float scale = number(parts, 3, 1);
      if (scale != 1) draft.add_post_op(step("linear", scale, 0));
    }
  }
}

// An item is role:mask[:value][:type[:groups]].
void set_quantities(Draft& draft, std::string_view key, std::string_view list,
                    const MaskMeanings& meanings) {
  const bool are_scales = key == "scales";
  for (const Parts& parts : items_of(list)) {
    const std::string role = parts[0] == "src0" ? "src" : parts[0];
    if (!is_one_of(role, "src wei dst")) {
      throw Unsupported(fmt::format("there are no {} for {}", key, excerpt(role)));
    }
    const Index channel = role == "wei" ? meanings.weights_channel_mask : 2;
    const Index mask = read_mask(part(parts, 1), channel);
    if (mask != 0 && (role != "wei" || mask != channel)) {
      throw Unsupported(
          fmt::format("the {} of {} are neither one value nor the weights' by "
                      "output channel",
                      key, role));
    }
    std::string value = mask == 0 ? "tensor" : "channel";
    for (std::size_t i = 2; i < parts.size(); ++i) {
      if (parts[i].empty() || is_one_of(parts[i], are_scales ? "f32" : "s32")) continue;
      if (contains(parts[i], "x") || std::isalpha(static_cast<unsigned char>(parts[i][0])) != 0) {
        if (parts[i] == "host_scalar") continue;
        throw Unsupported(fmt::format("the {} have a type or groups of their own", key));
      }
      read_number(key, parts[i]);
      if (mask == 0) value = parts[i];
    }
    draft.set_quantity(key, role, value);
  }
}

// Before release 3 one scale multiplied the sum and the bias together.
void set_output_scale(Draft& draft, std::string_view text, const MaskMeanings& meanings) {
  for (const Parts& parts : items_of(text)) {
    const Index channel = Index{1} << meanings.channel_axis;
    const auto broadcast = broadcast_of(read_mask(parts[0], channel), meanings);
    if (!broadcast || broadcast == Broadcast::full) {
      throw Unsupported("the output scale is neither one value nor by channel");
    }
    const bool single = broadcast == Broadcast::scalar;
    const bool known = single && !is_one_of(part(parts, 1), " nan -nan");
    if (draft.fields.find("bias") == nullptr) {
      draft.set_quantity("scales", "wei", known ? parts[1] : single ? "tensor" : "channel");
    } else {
      draft.add_post_op(known ? step("linear", number(parts, 1, 1), 0)
                              : step("mul", Value::of_text(name(*broadcast))));
    }
  }
}

// The mode narrows f32 inputs only.
void set_math_mode(Draft& draft, std::string_view value) {
  const Parts parts = split(value, ':'), types = split(draft.fields.find("dtype")->text, ':');
  if (parts[0] == "strict") return;
  if (!is_one_of(parts[0], "tf32 bf16 f16")) {
    throw Unsupported(fmt::format("the fpmath mode {} names no one type", excerpt(parts[0])));
  }
  const auto is_f32 = [](const std::string& type) {
    return parse_data_type(type) == DataType::f32;
  };
  const auto is_integer = [](const std::string& type) { return !is_float(*parse_data_type(type)); };
  if (is_integer(types[0]) || is_integer(types[1])) {
    if (part(parts, 1) == "true") throw Unsupported("fpmath is applied to integers");
  } else if (is_f32(types[0]) && is_f32(types[1])) {
    draft.set("compute", parts[0]);
  } else if (is_f32(types[0]) || is_f32(types[1])) {
    throw Unsupported("fpmath is applied to inputs of mixed types");
  }
}

}  // namespace

std::optional<Broadcast> broadcast_of(Index mask, const MaskMeanings& meanings) {
  // An axis of extent 1 is the same with its bit or without.
  Index varying = 0;
  for (std::size_t axis = 0; axis < meanings.result.size(); ++axis) {
    if (meanings.result[axis] != 1) varying |= Index{1} << axis;
  }
  const Index channel = Index{1} << meanings.channel_axis;
  const Index all = (Index{1} << meanings.result.size()) - 1;
  if (mask == channel) return Broadcast::channel;
  if ((mask & all) == all) return Broadcast::full;
  if ((mask & varying) == 0) return Broadcast::scalar;
  if ((mask & varying) == channel) return Broadcast::channel;
  if ((mask & varying) == varying) return Broadcast::full;
  return std::nullopt;
}

void set_attribute(Draft& draft, std::string_view key, std::string_view value,
                   const MaskMeanings& meanings) {
  if (value.empty() || is_one_of(key, "scratchpad scratchpad-mode deterministic")) return;
  if (key == "post-ops") return set_post_ops(draft, value, meanings);
  if (key == "scales") return set_quantities(draft, "scales", value, meanings);
  if (key == "zero-points") return set_quantities(draft, "zero_points", value, meanings);
  if (key == "oscale") return set_output_scale(draft, value, meanings);
  if (key == "fpmath") return set_math_mode(draft, value);
  if (is_one_of(key, "acc acc-mode") && value == "strict") return;
  if (key == "rounding-mode" && !contains(value, "stochastic")) return;
  if (key == "rounding-mode" && value == "dst:stochastic" &&
      draft.fields.find("dir")->text == "fwd") {
    draft.set("rounding", "stochastic");
    return;
  }
  throw Unsupported(fmt::format("{} changes the arithmetic", excerpt(fmt::format("attr-{}", key))));
}

}  // namespace assay::importing
