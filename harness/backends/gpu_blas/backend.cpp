// Backend `gpu-blas`: the vendor's GEMM, as one strided and batched call.
#include <climits>
#include <optional>
#include <string>
#include <utility>

#include "assay/gpu.hpp"
#include "assay/plugin.hpp"
#include "matrix.h"

#if defined(ASSAY_CUDA)
#include "f8_gemm.h"
#endif

namespace assay::gpu_blas {
namespace {

using plugin::require;

// A handle has one stream and one workspace, so each calling thread has its own. It is never
// destroyed: at exit, the runtime may be gone already.
BLAS(Handle_t) handle_on(void* stream) {
  thread_local BLAS(Handle_t) handle = nullptr;
  if (handle == nullptr) {
    require_success(BLAS(Create)(&handle));
    require_success(make_strict(handle));
  }
  require_success(BLAS(SetStream)(handle, static_cast<plugin::gpu::Stream>(stream)));
  return handle;
}

BlasType type_of(const plugin::Tensor& tensor) {
  if (tensor.type == ASSAY_F32) return BLAS_TYPE(32F);
  if (tensor.type == ASSAY_BF16) return BLAS_TYPE(16BF);
  if (tensor.type == ASSAY_F16) return BLAS_TYPE(16F);
  if (tensor.type == ASSAY_S8) return BLAS_TYPE(8I);
#if defined(ASSAY_CUDA)
  if (tensor.type == ASSAY_F8_E4M3) return CUDA_R_8F_E4M3;
  if (tensor.type == ASSAY_F8_E5M2) return CUDA_R_8F_E5M2;
#endif
  require(tensor.type == ASSAY_S32, "the library has no gemm for these types");
  return BLAS_TYPE(32I);
}

bool is_f8(AssayType type) { return type == ASSAY_F8_E4M3 || type == ASSAY_F8_E5M2; }

class Kernel : public plugin::Plan {
 public:
  static const AssayDevice* device() { return &plugin::gpu::kDevice; }

  static plugin::StartInfo start(const plugin::Settings& /*settings*/) {
    handle_on(nullptr);  // The first takes seconds, which no case's time limit allows for.
    return {std::string(kBlasName) + " " + std::to_string(kBlasVersion[0]) + "." +
            std::to_string(kBlasVersion[1]) + "." + std::to_string(kBlasVersion[2])};
  }

  Kernel(plugin::Problem& problem, const plugin::Options& /*options*/) {
    require(problem.op() == "gemm", "a BLAS has gemm only");
    require(problem.integer("post_ops") == 0, "a BLAS has no post-ops");
    require(!problem.find_tensor("bias"), "a BLAS has no bias");
    const auto size = [&](const std::string& key) {
      require(problem.integer(key) <= INT_MAX, "a BLAS takes 32-bit sizes");
      return static_cast<int>(problem.integer(key));
    };
    const auto matrix = [&](const char* name, const std::string& letter) {
      const plugin::Tensor tensor = problem.tensor(name);
      const bool transposed = letter != "c" && problem.integer("trans_" + letter) != 0;
      return Matrix{tensor, type_of(tensor), size("ld" + letter),
                    problem.integer("stride_" + letter),
                    transposed ? BLAS_CONSTANT(OP_T) : BLAS_CONSTANT(OP_N)};
    };
    auto& [a, b, c, m, n, k, batch, alpha, beta] = gemm_;
    a = matrix("src", "a"), b = matrix("wei", "b"), c = matrix("dst", "c");
    m = size("m"), n = size("n"), k = size("k"), batch = size("batch");
    alpha = static_cast<float>(problem.real("alpha"));
    beta = static_cast<float>(problem.real("beta"));
    require(batch == 1 || c.batch_stride != 0, "a BLAS cannot sum a batch into one C");
    const bool f8 = is_f8(a.tensor.type) && is_f8(b.tensor.type);
    if (f8) {
      read_f8_arithmetic(problem);
    } else {
      read_arithmetic(problem);
    }

    // The library is column-major, and a row-major C = A B is a column-major C' = B' A'.
    if (problem.text("order") == "row") {
      std::swap(a, b);
      std::swap(m, n);
    }
    impl = f8 ? "LtMatmul" : batch == 1 ? "GemmEx" : "GemmStridedBatchedEx";
#if defined(ASSAY_CUDA)
    if (f8) {
      f8_gemm_.emplace(gemm_);
      workspace_bytes = F8Gemm::kWorkspaceBytes;
    }
#endif
  }

