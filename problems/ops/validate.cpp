// The checks on a problem's arithmetic. Each geometry's own file has those on its sizes.
#include <algorithm>
#include <cmath>

#include "problems/ops/geometry/geometry.h"
#include "problems/ops/side_tensors.h"

namespace assay {
namespace {

bool is_small_integer(DataType type) { return !is_float(type) && bits_of(type) <= 8; }

void require_use(std::string_view key, std::string_view what, DataType type, TypeUse use) {
  require(type != DataType::tf32 || use == TypeUse::compute, key,
          "tf32 is not a stored type; use f32, with compute: tf32");
  if (serves_as(type, use)) return;
  require(false, key, "{} is {}; it must be {}", what, name(type), joined(type_names(use)));
}

void validate_types(const Problem& problem) {
  const bool forward = problem.direction == Direction::fwd;
  require(forward || (problem.op != Op::gemm && problem.op != Op::qlinearconv), "dir",
          "{} has no backward pass; use dir: fwd", name(problem.op));
  const auto [first_role, second_role, result] = roles_in(problem.direction);
  const DataType first = problem.types[first_role], second = problem.types[second_role];
  for (const DataType type : {first, second}) {
    require_use("dtype", "the dtype of an input", type, TypeUse::input);
  }
  require_use("dtype", "the dtype of the output", problem.types[result], TypeUse::output);
  const bool integer_weights =
      forward && is_small_integer(second) && (is_float(first) || is_small_integer(first));
  require(integer_weights || (is_float(first) && is_float(second)), "dtype",
          "the inputs of {} are {} and {}; make both float, or, for dir: fwd only, make wei or "
          "both integers of 4 or 8 bits",
          name(problem.direction), name(first), name(second));
  if (!problem.compute) return;
  for (const DataType type : {problem.compute->src, problem.compute->wei}) {
    require(serves_as(type, TypeUse::compute), "compute",
            "compute is {}; it must be tf32, bf16, f16 or an f8 type, or be left out", name(type));
  }
}

void validate_qlinearconv(const Problem& problem) {
  for (const TensorRole role : kTensorRoles) {
    require(problem.types[role] == DataType::u8 || problem.types[role] == DataType::s8, "dtype",
            "qlinearconv takes only u8 and s8; use op: conv for other types");
    for (const auto& [key, quantity] : {std::pair{"scales", problem.scales[role]},
                                        std::pair{"zero_points", problem.zero_points[role]}}) {
      require(quantity.present(), key, "qlinearconv needs {} for src, wei and dst", key);
      require(quantity.kind != Quantity::Kind::channel || role == TensorRole::wei, key,
              "in qlinearconv only wei can have {} by channel; use tensor for {}", key, name(role));
      require(quantity.kind != Quantity::Kind::blocks && !quantity.type, key,
              "qlinearconv's {} are tensor, channel or a number; use op: conv for others", key);
    }
  }
  require(problem.bias.value_or(DataType::s32) == DataType::s32 && !problem.bias_blocks, "bias",
          "qlinearconv's bias is s32, one for each channel; use bias: true");
  require(problem.post_ops.empty(), "post_ops", "qlinearconv has no post-ops; use op: conv");
}

void validate_blocks(std::string_view key, const Problem& problem, TensorRole role,
                     const SideForm& form) {
  const std::vector<std::string_view> names = axis_names(problem, role);
  for (std::size_t axis = 0; axis < form.blocks.size(); ++axis) {
    const bool is_named =
        form.per == Broadcast::blocks && axis < names.size() && !names[axis].empty();
    require(form.blocks[axis] == 0 || (is_named && form.blocks[axis] > 0), key,
            "{}: {} cannot have a block size of {} along its axis {}; make it 0", key, name(role),
            form.blocks[axis], axis);
  }
}

void validate_bias(const Problem& problem) {
  require(!problem.bias || problem.direction != Direction::bwd_data, "bias",
          "bwd_data has no bias; remove it");
  require(!problem.bias_blocks || (problem.bias && problem.direction == Direction::fwd), "bias",
          "only a bias in dir: fwd can have blocks; use true or a type for one value a channel");
  if (!problem.bias) return;
  require_use("bias", "the type of the bias", *problem.bias, TypeUse::output);
  validate_blocks("bias", problem, TensorRole::dst, bias_form(problem));
}

void validate_arguments(std::string_view key, const PostOp& step) {
  require(std::isfinite(step.a) && std::isfinite(step.b), key, "the arguments of {} must be finite",
          name(step.kind));
  require(step.kind != PostOpKind::clip || step.a <= step.b, key,
          "clip's bounds are {} and {}; put the lower one first", step.a, step.b);
  require(step.kind != PostOpKind::soft_relu || step.a != 0, key,
          "soft_relu divides by its argument, which is 0; use 1 for the usual form");
}

void validate_post_ops(const Problem& problem) {
  const std::vector<PostOp>& steps = problem.post_ops;
  const bool accumulates = steps.size() == 1 && steps[0].kind == PostOpKind::sum;
  require(problem.direction != Direction::bwd_weights || steps.empty() || accumulates, "post_ops",
          "bwd_weights takes one post-op, sum; remove the others");
  const TensorRole role = roles_in(problem.direction)[kResult];
  const DataType result = problem.types[role];
  for (const PostOp& step : steps) {
    validate_arguments("post_ops", step);
    const DataType read_as = step.sum_type.value_or(result);
    require(bits_of(read_as) == bits_of(result) && serves_as(read_as, TypeUse::output), "post_ops",
            "sum cannot read the {} output as {}; use a stored type of the same size", name(result),
            name(read_as));
    const auto zero_point = static_cast<double>(step.sum_zero_point);
    require(round_to(DataType::s32, zero_point) == zero_point, "post_ops",
            "the zero point of sum is {}; it must fit an s32", step.sum_zero_point);
    require_use("post_ops", "the dtype of an operand in post_ops", step.operand_type,
                TypeUse::output);
    validate_blocks("post_ops", problem, role, side_form(step));
  }
}

void validate_pre_ops(const Problem& problem) {
  for (const TensorRole role : kTensorRoles) {
    if (problem.pre_ops[role].empty()) continue;
    require(role != roles_in(problem.direction)[kResult], "pre_ops",
            "pre_ops are for the inputs, and {} is the output of {}; use post_ops for it",
            name(role), name(problem.direction));
    require(is_float(problem.types[role]), "pre_ops",
            "pre_ops are for float inputs, and {} is {}; remove them", name(role),
            name(problem.types[role]));
    for (const PostOp& step : problem.pre_ops[role]) {
      require(is_activation(step.kind), "pre_ops",
              "pre_ops cannot hold {}, which has an operand; use steps such as relu or linear",
              name(step.kind));
      validate_arguments("pre_ops", step);
    }
  }
}

void validate_quantisation(const Problem& problem, TensorRole role) {
  const DataType type = problem.types[role];
  const Quantity &scale = problem.scales[role], &zero_point = problem.zero_points[role];
  const auto check = [&](std::string_view key, const Quantity& quantity, TypeUse use) {
    if (!quantity.present()) return;
    require(problem.direction == Direction::fwd, key, "{} are for dir: fwd only; remove them", key);
    if (quantity.type) {
      require_use(key, fmt::format("the dtype of {}'s {}", name(role), key), *quantity.type, use);
      require(quantity.kind != Quantity::Kind::number, key, "a number in {} has no dtype", key);
    }
    validate_blocks(key, problem, role, side_form(quantity, DataType::f32));
  };
  check("scales", scale, TypeUse::scale);
  check("zero_points", zero_point, TypeUse::zero_point);
  require(role != TensorRole::src || scale.kind != Quantity::Kind::channel, "scales",
          "only wei and dst can have scales by channel; for src use tensor, or name an axis, as "
          "in {{per: {{batch: 1}}}}");
  require(scale.kind != Quantity::Kind::number || (scale.number > 0 && std::isfinite(scale.number)),
          "scales", "the scale of {} is {}; it must be above 0", name(role), scale.number);
  require(!zero_point.present() || role == TensorRole::dst || !is_float(type), "zero_points",
          "{} is {}, and a float input has no zero point; remove it", name(role), name(type));
  const DataType range = is_float(type) ? DataType::s32 : type;
  require(lowest(range) <= zero_point.number && zero_point.number <= highest(range), "zero_points",
          "the zero point of {} is {:.0f}; for {} it must be from {:.0f} to {:.0f}", name(role),
          zero_point.number, name(type), lowest(range), highest(range));
}

void validate_tensors(const Problem& problem) {
  const Signature tensors = signature(problem);
  bool scales_terms = false;
  for (const TensorSpec& tensor : tensors) {
    Dims sizes = {kHeadroom};
    for (const Index size : tensor.view.shape) sizes.push_back(std::max<Index>(size, 1));
    product(sizes);
    if (!varies_within_sum(problem, tensor)) continue;
    const bool is_scale = tensor.kind == TensorKind::scale;
    scales_terms |= is_scale;
    if (!std::holds_alternative<Convolution>(problem.geometry)) continue;
    const Dims& strides = tensor.beside->strides;
    const bool by_channel =
        !is_scale && tensor.beside->parent == kFirstFactor &&
        std::count(strides.begin() + 3, strides.end(), 0) == std::ssize(strides) - 3;
    require(by_channel, is_scale ? "scales" : "zero_points",
            "{} changes along an axis that {} sums over, which only gemm and ip allow; take ic "
            "and spatial out of its per",
            tensor.name, name(problem.op));
  }
  require(!problem.compute || is_float(tensors[kFirstFactor].type) || scales_terms, "compute",
          "compute is for float inputs only, or ones that are scaled in blocks; remove it");
}

}  // namespace

void validate(const Problem& problem) {
  validate_types(problem);
  if (problem.op == Op::qlinearconv) validate_qlinearconv(problem);
  require(!problem.constant_weights || problem.direction != Direction::bwd_weights,
          "constant_weights", "bwd_weights computes the weights; set constant_weights to false");
  require(problem.row_groups.empty() || problem.op == Op::gemm, "row_groups",
          "row_groups are for gemm only; remove them");
  try {
    std::visit([&](const auto& geometry) { validate_geometry(problem, geometry); },
               problem.geometry);
    validate_bias(problem);
    validate_post_ops(problem);
    validate_pre_ops(problem);
    for (const TensorRole role : kTensorRoles) validate_quantisation(problem, role);
    validate_tensors(problem);
  } catch (const std::overflow_error&) {
    throw ProblemError("op", "the sizes overflow 64 bits when multiplied; make them smaller");
  }
}

}  // namespace assay
