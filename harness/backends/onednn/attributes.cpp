#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <string_view>

#include "translation.h"

namespace assay::onednn {
namespace {

using dnnl::algorithm;
using plugin::Problem;
using plugin::require;

struct Step {
  std::string_view name;
  algorithm kind;
  // oneDNN's alpha and beta, where they are not the post-op's own two numbers.
  std::optional<std::array<float, 2>> parameters;
};

constexpr std::array<Step, 35> kSteps = {{
    {"relu", algorithm::eltwise_relu, {{0, 0}}},
    {"abs", algorithm::eltwise_abs},
    {"tanh", algorithm::eltwise_tanh},
    {"sigmoid", algorithm::eltwise_logistic},
    {"swish", algorithm::eltwise_swish, {{1, 0}}},
    {"hardswish", algorithm::eltwise_hardswish, {{1.0F / 6, 0.5F}}},
    {"gelu_erf", algorithm::eltwise_gelu_erf},
    {"gelu_tanh", algorithm::eltwise_gelu_tanh},
    {"leaky_relu", algorithm::eltwise_relu},
    {"elu", algorithm::eltwise_elu},
    {"clip", algorithm::eltwise_clip_v2},
    {"linear", algorithm::eltwise_linear},
    {"exp", algorithm::eltwise_exp},
    {"log", algorithm::eltwise_log},
    {"sqrt", algorithm::eltwise_sqrt},
    {"square", algorithm::eltwise_square},
    {"round", algorithm::eltwise_round},
    {"mish", algorithm::eltwise_mish},
    {"soft_relu", algorithm::eltwise_soft_relu},
    {"pow", algorithm::eltwise_pow},
    {"scaled_swish", algorithm::eltwise_swish},
    {"hardsigmoid", algorithm::eltwise_hardsigmoid},
    {"scaled_hardswish", algorithm::eltwise_hardswish},
    {"div", algorithm::binary_div},
    {"ge", algorithm::binary_ge},
    {"gt", algorithm::binary_gt},
    {"le", algorithm::binary_le},
    {"lt", algorithm::binary_lt},
    {"eq", algorithm::binary_eq},
    {"ne", algorithm::binary_ne},
    {"add", algorithm::binary_add},
    {"sub", algorithm::binary_sub},
    {"mul", algorithm::binary_mul},
    {"max", algorithm::binary_max},
    {"min", algorithm::binary_min},
}};

double real_or(Problem& problem, std::string_view name, double otherwise) {
  return problem.find_attribute(name) != nullptr ? problem.real(name) : otherwise;
}

void append_prelu(Problem& problem, const std::string& key, const ResultShape& shape,
                  dnnl::post_ops& steps, std::vector<Argument>& arguments) {
  const plugin::Tensor slopes = problem.tensor(key);
  const std::string_view broadcast = problem.text(key + "_broadcast");
  require(slopes.type == ASSAY_F32 && (broadcast == "scalar" || broadcast == "channel"),
          "oneDNN's prelu is given one f32 slope, or one for each channel");
  arguments.push_back({DNNL_ARG_ATTR_MULTIPLE_POST_OP(steps.len()) | DNNL_ARG_WEIGHTS,
                       operand_layout(problem, slopes, shape), slopes});
  steps.append_prelu(broadcast == "scalar" ? 0 : 1 << shape.channel_axis);
}

dnnl::post_ops read_post_ops(Problem& problem, const ResultShape& shape,
                             std::vector<Argument>& arguments) {
  dnnl::post_ops steps;
  const auto beta = static_cast<float>(real_or(problem, "beta", 0));
  if (beta != 0) steps.append_sum(beta);

  for (plugin::Index index = 0; index < problem.integer("post_ops"); ++index) {
    const std::string key = "post" + std::to_string(index);
    const std::string_view name = problem.text(key);
    const std::vector<double> numbers = problem.reals(key);
    const std::array own = {static_cast<float>(numbers.at(0)), static_cast<float>(numbers.at(1))};
    problem.find_attribute(key + "_kind");
    if (name == "prelu") {
      append_prelu(problem, key, shape, steps, arguments);
      continue;
    }
    if (name == "sum") {
      const AssayAttribute* zero_point = problem.find_attribute(key + "_zero_point");
      const AssayAttribute* type = problem.find_attribute(key + "_dtype");
      steps.append_sum(own[0],
                       zero_point != nullptr ? static_cast<int>(zero_point->integers[0]) : 0,
                       type != nullptr ? data_type(static_cast<AssayType>(type->integers[0]))
                                       : dnnl::memory::data_type::undef);
      continue;
    }
    const auto* step = std::ranges::find(kSteps, name, &Step::name);
    require(step != kSteps.end(), "oneDNN has no post-op " + std::string(name));
    if (const auto operand = problem.find_tensor(key)) {
      problem.find_attribute(key + "_broadcast");
      const dnnl::memory::desc layout = operand_layout(problem, *operand, shape);
      arguments.push_back(
          {DNNL_ARG_ATTR_MULTIPLE_POST_OP(steps.len()) | DNNL_ARG_SRC_1, layout, operand});
      steps.append_binary(step->kind, layout);
    } else {
      const std::array parameters = step->parameters.value_or(own);
      steps.append_eltwise(step->kind, parameters[0], parameters[1]);
    }
  }
  return steps;
}

// The axes that a scale or a zero point varies along, and a matmul's block sizes along the last
// two.
struct Variation {
  int mask = 0;
  plugin::Dims groups;
};

Variation variation_of(Problem& problem, const plugin::Tensor& side, const std::string& role,
                       const ResultShape& shape) {
  problem.find_attribute(side.name + "_type");
  const AssayAttribute* blocks = problem.find_attribute(side.name + "_blocks");
  if (problem.text(side.name) != "blocks") {
    if (problem.text(side.name) != "channel") return {};
    return {role == "wei" ? shape.weight_channel_mask : 1 << shape.channel_axis};
  }
  const plugin::Dims extents = problem.tensor(role).shape;
  Variation variation;
  if (!shape.is_matmul) {
    plugin::Dims by_channel = role == "wei" ? plugin::Dims{} : shape.sizes_of(extents);
    for (std::size_t axis = 0; axis < by_channel.size(); ++axis)
      by_channel[axis] = axis == 1 ? by_channel[axis] : 1;
    require(role != "wei" && shape.sizes_of(side.shape) == by_channel,
            "only oneDNN's matmul has scales or zero points in blocks");
    return {0b10};
  }
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const plugin::Index block =
        std::min(blocks->integers[axis], std::max<plugin::Index>(extents[axis], 1));
    require(extents[axis] % block == 0, "oneDNN has no partial blocks");
    require(axis > 0 || block == 1 || side.shape[0] == 1, "oneDNN has no blocks of batches");
    if (side.shape[axis] > 1) variation.mask |= 1 << axis;
    if (side.shape[axis] > 1 && block > 1) variation.groups = {0, 0};
  }
  if (variation.groups.empty()) return variation;
  return {variation.mask | 0b110,
          {extents[1] / std::max<plugin::Index>(side.shape[1], 1),
           extents[2] / std::max<plugin::Index>(side.shape[2], 1)}};
}

void read_quantities(Problem& problem, const ResultShape& shape, dnnl::primitive_attr& attributes,
                     std::vector<Argument>& arguments) {
  // oneDNN has no alpha: it takes the place of the first factor's scale that is free.
  auto alpha = static_cast<float>(real_or(problem, "alpha", 1));
  for (const auto& [role, id] : {std::pair<std::string, int>{"wei", DNNL_ARG_WEIGHTS},
                                 {"src", DNNL_ARG_SRC},
                                 {"dst", DNNL_ARG_DST}}) {
    const auto flat = [](const plugin::Tensor& tensor) {
      return row_major({std::reduce(tensor.shape.begin(), tensor.shape.end(), plugin::Index{1},
                                    std::multiplies())},
                       tensor.type);
    };
    if (const auto scale = problem.find_tensor(role + "_scale")) {
      const Variation along = variation_of(problem, *scale, role, shape);
      attributes.set_scales(id, along.mask, along.groups, data_type(scale->type));
      arguments.push_back({DNNL_ARG_ATTR_SCALES | id, flat(*scale), scale});
    } else if (alpha != 1 && id != DNNL_ARG_DST) {
      attributes.set_scales_mask(id, 0);
      arguments.push_back({DNNL_ARG_ATTR_SCALES | id, row_major({1}, ASSAY_F32), {}, alpha});
      alpha = 1;
    }
    if (const auto zero_point = problem.find_tensor(role + "_zero_point")) {
      const Variation along = variation_of(problem, *zero_point, role, shape);
      attributes.set_zero_points(id, along.mask, along.groups, data_type(zero_point->type));
      arguments.push_back({DNNL_ARG_ATTR_ZERO_POINTS | id, flat(*zero_point), zero_point});
    }
  }
  require(alpha == 1, "oneDNN has no alpha beside a src and a wei scale");
}

// A mode applies to both factors. Where `compute` names no such mode, strict is within it.
dnnl::fpmath_mode read_math_mode(Problem& problem) {
  const std::string_view type = problem.text("compute");
  if (type == "tf32") return dnnl::fpmath_mode::tf32;
  if (type == "bf16") return dnnl::fpmath_mode::bf16;
  return type == "f16" ? dnnl::fpmath_mode::f16 : dnnl::fpmath_mode::strict;
}

}  // namespace

