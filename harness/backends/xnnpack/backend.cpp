// Backend `xnnpack`: forward layers in f32, and in int8 with a scale for each channel. Those int8
// kernels are signed, so unsigned activations are moved by 128 outside the timer.
#include <xnnpack.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "../isa_cap.h"
#include "layer.h"

namespace assay::xnnpack {
namespace {

using plugin::Call;
using plugin::require;
using plugin::Tensor;

void succeed(xnn_status status, const std::string& step) {
  if (status != xnn_status_success)
    throw std::runtime_error("XNNPACK's " + step + " gave status " + std::to_string(status));
}

// The value for a channel, from a tensor that may be absent or have one for all.
template <class T>
T value_of(const Call& call, const std::optional<Tensor>& tensor, Index channel, T otherwise) {
  if (!tensor) return otherwise;
  return static_cast<const T*>(call.data(*tensor))[tensor->shape[0] > 1 ? channel : 0];
}

template <class T>
T nearest(double value) {
  return static_cast<T>(std::fmin(std::fmax(std::nearbyint(value), std::numeric_limits<T>::min()),
                                  std::numeric_limits<T>::max()));
}

bool is_byte(AssayType type) { return type == ASSAY_S8 || type == ASSAY_U8; }

class Kernel : public plugin::Plan {
 public:
  static plugin::StartInfo start(const plugin::Settings& settings) {
    above_cap_ = cpu_exceeds(settings.isa);
    succeed(xnn_initialize(nullptr), "start");
    return {"XNNPACK"};
  }

  Kernel(plugin::Problem& problem, const plugin::Options& options)
      : layer_(read_layer(problem)),
        src_(problem.tensor("src")),
        wei_(problem.tensor("wei")),
        dst_(problem.tensor("dst")),
        bias_(problem.find_tensor("bias")),
        quantised_(wei_.type == ASSAY_S8),
        bias_joins_sum_(problem.op() == "qlinearconv") {
    require(quantised_ ? is_byte(src_.type) && is_byte(dst_.type)
                       : src_.type == ASSAY_F32 && wei_.type == ASSAY_F32 && dst_.type == ASSAY_F32,
            "XNNPACK is given f32, or 8-bit activations with s8 weights");
    require(!bias_ || bias_->type == (bias_joins_sum_ ? ASSAY_S32 : ASSAY_F32),
            "XNNPACK is given an f32 bias, or qlinearconv's");
    if (quantised_) read_quantisation(problem);
    if (src_.type == ASSAY_U8) workspace_bytes = src_.bytes + XNN_EXTRA_BYTES;
    contract = {.over_read = XNN_EXTRA_BYTES,
                .reentrant = false,
                .finite_inputs = true,  // Its clamp turns NaN into a bound.
                .flushes_subnormals = true,
                .integer_error = quantised_ ? 1U : 0U};
    impl = quantised_ ? "qc8" : "f32";
    if (above_cap_) notice = "XNNPACK has no ISA cap: it uses all that this CPU has";
    threads_.reset(pthreadpool_create(options.threads));
  }

  void prepare(const Call& call) {
    xnn_operator_t made = nullptr;
    const auto create = [&](auto function, auto... rest) {
      const Layer& l = layer_;
      succeed(function(l.pad_begin[0], l.pad_end[1], l.pad_end[0], l.pad_begin[1], l.kernel[0],
                       l.kernel[1], l.stride[0], l.stride[1], l.dilation[0], l.dilation[1],
                       l.groups, l.ic, l.oc, l.src_pitch, l.dst_pitch, rest..., 0, &made),
              "creation");
    };
    if (quantised_) {
      const float src_scale = value_of(call, src_scale_, 0, 1.0F),
                  dst_scale = value_of(call, dst_scale_, 0, 1.0F);
      const auto zero_point = [&](const std::optional<Tensor>& given, const Tensor& of) {
        return static_cast<std::int8_t>(value_of(call, given, 0, 0) -
                                        (of.type == ASSAY_U8 ? 128 : 0));
      };
      std::vector<float> scales;
      std::vector<std::int32_t> bias;
      for (Index channel = 0; channel < layer_.groups * layer_.oc; ++channel) {
        scales.push_back(value_of(call, wei_scale_, channel, 1.0F));
        bias.push_back(bias_joins_sum_
                           ? value_of(call, bias_, channel, 0)
                           : nearest<std::int32_t>(value_of(call, bias_, channel, 0.0F) /
                                                   (double{src_scale} * scales.back())));
      }
      const std::int8_t dst_zero = zero_point(dst_zero_point_, dst_);
      const auto lowest = nearest<std::int8_t>(layer_.lowest / dst_scale + dst_zero);
      const auto highest = nearest<std::int8_t>(layer_.highest / dst_scale + dst_zero);
      // It refuses a range of one value, and one more step is within the contract.
      create(xnn_create_convolution2d_nhwc_qc8, zero_point(src_zero_point_, src_), src_scale,
             scales.data(), weights<std::int8_t>(call).data(), bias.data(), dst_zero, dst_scale,
             std::min<std::int8_t>(lowest, 126),
             static_cast<std::int8_t>(std::min(std::max<int>(highest, lowest + 1), 127)));
    } else {
      create(xnn_create_convolution2d_nhwc_f32, weights<float>(call).data(),
             bias_ ? static_cast<const float*>(call.data(*bias_)) : nullptr, layer_.lowest,
             layer_.highest);
    }
    operator_.reset(made);
  }

