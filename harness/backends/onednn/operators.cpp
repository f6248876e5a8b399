// Activations stay in the problem's layout. oneDNN chooses the layout of weights wherever a user
// would let it: when they are constant, and in every convolution, whose fast kernels need that.
#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "translation.h"

namespace assay::onednn {
namespace {

using plugin::Dims;
using plugin::Index;
using plugin::Problem;
using plugin::require;
using plugin::Tensor;
using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;

enum class Direction { fwd, bwd_data, bwd_weights };

// An operator's tensors by forward role, whichever of them are gradients.
struct Roles {
  Direction direction = Direction::fwd;
  Argument src, wei, dst;
  std::optional<Argument> bias;

  Layout bias_layout() const { return bias ? bias->layout : Layout(); }
};

Roles read_roles(Problem& problem) {
  const auto either = [&](const std::string& name, int id, int gradient_id) {
    if (auto tensor = problem.find_tensor(name)) return Argument{id, {}, tensor};
    return Argument{gradient_id, {}, problem.find_tensor("diff_" + name)};
  };
  Roles roles{.src = either("src", DNNL_ARG_SRC, DNNL_ARG_DIFF_SRC),
              .wei = either("wei", DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_WEIGHTS),
              .dst = either("dst", DNNL_ARG_DST, DNNL_ARG_DIFF_DST)};
  Argument bias = either("bias", DNNL_ARG_BIAS, DNNL_ARG_DIFF_BIAS);
  if (bias.tensor) {
    bias.layout = row_major(bias.tensor->shape, bias.tensor->type);
    roles.bias = bias;
  }
  if (problem.find_attribute("dir") != nullptr && problem.text("dir") != "fwd") {
    roles.direction =
        problem.text("dir") == "bwd_data" ? Direction::bwd_data : Direction::bwd_weights;
  }
  return roles;
}

std::vector<Argument> arguments_of(const Roles& roles) {
  std::vector<Argument> arguments = {roles.src, roles.wei, roles.dst};
  if (roles.bias) arguments.push_back(*roles.bias);
  return arguments;
}

Layout strided(const Tensor& tensor) {
  if (tensor.empty()) return row_major(tensor.shape, tensor.type);
  return {tensor.shape, data_type(tensor.type), tensor.strides};
}

Layout any_layout(const Layout& layout) {
  return {layout.get_dims(), layout.get_data_type(), Tag::any};
}

// By tag, because strides leave the layout ambiguous where an extent is 1.
Layout activation(const Dims& shape, AssayType type, std::string_view layout) {
  if (layout == "channels_first") return row_major(shape, type);
  constexpr std::array kChannelsLast = {Tag::nc, Tag::nwc, Tag::nhwc, Tag::ndhwc};
  return {shape, data_type(type), kChannelsLast.at(shape.size() - 2)};
}

Dims with_groups_merged(Dims shape) {
  shape[2] *= shape[1];
  shape.erase(shape.begin() + 1);
  return shape;
}

ResultShape result_shape(const Roles& roles, std::string_view layout, int weight_channel_mask) {
  const Argument& result = roles.direction == Direction::fwd        ? roles.dst
                           : roles.direction == Direction::bwd_data ? roles.src
                                                                    : roles.wei;
  ResultShape shape{.id = result.id, .result = result.layout};
  shape.weight_channel_mask = weight_channel_mask;
  shape.sizes_of = [rank = static_cast<std::size_t>(result.layout.get_ndims())](Dims sizes) {
    return sizes.size() > rank ? with_groups_merged(std::move(sizes)) : sizes;
  };
  shape.layout_of = [layout](const Dims& sizes, AssayType type) {
    return activation(sizes, type, layout);
  };
  return shape;
}

bool is_reference(const dnnl::primitive_desc& primitive) {
  return std::string_view(primitive.impl_info_str()).starts_with("ref");
}

// Its reference kernels are offered only where it has nothing else: they take far too long to time.
dnnl::primitive_desc choose(dnnl::primitive_desc primitive, const Way& way) {
  if (way.offered != nullptr) {
    do {
      const std::string name = primitive.impl_info_str();
      if (way.offered->empty() ||
          (!is_reference(primitive) && std::ranges::count(*way.offered, name) == 0))
        way.offered->push_back(name);
    } while (primitive.next_impl());
  }
  while (!way.implementation.empty() && way.implementation != primitive.impl_info_str())
    require(primitive.next_impl(), "oneDNN does not offer the schedule's implementation");
  return primitive;
}

// The three directions of one operator. Their constructors differ between operators only in the
// algorithm and the geometry, both of which an inner product lacks.
template <class Forward, class BackwardData, class BackwardWeights, dnnl::algorithm... kAlgorithm>
struct Directions {
  template <class... Geometry>
  static dnnl::primitive_desc describe(const dnnl::engine& engine, const Way& way,
                                       const Roles& roles, const Layout& weights,
                                       const dnnl::primitive_attr& attributes,
                                       const Geometry&... geometry) {
    const Layout &src = roles.src.layout, &dst = roles.dst.layout, bias = roles.bias_layout();
    if (roles.direction == Direction::fwd) {
      return choose(typename Forward::primitive_desc(engine, dnnl::prop_kind::forward_inference,
                                                     kAlgorithm..., src, weights, bias, dst,
                                                     geometry..., attributes),
                    way);
    }
    // A forward pass is required as a hint, and must outlive the choice. In f32 it exists whatever
    // types the gradient has.
    const auto as_f32 = [](const Layout& layout) {
      return Layout(layout.get_dims(), dnnl::memory::data_type::f32, Tag::any);
    };
    const typename Forward::primitive_desc hint(engine, dnnl::prop_kind::forward_training,
                                                kAlgorithm..., as_f32(src), as_f32(weights),
                                                as_f32(dst), geometry...);
    if (roles.direction == Direction::bwd_data) {
      return choose(typename BackwardData::primitive_desc(engine, kAlgorithm..., src, weights, dst,
                                                          geometry..., hint, attributes),
                    way);
    }
    return choose(
        typename BackwardWeights::primitive_desc(engine, kAlgorithm..., src, weights, bias, dst,
                                                 geometry..., hint, attributes),
        way);
  }
};

template <dnnl::algorithm kAlgorithm>
using Convolution = Directions<dnnl::convolution_forward, dnnl::convolution_backward_data,
                               dnnl::convolution_backward_weights, kAlgorithm>;
using Deconvolution =
    Directions<dnnl::deconvolution_forward, dnnl::deconvolution_backward_data,
               dnnl::deconvolution_backward_weights, dnnl::algorithm::deconvolution_direct>;
using InnerProduct = Directions<dnnl::inner_product_forward, dnnl::inner_product_backward_data,
                                dnnl::inner_product_backward_weights>;

Translation convolution(Problem& problem, const dnnl::engine& engine, const Way& way) {
  const bool transposed = problem.op() == "deconv";
  const bool grouped = problem.integer("groups") > 1;
  const std::string_view layout = problem.text("layout");
  require(layout != "groups_first" || !grouped, "oneDNN has no groups_first layout");

  Roles roles = read_roles(problem);
  for (Argument* argument : {&roles.src, &roles.dst}) {
    argument->layout =
        activation(with_groups_merged(argument->tensor->shape), argument->tensor->type, layout);
  }
  // oneDNN's weights are [groups,] output channel, input channel, kernel, in both operators.
  Tensor weights = *roles.wei.tensor;
  for (Dims* sizes : {&weights.shape, &weights.strides}) {
    if (transposed) std::swap((*sizes)[1], (*sizes)[2]);
    if (!grouped) sizes->erase(sizes->begin());
  }
  roles.wei.layout = strided(weights);

  const Dims stride = problem.integers("stride"), begin = problem.integers("pad_begin");
  Dims gaps = problem.integers("dilation"), end = problem.integers("pad_end");
  for (std::size_t axis = 0; axis < stride.size(); ++axis) {
    gaps[axis] -= 1;
    if (transposed) end[axis] -= problem.integers("output_padding")[axis];
  }

  Translation translation{.arguments = arguments_of(roles)};
  const dnnl::primitive_attr attributes = read_attributes(
      problem, result_shape(roles, layout, grouped ? 0b11 : 0b1), translation.arguments);
  const auto describe = [&](auto directions) {
    return directions.describe(engine, way, roles, any_layout(roles.wei.layout), attributes, stride,
                               gaps, begin, end);
  };
  if (transposed) {
    translation.primitive = describe(Deconvolution());
  } else if (problem.text("math") == "fast") {  // `auto` may choose Winograd.
    translation.primitive = describe(Convolution<dnnl::algorithm::convolution_auto>());
  } else {
    translation.primitive = describe(Convolution<dnnl::algorithm::convolution_direct>());
  }
  return translation;
}

// Weights that change with each call are read in place, unless only a reference kernel can.
template <class Describe>
dnnl::primitive_desc with_best_weights(const Argument& weights, const Way& way, Describe describe) {
  if (!weights.tensor->constant) {
    try {
      if (!is_reference(describe(weights.layout, Way{}))) return describe(weights.layout, way);
    } catch (const dnnl::error& error) {
      if (error.status != dnnl_unimplemented) throw;
    }
  }
  return describe(any_layout(weights.layout), way);
}

Translation inner_product(Problem& problem, const dnnl::engine& engine, const Way& way) {
  const std::string_view layout = problem.text("layout");
  Roles roles = read_roles(problem);
  for (Argument* argument : {&roles.src, &roles.dst}) {
    argument->layout = activation(argument->tensor->shape, argument->tensor->type, layout);
  }
  roles.wei.layout = strided(*roles.wei.tensor);

  Translation translation{.arguments = arguments_of(roles)};
  const dnnl::primitive_attr attributes =
      read_attributes(problem, result_shape(roles, layout, 0b1), translation.arguments);
  translation.primitive =
      with_best_weights(roles.wei, way, [&](const Layout& weights, const Way& tried) {
        return InnerProduct::describe(engine, tried, roles, weights, attributes);
      });
  return translation;
}

// A batch of matrices, or of their transposes. A batch of one has no stride of its own.
Layout matrices(Tensor tensor, bool transpose) {
  if (transpose) {
    std::swap(tensor.shape[1], tensor.shape[2]);
    std::swap(tensor.strides[1], tensor.strides[2]);
  }
  if (tensor.shape[0] == 1) {
    tensor.strides[0] =
        std::max(tensor.shape[1] * tensor.strides[1], tensor.shape[2] * tensor.strides[2]);
  }
  return strided(tensor);
}

Translation matrix_product(Problem& problem, const dnnl::engine& engine, const Way& way) {
  require(problem.integer("batch") == 1 || problem.integer("stride_c") != 0,
          "oneDNN cannot sum a batch into one C");
  Roles roles = read_roles(problem);

  // Its fast kernels write rows, so a column-major product goes as C' = B' A' where the factors
  // can change places.
  const AssayType type = roles.src.tensor->type;
  const auto is_one_value = [&problem](const char* side) {
    return problem.text(side) != "channel" && problem.text(side) != "blocks";
  };
  const bool transpose =
      problem.text("order") == "col" && type == roles.wei.tensor->type && type != ASSAY_S8 &&
      type != ASSAY_U8 &&
      std::ranges::all_of(std::array{"src_scale", "wei_scale", "dst_scale", "dst_zero_point"},
                          is_one_value);
  if (transpose) std::swap(roles.src.tensor, roles.wei.tensor);
  for (Argument* argument : {&roles.src, &roles.wei, &roles.dst}) {
    argument->layout = matrices(*argument->tensor, transpose);
  }

  // Its guide rules both out, though some of its kernels accept them.
  const Tensor& result = *roles.dst.tensor;
  require(transpose || problem.text("order") == "row", "oneDNN's matmul writes rows");
  const auto is_f8 = [](AssayType one) { return one == ASSAY_F8_E4M3 || one == ASSAY_F8_E5M2; };
  require(!is_f8(result.type) || (is_f8(type) && is_f8(roles.wei.tensor->type)),
          "oneDNN's matmul has f8 results of f8 inputs only");

  const ResultShape shape{.result = roles.dst.layout,
                          .channel_axis = transpose ? 1U : 2U,
                          .weight_channel_mask = 0b100,
                          .is_matmul = true,
                          .sizes_of =
                              [transpose](const Dims& sizes) {
                                return transpose ? Dims{sizes[0], sizes[2], sizes[1]} : sizes;
                              },
                          .layout_of = row_major};
  if (roles.bias) roles.bias->layout = operand_layout(problem, *roles.bias->tensor, shape);

  Translation translation{.arguments = arguments_of(roles)};
  const dnnl::primitive_attr attributes = read_attributes(problem, shape, translation.arguments);
  translation.primitive =
      with_best_weights(roles.wei, way, [&](const Layout& weights, const Way& tried) {
        return choose(
            dnnl::matmul::primitive_desc(engine, roles.src.layout, weights, roles.bias_layout(),
                                         roles.dst.layout, attributes),
            tried);
      });
  return translation;
}

// The rows are the positions of one image. Some types have packed weights only in a convolution.
Translation product_as_convolution(Problem& problem, const dnnl::engine& engine, const Way& way) {
  constexpr std::string_view kNeeds =
      "conv1x1 is for one product of dense rows and constant weights";
  const bool is_gemm = problem.op() == "gemm";
  require(is_gemm ? problem.integer("batch") == 1 : problem.op() == "ip", kNeeds);
  Roles roles = read_roles(problem);
  const std::size_t rank = is_gemm ? 3 : 2;
  require(roles.direction == Direction::fwd && roles.wei.tensor->constant &&
              roles.src.tensor->shape.size() == rank &&
              (!roles.bias || roles.bias->tensor->shape.size() == 1),
          kNeeds);

  const auto as_image = [](const Dims& sizes) { return Dims{1, sizes.back(), sizes.end()[-2]}; };
  for (Argument* argument : {&roles.src, &roles.dst}) {
    const Tensor& matrix = *argument->tensor;
    require(matrix.strides.back() == 1 && matrix.strides.end()[-2] == matrix.shape.back(), kNeeds);
    argument->layout = activation(as_image(matrix.shape), matrix.type, "channels_last");
  }
  Tensor weights = *roles.wei.tensor;
  for (Dims* sizes : {&weights.shape, &weights.strides})
    *sizes = is_gemm ? Dims{(*sizes)[2], (*sizes)[1], 1} : Dims{(*sizes)[0], (*sizes)[1], 1};
  roles.wei.layout = strided(weights);

  ResultShape shape = result_shape(roles, "channels_last", 0b1);
  shape.sizes_of = as_image;
  Translation translation{.arguments = arguments_of(roles)};
  const dnnl::primitive_attr attributes = read_attributes(problem, shape, translation.arguments);
  translation.primitive = Convolution<dnnl::algorithm::convolution_direct>::describe(
      engine, way, roles, any_layout(roles.wei.layout), attributes, Dims{1}, Dims{0}, Dims{0},
      Dims{0});
  return translation;
}

}  // namespace

dnnl::memory::data_type data_type(AssayType type) {
  using Type = dnnl::memory::data_type;
#if DNNL_VERSION_MAJOR > 3 || DNNL_VERSION_MINOR >= 7
  if (type == ASSAY_F4_E2M1) return Type::f4_e2m1;
#endif
  constexpr std::array kTypes = {Type::f32,   Type::bf16,  Type::f16, Type::f8_e4m3, Type::f8_e5m2,
                                 Type::undef, Type::undef, Type::s8,  Type::u8,      Type::s32,
                                 Type::undef, Type::s4,    Type::u4,  Type::undef,   Type::e8m0};
  require(type < kTypes.size() && kTypes[type] != Type::undef,
          "oneDNN has no " + plugin::type_name(type));
  return kTypes[type];
}

Layout row_major(const Dims& shape, AssayType type) {
  constexpr std::array kTags = {Tag::a, Tag::ab, Tag::abc, Tag::abcd, Tag::abcde, Tag::abcdef};
  return {shape, data_type(type), kTags.at(shape.size() - 1)};
}

Translation translate(Problem& problem, const dnnl::engine& engine, const Way& way) {
  if (way.as_convolution) return product_as_convolution(problem, engine, way);
  const std::string_view op = problem.op();
  if (op == "conv" || op == "deconv") return convolution(problem, engine, way);
  if (op == "ip") return inner_product(problem, engine, way);
  if (op == "gemm") return matrix_product(problem, engine, way);
  throw plugin::Declined("oneDNN has no " + std::string(op));
}

}  // namespace assay::onednn
