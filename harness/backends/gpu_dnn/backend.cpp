// Backend `gpu-dnn`: cuDNN's convolution in three directions, by the fastest of its algorithms that
// the problem allows.
#include <algorithm>
#include <array>
#include <climits>
#include <string>
#include <vector>

#include "cudnn_handles.h"

namespace assay::gpu_dnn {
namespace {

using plugin::Dims;
using plugin::Index;
using plugin::require;

constexpr float kOne = 1, kZero = 0;

// cuDNN has no form with one spatial axis, so that gains a second, `filler`, before position `at`.
std::vector<int> narrowed(Dims values, std::size_t at, Index filler) {
  if (values.size() == at + 1) values.insert(values.begin() + static_cast<Index>(at), filler);
  require(*std::max_element(values.begin(), values.end()) <= INT_MAX, "cuDNN takes 32-bit sizes");
  return {values.begin(), values.end()};
}

// With the groups, at `axis`, merged into the channels after them.
std::vector<int> shape_of(const plugin::Tensor& tensor, int axis) {
  require(!tensor.empty(), "cuDNN takes no empty tensor");
  require(tensor.bytes <= INT_MAX, "cuDNN takes 32-bit sizes");
  Dims shape = tensor.shape;
  shape[axis + 1] *= shape[axis];
  shape.erase(shape.begin() + axis);
  return narrowed(shape, 2, 1);
}

cudnnTensorFormat_t format_of(std::string_view layout) {
  return layout == "channels_last" ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;
}

// Whether each product is formed as such, and not after a transform.
bool is_direct(cudnnConvolutionFwdAlgo_t algorithm) {
  return algorithm <= CUDNN_CONVOLUTION_FWD_ALGO_DIRECT;
}
bool is_direct(cudnnConvolutionBwdDataAlgo_t algorithm) {
  return algorithm <= CUDNN_CONVOLUTION_BWD_DATA_ALGO_1;
}
bool is_direct(cudnnConvolutionBwdFilterAlgo_t algorithm) {
  return algorithm <= CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1 ||
         algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3;
}

class Kernel : public plugin::Plan {
 public:
  static const AssayDevice* device() { return &plugin::gpu::kDevice; }

  static plugin::StartInfo start(const plugin::Settings& /*settings*/) {
    handle_on(nullptr);
    return {"cuDNN " + std::to_string(cudnnGetVersion())};
  }

  Kernel(plugin::Problem& problem, const plugin::Options& /*options*/) {
    require(problem.op() == "conv", "this peer has convolution only");
    require(problem.integer("post_ops") == 0, "this peer has no post-ops");
    require(!problem.find_tensor("bias") && !problem.find_tensor("diff_bias"),
            "this peer has no bias");
    direction_ = problem.text("dir");
    src_ = problem.tensor(direction_ == "bwd_data" ? "diff_src" : "src");
    wei_ = problem.tensor(direction_ == "bwd_weights" ? "diff_wei" : "wei");
    dst_ = problem.tensor(direction_ == "fwd" ? "dst" : "diff_dst");
    describe_tensors(problem);
    describe_convolution(problem);

    if (direction_ == "fwd") {
      choose<cudnnConvolutionFwdAlgoPerf_t>(problem, cudnnFindConvolutionForwardAlgorithm, x_, w_,
                                            y_);
    } else if (direction_ == "bwd_data") {
      choose<cudnnConvolutionBwdDataAlgoPerf_t>(problem, cudnnFindConvolutionBackwardDataAlgorithm,
                                                w_, y_, x_);
    } else {
      choose<cudnnConvolutionBwdFilterAlgoPerf_t>(
          problem, cudnnFindConvolutionBackwardFilterAlgorithm, x_, y_, w_);
    }
    const std::uint64_t copy_bytes = reorders_ ? (wei_.bytes + 255) / 256 * 256 : 0;
    (wei_.constant ? packed_bytes : scratch_offset_) = copy_bytes;
    workspace_bytes = scratch_offset_ + scratch_bytes_;
    contract.alignment = 256;
  }

  void prepare(const plugin::Call& call) {
    if (reorders_ && wei_.constant) reorder(call, given_, call.data(wei_), own_, call.packed());
  }

  void run(const plugin::Call& call) const {
    const cudnnHandle_t handle = handle_on(call.stream());
    void *x = call.data(src_), *y = call.data(dst_);
    void* w = !reorders_ ? call.data(wei_) : wei_.constant ? call.packed() : call.workspace();
    void* scratch = static_cast<char*>(call.workspace()) + scratch_offset_;
    if (direction_ == "bwd_weights") {
      require_success(
          cudnnConvolutionBackwardFilter(handle, &kOne, x_, x, y_, y, convolution_,
                                         static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm_),
                                         scratch, scratch_bytes_, &kZero, w_, w));
      if (reorders_) reorder(call, own_, w, given_, call.data(wei_));
      return;
    }
    if (reorders_ && !wei_.constant) reorder(call, given_, call.data(wei_), own_, w);
    if (direction_ == "fwd") {
      return require_success(
          cudnnConvolutionForward(handle, &kOne, x_, x, w_, w, convolution_,
                                  static_cast<cudnnConvolutionFwdAlgo_t>(algorithm_), scratch,
                                  scratch_bytes_, &kZero, y_, y));
    }
    require_success(
        cudnnConvolutionBackwardData(handle, &kOne, w_, w, y_, y, convolution_,
                                     static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm_),
                                     scratch, scratch_bytes_, &kZero, x_, x));
  }

