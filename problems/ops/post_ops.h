// The steps that follow the sum, each applied to x, the value so far. Those without an operand may
// also be applied to an input, as pre-ops.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "problems/tensor/data_type.h"

namespace assay {

// a and b are the step's arguments. t is its operand: a tensor named "post" and the step's index.
enum class PostOpKind {
  relu,
  abs,
  tanh,
  sigmoid,
  swish,
  hardswish,
  gelu_erf,
  gelu_tanh,
  leaky_relu,  // x > 0 ? x : a * x
  elu,         // x > 0 ? x : a * (exp(x) - 1)
  clip,        // min(max(x, a), b)
  linear,      // a * x + b
  sum,         // x + a * (the output's prior contents, as stored, less the zero point)
  add,
  sub,
  mul,
  max,
  min,
  exp,
  log,
  sqrt,
  square,
  round,             // Ties go to even.
  mish,              // x * tanh(log(1 + exp(x)))
  soft_relu,         // log(1 + exp(a * x)) / a
  pow,               // a * x^b
  scaled_swish,      // x * sigmoid(a * x), written {swish: a}
  hardsigmoid,       // clip(a * x + b, 0, 1)
  scaled_hardswish,  // x * clip(a * x + b, 0, 1), written {hardswish: [a, b]}
  div,
  prelu,  // x > 0 ? x : x * t
  ge,     // x >= t ? 1 : 0, and so on
  gt,
  le,
  lt,
  eq,
  ne
};

// What follows a step's word: nothing, a, [a, b], the sum's options, or an operand.
enum class PostOpForm { plain, number, pair, sum, operand };

struct PostOpTraits {
  // nvcc cannot compile a member whose default is another member.
  constexpr PostOpTraits(PostOpKind kind, std::string_view name, PostOpForm form,
                         bool is_extension = false, std::string_view word = {})
      : kind(kind),
        name(name),
        form(form),
        is_extension(is_extension),
        word(word.empty() ? name : word) {}

  PostOpKind kind;
  std::string_view name;
  PostOpForm form;
  bool is_extension;      // See extensions.h.
  std::string_view word;  // In a suite. Kinds that share a word differ in form.
};

inline constexpr std::array<PostOpTraits, 37> kPostOps = {{
    {PostOpKind::relu, "relu", PostOpForm::plain},
    {PostOpKind::abs, "abs", PostOpForm::plain},
    {PostOpKind::tanh, "tanh", PostOpForm::plain},
    {PostOpKind::sigmoid, "sigmoid", PostOpForm::plain},
    {PostOpKind::swish, "swish", PostOpForm::plain},
    {PostOpKind::hardswish, "hardswish", PostOpForm::plain},
    {PostOpKind::gelu_erf, "gelu_erf", PostOpForm::plain},
    {PostOpKind::gelu_tanh, "gelu_tanh", PostOpForm::plain},
    {PostOpKind::leaky_relu, "leaky_relu", PostOpForm::number},
    {PostOpKind::elu, "elu", PostOpForm::number},
    {PostOpKind::clip, "clip", PostOpForm::pair},
    {PostOpKind::linear, "linear", PostOpForm::pair},
    {PostOpKind::sum, "sum", PostOpForm::sum},
    {PostOpKind::add, "add", PostOpForm::operand},
    {PostOpKind::sub, "sub", PostOpForm::operand},
    {PostOpKind::mul, "mul", PostOpForm::operand},
    {PostOpKind::max, "max", PostOpForm::operand},
    {PostOpKind::min, "min", PostOpForm::operand},
    {PostOpKind::exp, "exp", PostOpForm::plain, true},
    {PostOpKind::log, "log", PostOpForm::plain, true},
    {PostOpKind::sqrt, "sqrt", PostOpForm::plain, true},
    {PostOpKind::square, "square", PostOpForm::plain, true},
    {PostOpKind::round, "round", PostOpForm::plain, true},
    {PostOpKind::mish, "mish", PostOpForm::plain, true},
    {PostOpKind::soft_relu, "soft_relu", PostOpForm::number, true},
    {PostOpKind::pow, "pow", PostOpForm::pair, true},
    {PostOpKind::scaled_swish, "scaled_swish", PostOpForm::number, true, "swish"},
    {PostOpKind::hardsigmoid, "hardsigmoid", PostOpForm::pair, true},
    {PostOpKind::scaled_hardswish, "scaled_hardswish", PostOpForm::pair, true, "hardswish"},
    {PostOpKind::div, "div", PostOpForm::operand, true},
    {PostOpKind::prelu, "prelu", PostOpForm::operand, true},
    {PostOpKind::ge, "ge", PostOpForm::operand, true},
    {PostOpKind::gt, "gt", PostOpForm::operand, true},
    {PostOpKind::le, "le", PostOpForm::operand, true},
    {PostOpKind::lt, "lt", PostOpForm::operand, true},
    {PostOpKind::eq, "eq", PostOpForm::operand, true},
    {PostOpKind::ne, "ne", PostOpForm::operand, true},
}};

constexpr const PostOpTraits& traits_of(PostOpKind kind) {
  return kPostOps[static_cast<std::size_t>(kind)];
}

// A side tensor (a scale, zero point, bias or operand) lies beside a main one, and has one value
// for each block of it. These are the block sizes along the main tensor's axes, in a data file's
// order, such as batch, k, n. 0 means that one value serves the whole axis.
using BlockSizes = std::array<Index, 5>;

// Which of the output's axes a binary post-op's tensor has.
enum class Broadcast { scalar, channel, full, blocks };

struct PostOp {
  PostOpKind kind = PostOpKind::relu;
  float a = 0, b = 0;
  Broadcast broadcast = Broadcast::scalar;
  std::optional<DataType> sum_type;  // Reads the prior contents as another type of the same size.
  Index sum_zero_point = 0;
  DataType operand_type = DataType::f32;
  BlockSizes blocks{};  // With Broadcast::blocks.

  bool operator==(const PostOp&) const = default;
};

constexpr bool is_binary(PostOpKind kind) { return traits_of(kind).form == PostOpForm::operand; }

// A function of x alone.
constexpr bool is_activation(PostOpKind kind) {
  return !is_binary(kind) && kind != PostOpKind::sum;
}

std::string_view name(PostOpKind kind);
std::string_view name(Broadcast broadcast);

}  // namespace assay