dnnl::memory::desc operand_layout(Problem& problem, const plugin::Tensor& operand,
                                  const ResultShape& shape) {
  problem.find_attribute(operand.name + "_type");
  problem.find_attribute(operand.name + "_blocks");
  const plugin::Dims result = shape.result.get_dims();
  plugin::Dims sizes(result.size(), 1);
  if (operand.shape.size() == 1) {
    sizes[shape.channel_axis] = operand.shape[0];
    return row_major(sizes, operand.type);
  }
  sizes = shape.sizes_of(operand.shape);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    require(sizes[axis] == 1 || sizes[axis] == result[axis],
            "oneDNN's biases and operands have no blocks");
  }
  return shape.layout_of(sizes, operand.type);
}

dnnl::primitive_attr read_attributes(Problem& problem, const ResultShape& shape,
                                     std::vector<Argument>& arguments) {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  attributes.set_deterministic(problem.integer("deterministic") != 0);

  // Its kernels take the scales and the bias at each call. Weights are decompressed on request.
  problem.find_attribute("constant_quantisation");
  problem.find_attribute("src_type");
  const AssayAttribute* weights = problem.find_attribute("wei_type");
  const std::optional<plugin::Tensor> src = problem.find_tensor("src");
  const bool decompresses =
      weights != nullptr && src &&
      (src->type == ASSAY_F32 || src->type == ASSAY_BF16 || src->type == ASSAY_F16);
  attributes.set_fpmath_mode(read_math_mode(problem), decompresses);
  attributes.set_post_ops(read_post_ops(problem, shape, arguments));
  read_quantities(problem, shape, attributes, arguments);
  if (problem.text("rounding") == "stochastic") {
    attributes.set_rounding_mode(shape.id, dnnl::rounding_mode::stochastic);
    // Any seed will do, so the bits of a float serve.
    arguments.push_back({DNNL_ARG_ATTR_ROUNDING_SEED, row_major({1}, ASSAY_S32), {}, 1});
  }
  return attributes;
}

}  // namespace assay::onednn
