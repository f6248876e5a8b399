#include "problems/ops/text/post_op_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "problems/ops/side_tensors.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

TensorRole result_of(const Problem& problem) { return roles_in(problem.direction)[kResult]; }

std::string example(const PostOpTraits& row) {
  if (row.form == PostOpForm::plain) return fmt::format("written as {} alone", row.word);
  const char* argument = row.form == PostOpForm::operand ? "channel"
                         : row.form == PostOpForm::pair  ? "[0, 6]"
                                                         : "0.5";
  return fmt::format("written like {{{}: {}}}", row.word, argument);
}

const PostOpTraits& find_step(std::string_view key, const Value& item) {
  if (!item.is_scalar() && item.keys.size() != 1) {
    reject(key, item, "one step for each item, as in [relu, {clip: [0, 6]}]");
  }
  std::vector<std::string_view> choices;
  for (const PostOpTraits& row : kPostOps) {
    if (row.word == row.name) choices.push_back(row.word);
  }
  const std::string_view word =
      choices[read_word(key, item.is_scalar() ? item : Value::of_text(item.keys[0]), choices)];
  for (const PostOpTraits& row : kPostOps) {
    if (row.word == word && item.is_scalar() == (row.form == PostOpForm::plain)) return row;
  }
  reject(key, item, example(*std::ranges::find(kPostOps, word, &PostOpTraits::word)));
}

void read_sum(std::string_view key, const Value& options, PostOp& sum) {
  sum.a = 1;
  for (std::size_t i = 0; i < options.keys.size(); ++i) {
    const Value& value = options.items[i];
    const std::size_t option =
        read_word(key, Value::of_text(options.keys[i]), {"scale", "dtype", "zero_point"});
    if (option == 0) sum.a = read_real(key, value);
    if (option == 1) sum.sum_type = read_type(key, value, TypeUse::output);
    if (option == 2) sum.sum_zero_point = read_integer(key, value);
  }
}

PostOp read_step(std::string_view key, const Value& item, const Problem& problem) {
  const PostOpTraits& row = find_step(key, item);
  PostOp step{.kind = row.kind};
  if (row.form == PostOpForm::plain) return step;

  const Value& argument = item.items[0];
  if (row.form == PostOpForm::operand) {
    const SideForm form =
        read_side(key, argument, problem, result_of(problem), {}, TypeUse::output);
    step.broadcast = form.per;
    step.operand_type = form.type;
    step.blocks = form.blocks;
  } else if (row.form == PostOpForm::pair) {
    if (argument.kind != Value::Kind::list || argument.items.size() != 2) {
      reject(key, item, example(row));
    }
    step.a = read_real(key, argument.items[0]);
    step.b = read_real(key, argument.items[1]);
  } else if (row.form == PostOpForm::sum && argument.kind == Value::Kind::map) {
    read_sum(key, argument, step);
  } else {
    step.a = read_real(key, argument);
  }
  return step == PostOp{PostOpKind::scaled_swish, 1} ? PostOp{PostOpKind::swish} : step;
}

Value argument_value(const PostOp& step, const Problem& problem) {
  if (is_binary(step.kind)) {
    return side_value(side_form(step), problem, result_of(problem), DataType::f32, "scalar");
  }
  if (traits_of(step.kind).form == PostOpForm::pair) {
    return Value::of_list({Value::of_real(step.a), Value::of_real(step.b)});
  }
  if (!step.sum_type && step.sum_zero_point == 0) return Value::of_real(step.a);
  Value options = Value().set("scale", Value::of_real(step.a));
  if (step.sum_type) options.set("dtype", Value::of_text(name(*step.sum_type)));
  if (step.sum_zero_point != 0) options.set("zero_point", Value::of_integer(step.sum_zero_point));
  return options;
}

}  // namespace

std::vector<PostOp> read_steps(std::string_view key, const Value& list, const Problem& problem) {
  if (list.kind != Value::Kind::list) return {read_step(key, list, problem)};
  std::vector<PostOp> steps;
  for (const Value& item : list.items) steps.push_back(read_step(key, item, problem));
  return steps;
}

Value steps_value(const std::vector<PostOp>& steps, const Problem& problem) {
  Value list = Value::of_list({});
  for (const PostOp& step : steps) {
    const PostOpTraits& row = traits_of(step.kind);
    list.items.push_back(row.form == PostOpForm::plain
                             ? Value::of_text(row.word)
                             : Value().set(row.word, argument_value(step, problem)));
  }
  return list;
}

}  // namespace assay
