#include "problems/ops/signature.h"

#include <algorithm>
#include <utility>

#include "problems/ops/geometry/geometry.h"
#include "problems/ops/side_tensors.h"

namespace assay {
namespace {

// The shape with a convolution's group axis folded into the axis after it.
Dims file_shape(const Problem& problem, Dims shape, std::size_t group_axis) {
  if (!std::holds_alternative<Convolution>(problem.geometry)) return shape;
  shape[group_axis + 1] *= shape[group_axis];
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(group_axis));
  return shape;
}

bool reads_result(const Problem& problem) {
  const auto* gemm = std::get_if<Gemm>(&problem.geometry);
  return (gemm != nullptr && gemm->beta != 0) ||
         std::any_of(problem.post_ops.begin(), problem.post_ops.end(),
                     [](const PostOp& post_op) { return post_op.kind == PostOpKind::sum; });
}

Signature main_tensors(const Problem& problem) {
  const ByRole<View> views = main_views(problem);
  Signature tensors;
  for (const TensorRole role : roles_in(problem.direction)) {
    const bool is_weights = role == TensorRole::wei;
    const bool is_gradient = problem.direction != Direction::fwd &&
                             (role == TensorRole::dst || tensors.size() == kResult);
    tensors.push_back({.name = (is_gradient ? "diff_" : "") + std::string(name(role)),
                       .type = problem.types[role],
                       .view = views[role],
                       .file_shape = file_shape(problem, views[role].shape, is_weights ? 0 : 1),
                       .constant = is_weights && problem.constant_weights});
  }
  tensors[kResult].kind = TensorKind::result;
  tensors[kResult].access = reads_result(problem) ? Access::read_write : Access::write;
  return tensors;
}

TensorSpec vector_tensor(std::string name, DataType type, Index count, Access access,
                         TensorKind kind) {
  return {std::move(name), type, dense_view({count}), {count}, access, kind};
}

}  // namespace

ByRole<View> main_views(const Problem& problem) {
  return std::visit([&](const auto& geometry) { return views_of(problem, geometry); },
                    problem.geometry);
}

Index channel_count(const Problem& problem) {
  const bool of_src = problem.direction == Direction::bwd_data;
  if (const auto* conv = std::get_if<Convolution>(&problem.geometry)) {
    return of_src ? conv->ic : conv->oc;
  }
  if (const auto* ip = std::get_if<InnerProduct>(&problem.geometry))
    return of_src ? ip->ic : ip->oc;
  return std::get<Gemm>(problem.geometry).n;
}

Dims channel_strides(const Problem& problem) {
  const bool of_weights = problem.direction == Direction::bwd_weights;
  if (const auto* conv = std::get_if<Convolution>(&problem.geometry)) {
    Dims strides(3 + conv->axes.size(), 0);
    strides[of_weights ? 0 : 1] = channel_count(problem) / conv->groups;
    strides[of_weights && problem.op != Op::deconv ? 1 : 2] = 1;
    return strides;
  }
  if (const auto* ip = std::get_if<InnerProduct>(&problem.geometry)) {
    Dims strides(2 + (problem.direction == Direction::fwd ? 0 : ip->input.size()), 0);
    strides[of_weights ? 0 : 1] = 1;
    return strides;
  }
  return {0, 0, 1};
}

Signature signature(const Problem& problem) {
  Signature tensors = main_tensors(problem);
  const TensorRole result = roles_in(problem.direction)[kResult];
  const auto add = [&](std::string_view key, std::string name, TensorKind kind, TensorRole role,
                       const SideForm& form) {
    TensorSpec& side = tensors.emplace_back(side_tensor(key, problem, tensors, role, form));
    side.name = std::move(name);
    side.kind = kind;
    side.constant = kind != TensorKind::post_operand && problem.constant_weights &&
                    problem.constant_quantisation;
  };
  const auto add_quantities = [&](std::string_view key, const ByRole<Quantity>& quantities,
                                  const char* suffix, DataType usual, TensorKind kind) {
    for (const TensorRole role : kTensorRoles) {
      const Quantity& quantity = quantities[role];
      if (!quantity.present()) continue;
      add(key, std::string(name(role)) + suffix, kind, role, side_form(quantity, usual));
      if (quantity.kind == Quantity::Kind::number) tensors.back().number = quantity.number;
    }
  };

  if (problem.bias && problem.direction == Direction::bwd_weights) {
    tensors.push_back(vector_tensor("diff_bias", *problem.bias, channel_count(problem),
                                    Access::write, TensorKind::bias_gradient));
  } else if (problem.bias) {
    add("bias", "bias", TensorKind::bias, result, bias_form(problem));
  }
  add_quantities("scales", problem.scales, "_scale", DataType::f32, TensorKind::scale);
  add_quantities("zero_points", problem.zero_points, "_zero_point", DataType::s32,
                 TensorKind::zero_point);
  for (std::size_t i = 0; i < problem.post_ops.size(); ++i) {
    if (!is_binary(problem.post_ops[i].kind)) continue;
    add("post_ops", "post" + std::to_string(i), TensorKind::post_operand, result,
        side_form(problem.post_ops[i]));
  }
  if (!problem.row_groups.empty()) {
    tensors.push_back(vector_tensor("row_offsets", DataType::s32,
                                    std::ssize(problem.row_groups) + 1, Access::read,
                                    TensorKind::row_offsets));
  }
  return tensors;
}

std::optional<std::size_t> find_tensor(const Signature& tensors, std::string_view name) {
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].name == name) return i;
  }
  return std::nullopt;
}

Work work(const Problem& problem) {
  Work total;
  for (const TensorSpec& tensor : signature(problem)) {
    total.bytes += static_cast<double>(bytes_of(tensor.type, element_count(tensor.view)));
  }
  Dims factors;
  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry)) {
    factors = {gemm->batch, gemm->m, gemm->n, gemm->k};
  } else {
    // Each weight meets every image, at each position of the side with one window a position.
    const ByRole<View> views = main_views(problem);
    const Dims& windows = problem.op == Op::deconv ? views.src.shape : views.dst.shape;
    factors = {element_count(views.wei), windows[0]};
    for (std::size_t axis = 3; axis < windows.size(); ++axis) factors.push_back(windows[axis]);
  }
  total.multiply_adds = 1;
  for (const Index factor : factors) total.multiply_adds *= static_cast<double>(factor);
  return total;
}

}  // namespace assay