 private:
  // The weights take the activations' layout, through a copy if they have another.
  void describe_tensors(plugin::Problem& problem) {
    const AssayType type = src_.type;
    require(wei_.type == type && dst_.type == type &&
                (type == ASSAY_F32 || type == ASSAY_BF16 || type == ASSAY_F16),
            "this peer takes f32, bf16 or f16 throughout");
    const cudnnDataType_t element = type == ASSAY_F32    ? CUDNN_DATA_FLOAT
                                    : type == ASSAY_BF16 ? CUDNN_DATA_BFLOAT16
                                                         : CUDNN_DATA_HALF;
    const auto describe = [&](const TensorDescriptor& descriptor, cudnnTensorFormat_t format,
                              const std::vector<int>& shape) {
      require_success(cudnnSetTensorNdDescriptorEx(descriptor, format, element,
                                                   static_cast<int>(shape.size()), shape.data()));
    };
    const cudnnTensorFormat_t format = format_of(problem.text("layout"));
    const cudnnTensorFormat_t given_format = format_of(problem.text("wei_layout"));
    const std::vector<int> filter = shape_of(wei_, 0);
    describe(x_, format, shape_of(src_, 1));
    describe(y_, format, shape_of(dst_, 1));
    describe(own_, format, filter);
    describe(given_, given_format, filter);
    require_success(cudnnSetFilterNdDescriptor(w_, element, format, static_cast<int>(filter.size()),
                                               filter.data()));
    reorders_ = given_format != format && filter[1] > 1 &&
                *std::max_element(filter.begin() + 2, filter.end()) > 1;
  }

  void describe_convolution(plugin::Problem& problem) {
    require(problem.integers("pad_begin") == problem.integers("pad_end"),
            "cuDNN pads both ends alike");
    const std::vector<int> pad = narrowed(problem.integers("pad_begin"), 0, 0);
    require_success(
        cudnnSetConvolutionNdDescriptor(convolution_, static_cast<int>(pad.size()), pad.data(),
                                        narrowed(problem.integers("stride"), 0, 1).data(),
                                        narrowed(problem.integers("dilation"), 0, 1).data(),
                                        CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    require_success(cudnnSetConvolutionGroupCount(convolution_, static_cast<int>(wei_.shape[0])));
    uses_matrices_ = src_.type != ASSAY_F32 || problem.text("compute") == "tf32";
    contract.truncates_sums = contract.flushes_subnormals = uses_matrices_;
  }

  // cuDNN times its algorithms, and lists the fastest first.
  template <class Result, class Find, class First, class Second, class Output>
  void choose(plugin::Problem& problem, Find find, const First& first, const Second& second,
              const Output& output) {
    require_success(cudnnSetConvolutionMathType(
        convolution_, uses_matrices_ ? CUDNN_TENSOR_OP_MATH : CUDNN_FMA_MATH));
    std::array<Result, 16> results{};
    int count = 0;
    require_success(find(handle_on(nullptr), first, second, convolution_, output,
                         static_cast<int>(results.size()), &count, results.data()));
    const auto end = results.begin() + count;
    const auto best = std::find_if(results.begin(), end, [&](const Result& result) {
      return result.status == CUDNN_STATUS_SUCCESS &&
             (is_direct(result.algo) || problem.text("math") == "fast") &&
             (result.determinism == CUDNN_DETERMINISTIC || problem.integer("deterministic") == 0);
    });
    require(best != end, "cuDNN has no algorithm that this problem allows");
    if (uses_matrices_) require_success(cudnnSetConvolutionMathType(convolution_, best->mathType));
    algorithm_ = best->algo;
    scratch_bytes_ = best->memory;
    impl = direction_ + " algorithm " + std::to_string(algorithm_);
  }

  static void reorder(const plugin::Call& call, const TensorDescriptor& source, const void* from,
                      const TensorDescriptor& target, void* to) {
    require_success(
        cudnnTransformTensor(handle_on(call.stream()), &kOne, source, from, &kZero, target, to));
  }

  std::string direction_;
  plugin::Tensor src_, wei_, dst_;
  TensorDescriptor x_, y_, given_, own_;  // The last two are of the weights, for their copy.
  FilterDescriptor w_;
  ConvolutionDescriptor convolution_;
  bool reorders_ = false, uses_matrices_ = false;
  int algorithm_ = 0;
  std::uint64_t scratch_offset_ = 0, scratch_bytes_ = 0;
};

}  // namespace
}  // namespace assay::gpu_dnn

ASSAY_PLUGIN("gpu-dnn", assay::gpu_dnn::Kernel)
