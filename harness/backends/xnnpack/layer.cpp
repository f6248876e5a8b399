#include "layer.h"

#include <algorithm>
#include <string_view>
#include <vector>

namespace assay::xnnpack {
namespace {

using plugin::Dims;
using plugin::require;
using plugin::Tensor;

// One axis is the width.
Pair last_two(const Dims& values, std::size_t axes, Index missing) {
  return {axes == 2 ? values.end()[-2] : missing, values.back()};
}

Layer convolution(plugin::Problem& problem, const Tensor& src, const Tensor& wei) {
  const std::size_t axes = src.shape.size() - 3;
  require(axes <= 2 && problem.text("layout") == "channels_last",
          "XNNPACK's convolutions have one or two axes, channels last");
  const Pair taps = last_two(wei.strides, axes, 0);
  return {.batch = src.shape[0],
          .groups = wei.shape[0],
          .ic = wei.shape[2],
          .oc = wei.shape[1],
          .input = last_two(src.shape, axes, 1),
          .kernel = last_two(wei.shape, axes, 1),
          .stride = last_two(problem.integers("stride"), axes, 1),
          .dilation = last_two(problem.integers("dilation"), axes, 1),
          .pad_begin = last_two(problem.integers("pad_begin"), axes, 0),
          .pad_end = last_two(problem.integers("pad_end"), axes, 0),
          .src_pitch = wei.shape[0] * wei.shape[2],
          .dst_pitch = wei.shape[0] * wei.shape[1],
          .weight_strides = {wei.strides[0], wei.strides[1], taps[0], taps[1], wei.strides[2]}};
}

Layer product(const Tensor& src, const Tensor& wei, const Tensor& dst, bool is_gemm) {
  require(
      src.shape.size() == (is_gemm ? 3U : 2U) && src.strides.back() == 1 && dst.strides.back() == 1,
      "XNNPACK multiplies matrices that lie in rows");
  return {.ic = src.shape.back(),
          .oc = dst.shape.back(),
          .input = {1, src.shape.end()[-2]},
          .src_pitch = std::max(src.strides.end()[-2], src.shape.back()),
          .dst_pitch = std::max(dst.strides.end()[-2], dst.shape.back()),
          .weight_strides = {0, wei.strides[is_gemm ? 2 : 0], 0, 0, wei.strides[1]}};
}

}  // namespace

Layer read_layer(plugin::Problem& problem) {
  const std::string_view op = problem.op();
  require(op == "conv" || op == "qlinearconv" || op == "ip" || op == "gemm",
          "XNNPACK is given no deconv");
  require(problem.find_tensor("src") && problem.find_tensor("dst"),
          "XNNPACK has no backward passes");
  const Tensor src = problem.tensor("src"), wei = problem.tensor("wei"),
               dst = problem.tensor("dst");
  require(wei.constant, "XNNPACK's weights are constant");
  require(!src.empty() && !wei.empty() && !dst.empty(), "XNNPACK has no empty tensors");
  Layer layer = op == "ip" || op == "gemm" ? product(src, wei, dst, op == "gemm")
                                           : convolution(problem, src, wei);
  require(std::min(std::ranges::min(layer.pad_begin), std::ranges::min(layer.pad_end)) >= 0,
          "XNNPACK has no negative padding");

  if (problem.find_attribute("post_ops") == nullptr || problem.integer("post_ops") == 0)
    return layer;
  const std::string_view step = problem.text("post0");
  const std::vector<double> ends = problem.reals("post0");
  require(
      problem.integer("post_ops") == 1 && (step == "relu" || (step == "clip" && ends[0] < ends[1])),
      "XNNPACK's one post-op is a clamp");
  layer.lowest = static_cast<float>(ends[0]);
  if (step == "clip") layer.highest = static_cast<float>(ends[1]);
  return layer;
}

}  // namespace assay::xnnpack
