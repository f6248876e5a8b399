// The keys that say what is computed from the tensors, whatever the operator.
#include <cctype>

#include "problems/ops/geometry/geometry.h"
#include "problems/ops/side_tensors.h"
#include "problems/ops/text/post_op_fields.h"

namespace assay {
namespace {

using Written = std::optional<Value>;

// One type for all, or `count` of them joined by colons.
std::vector<DataType> read_types(const GivenField& given, std::size_t count, TypeUse use) {
  const std::vector<std::string> parts = split(given.value.text, ':');
  if (!given.value.is_scalar() || (parts.size() != 1 && parts.size() != count)) {
    reject(given.field.key, given.value,
           count == 2 ? "one type, or src:wei" : "one type, or src:wei:dst");
  }
  std::vector<DataType> types(count);
  for (std::size_t i = 0; i < count; ++i) {
    types[i] = read_type(given.field.key, Value::of_text(parts[i % parts.size()]), use);
  }
  return types;
}

Value types_value(const std::vector<DataType>& types) {
  std::string text(name(types[0]));
  if (types == std::vector(types.size(), types[0])) return Value::of_text(text);
  for (std::size_t i = 1; i < types.size(); ++i) text += fmt::format(":{}", name(types[i]));
  return Value::of_text(text);
}

FieldRow dtype_row() {
  return {{"dtype", FieldKind::types, "One type, or src:wei:dst by forward role"},
          [](const GivenField& given, Problem& problem) {
            const auto types = read_types(given, 3, TypeUse::input);
            problem.types = {types[0], types[1], types[2]};
          },
          [](const Problem& problem, bool brief) -> Written {
            if (brief && problem.types == default_problem(problem.op).types) return std::nullopt;
            return types_value({problem.types.src, problem.types.wei, problem.types.dst});
          }};
}

FieldRow compute_row() {
  return {{"compute", FieldKind::compute, "A type, or src:wei, that the inputs may be rounded to"},
          [](const GivenField& given, Problem& problem) {
            if (lower_case(given.value.text) == "none") return;
            const auto types = read_types(given, 2, TypeUse::compute);
            problem.compute = {types[0], types[1]};
          },
          [](const Problem& problem, bool brief) -> Written {
            if (problem.compute) return types_value({problem.compute->src, problem.compute->wei});
            return brief ? Written() : Value::of_text("none");
          }};
}

void read_bias(const GivenField& given, Problem& problem) {
  const std::string_view key = given.field.key;
  SideForm form = bias_form(problem);
  if (given.value.kind == Value::Kind::map) {
    form = read_side(key, given.value, problem, TensorRole::dst, form, TypeUse::output);
  } else if (const auto type = parse_data_type(given.value.text)) {
    form.type = *type;
  } else if (const std::string word = lower_case(given.value.text);
             word == "scalar" || word == "tensor" || word == "channel" || word == "full") {
    form = read_side(key, given.value, problem, TensorRole::dst, form, TypeUse::output);
  } else {
    try {
      if (!read_boolean(key, given.value)) return;
    } catch (const ProblemError&) {
      reject(key, given.value, "true, false, a type, or a map such as {dtype: bf16, per: full}");
    }
  }

  // A layer is described once and run in every direction, so a bias lapses where it means nothing.
  if (problem.direction == Direction::bwd_data) return;
  problem.bias = form.type;
  if (form.per != Broadcast::channel) {
    problem.bias_blocks = block_sizes(problem, TensorRole::dst, form);
  }
}

Written write_bias(const Problem& problem, bool brief) {
  if (!problem.bias) return brief ? Written() : Value::of_boolean(false);
  if (problem.bias_blocks) {
    return side_value(bias_form(problem), problem, TensorRole::dst, DataType::f32, "scalar");
  }
  if (problem.bias == default_bias(problem.op)) return Value::of_boolean(true);
  return Value::of_text(name(*problem.bias));
}

FieldRow post_ops_row() {
  return {{"post_ops", FieldKind::post_ops, "Steps applied in order after the bias"},
          [](const GivenField& given, Problem& problem) {
            problem.post_ops = read_steps(given.field.key, given.value, problem);
          },
          [](const Problem& problem, bool brief) -> Written {
            if (brief && problem.post_ops.empty()) return std::nullopt;
            return steps_value(problem.post_ops, problem);
          }};
}

// The keys are the factors' own names.
words::Table<TensorRole> factor_names(const Problem& problem) {
  words::Table<TensorRole> names;
  for (const TensorRole role : kTensorRoles) {
    if (role == roles_in(problem.direction)[kResult]) continue;
    names.emplace_back(role == TensorRole::dst ? "diff_dst" : name(role), role);
  }
  return names;
}

FieldRow pre_ops_row() {
  return {{"pre_ops", FieldKind::pre_ops, "For each float input: steps applied before multiplying"},
          [](const GivenField& given, Problem& problem) {
            const std::string_view key = given.field.key;
            const Value& map = given.value;
            if (map.kind != Value::Kind::map) reject(key, map, "a map such as {src: [relu]}");
            const auto names = factor_names(problem);
            for (std::size_t i = 0; i < map.keys.size(); ++i) {
              const std::string input = lower_case(map.keys[i]);
              require(input == names[0].first || input == names[1].first, key,
                      "pre_ops names '{}', but the inputs of {} are {} and {}; use one of those",
                      map.keys[i], name(problem.direction), names[0].first, names[1].first);
              problem.pre_ops[words::read(key, Value::of_text(input), names)] =
                  read_steps(key, map.items[i], problem);
            }
          },
          [](const Problem& problem, bool /*brief*/) {
            Value map;
            for (const auto& [word, role] : factor_names(problem)) {
              const std::vector<PostOp>& steps = problem.pre_ops[role];
              if (!steps.empty()) map.set(word, steps_value(steps, problem));
            }
            return map.keys.empty() ? Written() : map;
          }};
}

// Scales, or zero points.
struct Quantities {
  ByRole<Quantity> Problem::*member;
  TypeUse use;
  DataType type;
  double neutral;