  void run(const plugin::Call& call) const {
#if defined(ASSAY_CUDA)
    if (f8_gemm_) return f8_gemm_->run(call);
#endif
    const auto& [a, b, c, m, n, k, batch, real_alpha, real_beta] = gemm_;
    if (c.tensor.empty()) return;
    const BLAS(Handle_t) handle = handle_on(call.stream());
    const bool integers = compute_ == BLAS_CONSTANT(COMPUTE_32I);
    const void* alpha = integers ? static_cast<const void*>(&kIntegerScales[0]) : &real_alpha;
    const void* beta = integers ? static_cast<const void*>(&kIntegerScales[1]) : &real_beta;
    const void *left = call.data(a.tensor), *right = call.data(b.tensor);
    void* result = call.data(c.tensor);
    if (batch == 1) {
      return require_success(BLAS(GemmEx)(
          handle, a.operation, b.operation, m, n, k, alpha, left, a.type, a.leading, right, b.type,
          b.leading, beta, result, c.type, c.leading, compute_, BLAS_CONSTANT(GEMM_DEFAULT)));
    }
    require_success(BLAS(GemmStridedBatchedEx)(
        handle, a.operation, b.operation, m, n, k, alpha, left, a.type, a.leading, a.batch_stride,
        right, b.type, b.leading, b.batch_stride, beta, result, c.type, c.leading, c.batch_stride,
        batch, compute_, BLAS_CONSTANT(GEMM_DEFAULT)));
  }

 private:
  static constexpr std::int32_t kIntegerScales[] = {1, 0};

  void read_arithmetic(plugin::Problem& problem) {
    const auto &a = gemm_.a, &b = gemm_.b;
    const AssayType input = a.tensor.type, output = gemm_.c.tensor.type;
    const AssayType wide = input == ASSAY_S8 ? ASSAY_S32 : ASSAY_F32;
    require(b.tensor.type == input && input != ASSAY_S32 &&
                (output == wide || (output == input && input != ASSAY_S8)),
            "the library has no gemm for these types");
    if (input == ASSAY_S8) {
      require(gemm_.alpha == 1 && gemm_.beta == 0, "the library scales integer sums as integers");
      require((a.leading | b.leading) % 4 == 0 &&
                  (gemm_.batch == 1 || (a.batch_stride | b.batch_stride) % 4 == 0),
              "the library needs integer rows in multiples of 4");
      compute_ = BLAS_CONSTANT(COMPUTE_32I);
      contract.alignment = 4;
      return;
    }
    if (input == ASSAY_F32 && problem.text("compute") == "tf32") compute_ = kBlasTf32;

    // The library chooses its instructions, and the matrix ones may do both.
    contract.truncates_sums = contract.flushes_subnormals =
        input != ASSAY_F32 || compute_ != BLAS_CONSTANT(COMPUTE_32F);
  }

  void read_f8_arithmetic(plugin::Problem& problem) {
    const AssayType output = gemm_.c.tensor.type;
    require(output == ASSAY_F32 || output == ASSAY_BF16 || output == ASSAY_F16,
            "this peer stores f8 products as f32, bf16 or f16");
    require(!gemm_.a.tensor.empty() && !gemm_.b.tensor.empty(),
            "the library takes no empty f8 gemm");
    gemm_.a.scale = problem.find_tensor("src_scale");
    gemm_.b.scale = problem.find_tensor("wei_scale");
    for (const auto& scale : {gemm_.a.scale, gemm_.b.scale}) {
      require(!scale || (scale->type == ASSAY_F32 && scale->bytes == 4),
              "this peer takes one f32 scale for each factor");
    }
    contract.alignment = 256;
    contract.sum_bits = 14;
    contract.truncates_sums = contract.flushes_subnormals = true;
  }

  Gemm gemm_;
  BLAS(ComputeType_t) compute_ = BLAS_CONSTANT(COMPUTE_32F);
#if defined(ASSAY_CUDA)
  std::optional<F8Gemm> f8_gemm_;
#endif
};

}  // namespace
}  // namespace assay::gpu_blas

ASSAY_PLUGIN("gpu-blas", assay::gpu_blas::Kernel)
