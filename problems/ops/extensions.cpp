#include "problems/ops/extensions.h"

#include <algorithm>
#include <array>

namespace assay {
namespace {

template <class Test>
bool any_quantity(const Problem& problem, Test test) {
  return std::ranges::any_of(kTensorRoles, [&](TensorRole role) {
    return test(role, problem.scales[role]) || test(role, problem.zero_points[role]);
  });
}

bool has_four_bits(const Problem& problem) {
  return std::ranges::any_of(kTensorRoles,
                             [&](TensorRole role) { return bits_of(problem.types[role]) == 4; });
}

bool is_weight_only(const Problem& problem) {
  return problem.direction == Direction::fwd && is_float(problem.types.src) &&
         !is_float(problem.types.wei);
}

bool has_typed_sides(const Problem& problem) {
  const auto is_typed = [](const PostOp& step) { return step.operand_type != DataType::f32; };
  return any_quantity(problem,
                      [](TensorRole, const Quantity& side) { return side.type.has_value(); }) ||
         std::ranges::any_of(problem.post_ops, is_typed);
}

bool has_blocked_sides(const Problem& problem) {
  const auto is_blocked = [](TensorRole role, const Quantity& side) {
    return side.kind == Quantity::Kind::blocks ||
           (side.kind == Quantity::Kind::channel && role != TensorRole::wei);
  };
  return problem.bias_blocks || any_quantity(problem, is_blocked) ||
         std::ranges::count(problem.post_ops, Broadcast::blocks, &PostOp::broadcast) > 0;
}

bool has_more_post_ops(const Problem& problem) {
  return std::ranges::any_of(problem.post_ops, [](const PostOp& step) {
    return traits_of(step.kind).is_extension || step.sum_zero_point != 0;
  });
}

bool accumulates(const Problem& problem) {
  return problem.direction == Direction::bwd_weights && !problem.post_ops.empty();
}

bool has_strides(const Problem& problem) {
  const auto* conv = std::get_if<Convolution>(&problem.geometry);
  return conv != nullptr && (conv->dst_layout || conv->strides != ByRole<Dims>{});
}

struct Row {
  Extension extension;
  std::string_view name;
  bool (*is_used)(const Problem&);
};

constexpr std::array<Row, 10> kRows = {{
    {Extension::four_bit_types, "4-bit types", has_four_bits},
    {Extension::weight_only, "a float source with integer weights", is_weight_only},
    {Extension::typed_side_tensors, "scales, zero points or operands of other types",
     has_typed_sides},
    {Extension::blocked_side_tensors, "scales, zero points, biases or operands in blocks",
     has_blocked_sides},
    {Extension::row_groups, "row_groups", [](const Problem& p) { return !p.row_groups.empty(); }},
    {Extension::more_post_ops, "the further post-ops", has_more_post_ops},
    {Extension::pre_ops, "pre_ops",
     [](const Problem& p) { return p.pre_ops != ByRole<std::vector<PostOp>>{}; }},
    {Extension::accumulated_gradient, "an accumulated weight gradient", accumulates},
    {Extension::strides, "convolution tensors with strides or layouts of their own", has_strides},
    {Extension::changing_quantisation, "quantisation that changes between calls",
     [](const Problem& p) { return p.constant_weights && !p.constant_quantisation; }},
}};

}  // namespace

Extensions all_extensions() {
  Extensions all(kRows.size());
  std::ranges::transform(kRows, all.begin(), &Row::extension);
  return all;
}

Extensions extensions_of(const Problem& problem) {
  Extensions used;
  for (const Row& row : kRows) {
    if (row.is_used(problem)) used.push_back(row.extension);
  }
  return used;
}

std::string_view name(Extension extension) {
  return std::ranges::find(kRows, extension, &Row::extension)->name;
}

std::optional<std::string> unimplemented_extension(const Problem& problem,
                                                   const Extensions& implemented) {
  for (const Extension used : extensions_of(problem)) {
    if (std::ranges::count(implemented, used) == 0) {
      return "no support for " + std::string(name(used));
    }
  }
  return std::nullopt;
}

}  // namespace assay
