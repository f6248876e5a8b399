#include <fmt/core.h>

#include <algorithm>

#include "harness/importing/export.h"
#include "problems/ops/defaults.h"
#include "problems/ops/extensions.h"

namespace assay::importing {
namespace {

void require(bool holds, const char* lack) {
  if (!holds) throw Unsupported(fmt::format("MIOpenDriver has no {}", lack));
}

template <class T>
void add(Exported& out, const std::string& flag, const T& value) {
  out.words.insert(out.words.end(), {flag, fmt::format("{}", value)});
}

std::string suffix_of(const ByRole<DataType>& types) {
  if (types == ByRole<DataType>{DataType::s8, DataType::s8, DataType::s32}) return "int8";
  require(types.src == types.wei && types.wei == types.dst, "mixed types but s8:s8:s32");
  if (types.src == DataType::f16) return "fp16";
  if (types.src == DataType::bf16) return "bfp16";
  if (types.src == DataType::f8_e4m3_fnuz) return "fp8";
  if (types.src == DataType::f8_e5m2_fnuz) return "bfp8";
  require(types.src == DataType::f32, "operation for this type");
  return "";
}

// The driver pads both ends alike, which will do wherever the output is the same.
ConvAxis with_equal_pads(Op op, const ConvAxis& axis) {
  ConvAxis equal = axis;
  equal.pad_end = axis.pad_begin;
  if (op == Op::deconv) equal.output_padding += axis.pad_begin - axis.pad_end;
  require(output_extent(op, equal) == output_extent(op, axis) && equal.output_padding >= 0 &&
              equal.output_padding < axis.stride,
          "way to pad the two ends differently");
  require(output_extent(op, axis) > 0, "empty output");
  return equal;
}

void add_compute(const Problem& problem, Exported& out) {
  if (problem.types.src == DataType::f16) {
    const bool is_alternate = problem.compute == Compute{DataType::bf16, DataType::bf16};
    if (is_alternate != (problem.direction != Direction::fwd) &&
        (is_alternate || !problem.compute)) {
      out.words.insert(
          out.words.begin(),
          {"env", fmt::format("MIOPEN_DEBUG_CONVOLUTION_ATTRIB_FP16_ALT_IMPL={:d}", is_alternate)});
    }
    if (is_alternate) return;
  }
  if (!problem.compute) return;
  const auto& [first, second] = *problem.compute;
  if (first == DataType::tf32 && second == DataType::tf32) return add(out, "--math_type", 0);
  const auto cast = [](DataType type) {
    require(contains(name(type), "fnuz") || size_of(type) == 2, "cast to this compute type");
    if (size_of(type) == 2) return type == DataType::f16 ? "fp16" : "bf16";
    return type == DataType::f8_e4m3_fnuz ? "fp8" : "bf8";
  };
  add(out, problem.direction == Direction::bwd_data ? "--out_cast_type" : "--in_cast_type",
      cast(first));
  add(out, problem.direction == Direction::bwd_weights ? "--out_cast_type" : "--wei_cast_type",
      cast(second));
}

void add_convolution(const Problem& problem, const Convolution& conv, Exported& out) {
  const Layout dst_layout = conv.dst_layout.value_or(conv.layout);
  require((conv.layout != Layout::groups_first && dst_layout != Layout::groups_first) ||
              conv.groups == 1,
          "groups_first layout");
  require(conv.strides == ByRole<Dims>{}, "strides");
  require(conv.batch > 0 && conv.ic > 0 && conv.oc > 0, "empty tensors");
  out.words.push_back("conv" + suffix_of(problem.types));
  add(out, "-n", conv.batch);
  add(out, "-c", conv.ic);
  add(out, "-k", conv.oc);
  add(out, "-g", conv.groups);
  std::vector<ConvAxis> axes = conv.axes;
  if (axes.size() == 1) axes.insert(axes.begin(), ConvAxis{});
  const bool has_depth = axes.size() == 3;
  if (has_depth) add(out, "--spatial_dim", 3);
  const char* flags[3][6] = {
      {"--in_d", "--fil_d", "--pad_d", "--conv_stride_d", "--dilation_d", "--trans_output_pad_d"},
      {"-H", "-y", "-p", "-u", "-l", "-Y"},
      {"-W", "-x", "-q", "-v", "-j", "-X"}};
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const ConvAxis axis = with_equal_pads(problem.op, axes[i]);
    const Dims sizes = {axis.input,  axis.kernel,   axis.pad_begin,
                        axis.stride, axis.dilation, axis.output_padding};
    for (std::size_t j = 0; j < (problem.op == Op::deconv ? 6U : 5U); ++j)
      add(out, flags[i + (has_depth ? 0 : 1)][j], sizes[j]);
  }
  add(out, "-m", problem.op == Op::deconv ? "trans" : "conv");
  const char* last = has_depth ? "NDHWC" : "NHWC";
  if (conv.layout != Layout::channels_first) add(out, "--in_layout", last);
  if (dst_layout != Layout::channels_first) add(out, "--out_layout", last);
  if (conv.wei_layout == Layout::channels_last) add(out, "--fil_layout", last);
  if ((conv.layout == Layout::channels_first) != (conv.wei_layout == Layout::channels_first)) {
    out.notes.emplace_back("most of MIOpen's solvers want wei_layout to be the same as layout");
  }
  if (problem.bias) add(out, "-b", 1);
  if (problem.bias &&
      problem.bias != (is_float(problem.types.dst) ? problem.types.dst : DataType::f32)) {
    out.notes.emplace_back("MIOpenDriver chooses the type of the bias");
  }
  add_compute(problem, out);
  add(out, "-F", 1 << static_cast<int>(problem.direction));
}

void add_gemm(const Problem& problem, const Gemm& gemm, Exported& out) {
  const std::string suffix = suffix_of(problem.types);
  require(suffix.empty() || suffix == "fp16", "gemm for this type");
  require(!problem.bias && !problem.compute, "bias or compute type in gemm");
  const auto is_dense = [&](const StoredMatrix& matrix, Index leading, Index stride) {
    return leading == matrix.dense_leading() &&
           (gemm.batch <= 1 || stride == matrix.dense_stride(leading));
  };
  const ByRole<StoredMatrix> matrices = stored_matrices(gemm);
  require(is_dense(matrices.src, gemm.lda, gemm.stride_a) &&
              is_dense(matrices.wei, gemm.ldb, gemm.stride_b) &&
              is_dense(matrices.dst, gemm.ldc, gemm.stride_c),
          "leading dimensions or batch strides");
  out.words.push_back("gemm" + suffix);
  for (const auto& [flag, number] : {std::pair<const char*, Index>{"-m", gemm.m},
                                     {"-n", gemm.n},
                                     {"-k", gemm.k},
                                     {"-b", gemm.batch},
                                     {"-u", gemm.trans_a},
                                     {"-v", gemm.trans_b},
                                     {"-C", gemm.order == Order::col}}) {
    add(out, flag, number);
  }
  add(out, "-A", gemm.alpha);
  add(out, "-B", gemm.beta);
}

// An inner product is a convolution whose kernel covers its input.
Convolution as_convolution(const InnerProduct& ip) {
  Convolution conv{ip.batch, 1, ip.ic, ip.oc, {}, ip.layout, ip.wei_layout};
  for (const Index size : ip.input) conv.axes.push_back({size, size});
  if (conv.axes.empty()) conv = {ip.batch, 1, ip.ic, ip.oc, {ConvAxis{}}, Layout::channels_first};
  return conv;
}

}  // namespace

Exported to_miopen(const Problem& problem) {
  if (const auto why = unimplemented_extension(problem, {Extension::strides}))
    throw Unsupported(*why);
  require(problem.post_ops.empty(), "post-ops");
  require(problem.scales == ByRole<Quantity>{} && problem.zero_points == ByRole<Quantity>{},
          "scales or zero points");
  require(problem.rounding == Rounding::nearest, "flag for stochastic rounding");
  Exported out{{"MIOpenDriver"}};
  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry)) {
    add_gemm(problem, *gemm, out);
  } else if (const auto* ip = std::get_if<InnerProduct>(&problem.geometry)) {
    add_convolution(problem, as_convolution(*ip), out);
  } else {
    add_convolution(problem, std::get<Convolution>(problem.geometry), out);
  }
  add(out, "-V", 1);
  return out;
}

}  // namespace assay::importing
