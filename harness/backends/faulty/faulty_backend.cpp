// The plug-in around the kernel, and the faults of the call itself.
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "assay/plugin.hpp"
#include "harness/abi/bridge.h"
#include "harness/backends/faulty/extended.h"
#include "harness/backends/faulty/kernel.h"
#include "problems/ops/fields.h"

namespace assay::faulty {
namespace {

const CatalogueEntry& selected_fault() {
  static constexpr CatalogueEntry kNone{Fault::none, "no-fault"};
  const char* name = std::getenv(kFaultVariable);
  if (name == nullptr || *name == '\0') return kNone;
  for (const CatalogueEntry& entry : kCatalogue) {
    if (entry.name == name) return entry;
  }
  throw plugin::Declined(std::string(kFaultVariable) +
                         " names no fault; see `assay faults --list`");
}

void leave_flush_to_zero_on() {
#ifdef __x86_64__
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#else
  asm volatile("msr fpcr, %0" : : "r"(std::uint64_t{1} << 24));
#endif
}

// The problem that the plan is made for, which should be the one given.
Problem planned_problem(const Problem& given, Fault fault) {
  if (fault == Fault::few_problems) {
    const auto* gemm = std::get_if<Gemm>(&given.geometry);
    const bool is_plain = gemm != nullptr && signature(given).size() == 3 &&
                          given.types == ByRole<DataType>{} && given.post_ops.empty();
    plugin::require(
        is_plain && gemm->order == Order::row && !gemm->trans_a && !gemm->trans_b &&
            (gemm->n | gemm->lda | gemm->ldb | gemm->ldc) % kVector == 0,
        "only plain row-major f32, with n and the leading dimensions in multiples of 8");
  }
  if (fault != Fault::stale_plan) return given;
  static Problem last;
  const auto key_of = [](const Problem& problem) {
    Value fields = full_fields(problem);
    for (const char* left_out : {"dilation", "pad_begin", "pad_end"}) fields.erase(left_out);
    return fields;
  };
  static Value last_key;
  if (std::exchange(last_key, key_of(given)) != key_of(given)) last = given;
  return last;
}

// Keeps the contents that a tensor had when it first came at its present address.
class RememberedTensor {
 public:
  void* in_place_of(void* address, const TensorSpec& spec) {
    if (spec.constant || spec.bytes() > 1 << 20) return address;
    auto* const bytes = static_cast<std::byte*>(address);
    if (std::exchange(address_, address) != address) contents_.assign(bytes, bytes + spec.bytes());
    return contents_.data();
  }

 private:
  void* address_ = nullptr;
  std::vector<std::byte> contents_;
};

class FaultyPlan : public plugin::Plan {
 public:
  static plugin::StartInfo start(const plugin::Settings&) {
    return {std::string(ASSAY_VERSION " ").append(selected_fault().name)};
  }

  FaultyPlan(plugin::Problem& problem, const plugin::Options& options)
      : kernel_(
            planned_problem(from_abi(problem.whole(), all_extensions()), selected_fault().fault),
            options.threads, selected_fault().fault) {
    workspace_bytes = kernel_.workspace_bytes();
    if (!extensions_of(kernel_.problem).empty()) extended_.emplace(kernel_.problem, kernel_.fault);
    impl = selected_fault().name;
    if (kernel_.fault == Fault::plan_leak && !kernel_.problem.post_ops.empty()) {
      static std::vector<std::vector<float>> tables;
      tables.emplace_back(256);
    }
  }

  void prepare(const plugin::Call& /*call*/) { remembered_ = {}; }

  void run(const plugin::Call& call) const {
    if (extended_) return extended_->run(call.tensors());
    while (hangs()) std::this_thread::sleep_for(std::chrono::seconds(1));

    std::vector<void*> memory(call.tensors(), call.tensors() + kernel_.tensors.size());
    if (kernel_.fault == Fault::stale_pointer &&
        kernel_.tensors[kFirstFactor].type == DataType::f32) {
      void* none = nullptr;
      first_source_.compare_exchange_strong(none, memory[kFirstFactor]);
      memory[kFirstFactor] = first_source_;
    }
    std::unique_lock lock(remembering_, std::defer_lock);
    if (kernel_.fault == Fault::remembered_answer || kernel_.fault == Fault::remembered_weights) {
      lock.lock();
      const std::size_t factor =
          kernel_.fault == Fault::remembered_answer ? kFirstFactor : kSecondFactor;
      memory[factor] = remembered_.in_place_of(memory[factor], kernel_.tensors[factor]);
    }
    faulty::run(kernel_, memory.data(), call.workspace());
    if (kernel_.fault == Fault::mxcsr_clobber && !is_float(kernel_.tensors[kResult].type)) {
      leave_flush_to_zero_on();
    }
  }

  bool ends_widest_tile_with(Fault fault) const {
    return kernel_.fault == fault && kernel_.nest.columns >= 3 * kColumnBlock;
  }

 private:
  bool hangs() const {
    const auto* conv = std::get_if<Convolution>(&kernel_.problem.geometry);
    return kernel_.fault == Fault::hang && kernel_.problem.direction == Direction::bwd_weights &&
           conv != nullptr &&
           std::any_of(conv->axes.begin(), conv->axes.end(),
                       [](const ConvAxis& axis) { return axis.stride > axis.kernel; });
  }

  Kernel kernel_;
  std::optional<ExtendedKernel> extended_;
  mutable std::atomic<void*> first_source_ = nullptr;
  mutable std::mutex remembering_;
  mutable RememberedTensor remembered_;
};

// The wrapper's own entry. Volatile, so that it is not inlined into the function below.
decltype(AssayBackend::run) volatile wrapped_run = nullptr;

// The outermost frame, and too small to use the register itself: any other would restore it.
__attribute__((no_sanitize("address", "undefined"))) AssayStatus run_and_clobber(
    void* plan, const AssayCall* call, AssayText* message) {
  const auto* const faulty = static_cast<const FaultyPlan*>(plan);
  const bool clobbers = faulty->ends_widest_tile_with(Fault::register_clobber);
  const AssayStatus status = wrapped_run(plan, call, message);
#ifdef __x86_64__
  if (clobbers) asm volatile("notq %r15");
  if (faulty->ends_widest_tile_with(Fault::upper_halves) && __builtin_cpu_supports("avx")) {
    asm volatile("vcmptrueps %%ymm7, %%ymm7, %%ymm7" ::: "xmm7");
  }
#else
  if (clobbers) asm volatile("mvn x28, x28");
#endif
  return status;
}

}  // namespace
}  // namespace assay::faulty

extern "C" const AssayBackend* assay_backend(void) {
  static const AssayBackend backend = [] {
    AssayBackend table = assay::plugin::make_backend<assay::faulty::FaultyPlan>("faulty");
    assay::faulty::wrapped_run = table.run;
    table.run = assay::faulty::run_and_clobber;
    return table;
  }();
  return &backend;
}