  Quantity read_one(std::string_view key, const Value& value, const Problem& problem,
                    TensorRole role) const {
    const bool is_word =
        !value.text.empty() && std::isalpha(static_cast<unsigned char>(value.text[0])) != 0;
    if (value.kind != Value::Kind::map && !is_word) {
      const double number =
          is_float(type) ? read_real(key, value) : static_cast<double>(read_integer(key, value));

      // A number that changes nothing is the same as none, except where the operator always has
      // one.
      if (number == neutral && problem.op != Op::qlinearconv) return {};
      return {Quantity::Kind::number, number};
    }
    const SideForm form = read_side(key, value, problem, role, {type}, use);
    Quantity quantity{form.per == Broadcast::scalar    ? Quantity::Kind::tensor
                      : form.per == Broadcast::channel ? Quantity::Kind::channel
                                                       : Quantity::Kind::blocks};
    if (form.type != type) quantity.type = form.type;
    if (quantity.kind == Quantity::Kind::blocks) quantity.blocks = block_sizes(problem, role, form);
    return quantity;
  }

  void read(const GivenField& given, Problem& problem) const {
    const std::string_view key = given.field.key;
    const Value& map = given.value;
    if (map.kind != Value::Kind::map) reject(key, map, "a map such as {src: tensor, wei: channel}");
    for (std::size_t i = 0; i < map.keys.size(); ++i) {
      const auto role = words::read<TensorRole>(key, Value::of_text(map.keys[i]));
      (problem.*member)[role] = read_one(key, map.items[i], problem, role);
    }
  }

  Written write(const Problem& problem, bool brief) const {
    const ByRole<Quantity> usual = default_problem(problem.op).*member;
    Value map;
    for (const TensorRole role : kTensorRoles) {
      const Quantity& quantity = (problem.*member)[role];
      if (brief && quantity == usual[role]) continue;
      const double number = quantity.present() ? quantity.number : neutral;
      const bool is_number = !quantity.present() || quantity.kind == Quantity::Kind::number;
      map.set(name(role), !is_number
                              ? side_value(side_form(quantity, type), problem, role, type, "tensor")
                          : is_float(type) ? Value::of_real(static_cast<float>(number))
                                           : Value::of_integer(static_cast<Index>(number)));
    }
    return map.keys.empty() ? Written() : map;
  }
};

FieldRow quantities_row(std::string_view key, Quantities kind) {
  return {{key, FieldKind::quantities,
           "For src, wei and dst: a number, tensor, channel, or {dtype, per}"},
          [=](const GivenField& given, Problem& problem) { kind.read(given, problem); },
          [=](const Problem& problem, bool brief) { return kind.write(problem, brief); }};
}

// It lapses in bwd_weights.
FieldRow constant_weights_row() {
  const FieldRow plain = member_row(&Problem::constant_weights, "constant_weights",
                                    "Weights may be packed outside the timer");
  return {plain.field,
          [=](const GivenField& given, Problem& problem) {
            plain.read(given, problem);
            if (problem.direction == Direction::bwd_weights) problem.constant_weights = false;
          },
          [=](const Problem& problem, bool brief) {
            const bool lapses = problem.direction == Direction::bwd_weights;
            return brief && lapses ? Written() : plain.write(problem, brief);
          }};
}

// It lapses where the weights are not constant either.
FieldRow constant_quantisation_row() {
  const FieldRow plain = member_row(&Problem::constant_quantisation, "constant_quantisation",
                                    "Scales, zero points and bias are as constant as the weights");
  return {plain.field,
          [=](const GivenField& given, Problem& problem) {
            plain.read(given, problem);
            if (!problem.constant_weights) problem.constant_quantisation = true;
          },
          [=](const Problem& problem, bool /*brief*/) {
            return problem.constant_weights ? plain.write(problem, true) : Written();
          }};
}

}  // namespace

FieldTable arithmetic_rows() {
  return {
      ignorable(dtype_row()),
      ignorable({{"bias", FieldKind::bias,
                  "false, true, a type or {dtype, per}; the bias gradient in bwd_weights"},
                 read_bias,
                 write_bias}),
      pre_ops_row(),
      post_ops_row(),
      quantities_row("scales", {&Problem::scales, TypeUse::scale, DataType::f32, 1}),
      quantities_row("zero_points", {&Problem::zero_points, TypeUse::zero_point, DataType::s32, 0}),
      ignorable(compute_row()),
      ignorable(member_row(&Problem::math, "math", "fast also allows inexact transforms")),
      member_row(&Problem::rounding, "rounding", "How a result is narrowed to a float type"),
      ignorable(member_row(&Problem::deterministic, "deterministic",
                           "Repeated runs must agree bit for bit")),
      ignorable(constant_weights_row()),
      constant_quantisation_row()};
}

}  // namespace assay