  void convert_inputs(const Call& call) const {
    if (src_.type == ASSAY_U8)
      flip_signs(call.data(src_), call.workspace(), layer_.groups * layer_.ic, layer_.src_pitch,
                 src_.bytes);
  }

  void run(const Call& call) const {
    const auto set_up = [&]<class T>(auto function, T* output) {
      const void* const input = src_.type == ASSAY_U8 ? call.workspace() : call.data(src_);
      succeed(function(operator_.get(), layer_.batch, layer_.input[0], layer_.input[1],
                       static_cast<const T*>(input), output, threads_.get()),
              "set-up");
    };
    quantised_
        ? set_up(xnn_setup_convolution2d_nhwc_qc8, static_cast<std::int8_t*>(call.data(dst_)))
        : set_up(xnn_setup_convolution2d_nhwc_f32, static_cast<float*>(call.data(dst_)));
    succeed(xnn_run_operator(operator_.get(), threads_.get()), "run");
  }

  void convert_outputs(const Call& call) const {
    if (dst_.type == ASSAY_U8)
      flip_signs(call.data(dst_), call.data(dst_), layer_.groups * layer_.oc, layer_.dst_pitch,
                 dst_.bytes);
  }

 private:
  void read_quantisation(plugin::Problem& problem) {
    src_scale_ = problem.find_tensor("src_scale");
    wei_scale_ = problem.find_tensor("wei_scale");
    dst_scale_ = problem.find_tensor("dst_scale");
    src_zero_point_ = problem.find_tensor("src_zero_point");
    dst_zero_point_ = problem.find_tensor("dst_zero_point");
    problem.find_attribute("wei_scale");
    require(!problem.find_tensor("wei_zero_point"), "XNNPACK's s8 weights have no zero point");
  }

  template <class T>
  std::vector<T> weights(const Call& call) const {
    const auto& [by_group, by_output, by_row, by_column, by_input] = layer_.weight_strides;
    const T* const given = static_cast<const T*>(call.data(wei_));
    std::vector<T> ordered;
    for (Index group = 0; group < layer_.groups; ++group)
      for (Index oc = 0; oc < layer_.oc; ++oc)
        for (Index row = 0; row < layer_.kernel[0]; ++row)
          for (Index column = 0; column < layer_.kernel[1]; ++column)
            for (Index ic = 0; ic < layer_.ic; ++ic)
              ordered.push_back(given[group * by_group + oc * by_output + row * by_row +
                                      column * by_column + ic * by_input]);
    return ordered;
  }

  static void flip_signs(const void* from, void* to, Index channels, Index pitch,
                         std::uint64_t bytes) {
    for (Index first = 0; first < static_cast<Index>(bytes); first += pitch) {
      for (Index at = first; at < first + channels; ++at)
        static_cast<std::uint8_t*>(to)[at] = static_cast<const std::uint8_t*>(from)[at] ^ 0x80;
    }
  }

  static inline bool above_cap_ = false;

  Layer layer_;
  Tensor src_, wei_, dst_;
  std::optional<Tensor> bias_, src_scale_, wei_scale_, dst_scale_, src_zero_point_, dst_zero_point_;
  bool quantised_, bias_joins_sum_;
  std::unique_ptr<pthreadpool, decltype(&pthreadpool_destroy)> threads_{nullptr,
                                                                        pthreadpool_destroy};
  std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)> operator_{nullptr,
                                                                          xnn_delete_operator};
};

}  // namespace
}  // namespace assay::xnnpack

ASSAY_PLUGIN("xnnpack", assay::xnnpack::Kernel)
