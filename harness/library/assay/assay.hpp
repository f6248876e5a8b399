// Assay's kernels as a library. The manual's page is library.md.
//
//   assay::Kernel gemm("{op: gemm, m: 2, n: 2, k: 2}");
//   gemm.set("src", {1, 2, 3, 4});
//   gemm.set("wei", {5, 6, 7, 8});
//   gemm.run();
//   gemm.values("dst");  // 19, 22, 43, 50
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "optimized/gpu/runtime/runtime.h"
#include "optimized/planning/schedule.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

namespace assay {

using Gpu = optimized::gpu::Device;

// The calling thread's current GPU. Link assay::gpu_cuda or assay::gpu_hip to call this.
inline std::shared_ptr<const Gpu> open_gpu() { return optimized::gpu::open_device(); }

struct KernelOptions {
  bool reference = false;          // The naive loops, in f64.
  std::shared_ptr<const Gpu> gpu;  // Null: the CPU, on the threads of the current oneTBB arena.
  std::string schedule;            // Empty: the cheapest by the model.
};

// One problem, ready to run, with its tensors by name. Use each from one thread at a time.
//
// A wrong name, type or size throws std::invalid_argument, whose message says what would be right.
class Kernel {
 public:
  // These throw ProblemError for an invalid problem, and optimized::ScheduleError where the
  // schedule or the GPU cannot run it. Both are kinds of std::invalid_argument.
  explicit Kernel(std::string_view line, const KernelOptions& options = {});
  explicit Kernel(const Problem& problem, const KernelOptions& options = {});
  Kernel(Kernel&&) noexcept;
  Kernel& operator=(Kernel&&) noexcept;
  ~Kernel();

  const Problem& problem() const;
  const Signature& tensors() const;  // The name, type, shape and strides of each.
  std::string schedule() const;

  // Uses the caller's memory, such as a vector or a span, which must outlive its use.
  template <std::ranges::contiguous_range Range>
  requires std::ranges::borrowed_range<Range>
  void bind(std::string_view name, Range&& elements) {
    using T = std::remove_reference_t<std::ranges::range_reference_t<Range>>;
    bind_bytes(
        name, element_of<T>(),
        std::as_bytes(std::span<T>(std::ranges::data(elements), std::ranges::size(elements))));
  }

  // The same for memory on the kernel's GPU, whose size cannot be checked.
  void bind_on_gpu(std::string_view name, void* address);

  // The tensor as it lies in memory. Unless it is bound, the kernel makes it: zeroed, and aligned
  // to 64 bytes. T is its own type or std::byte; for a narrow float, any type of its size.
  template <class T>
  std::span<T> data(std::string_view name) {
    const std::span<std::byte> bytes = bytes_of(name, element_of<T>());
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

  // Every element, in the logical order of tensors(), whatever its type and layout.
  void set(std::string_view name, const std::vector<double>& values);
  void fill(std::string_view name, double value);
  std::vector<double> values(std::string_view name);

  // Packs the constant tensors, for every later run. Call it again after changing one in place.
  // Until it is called, and once a constant is bound or set anew, each run packs them itself.
  void prepare();

  // Every input must have been given, unless the problem has its value. On a GPU, tensors in the
  // host's memory are copied there and back; with none, the call only queues work on the stream.
  void run(void* gpu_stream = nullptr);

 private:
  struct Element {
    std::size_t size;
    bool is_byte, is_integer, is_signed, is_const;
  };
  struct State;

  template <class T>
  static constexpr Element element_of() {
    return {sizeof(T), std::is_same_v<std::remove_cv_t<T>, std::byte>, std::is_integral_v<T>,
            std::is_signed_v<T>, std::is_const_v<T>};
  }

  void bind_bytes(std::string_view name, Element element, std::span<const std::byte> bytes);
  std::span<std::byte> bytes_of(std::string_view name, Element element);

  std::unique_ptr<State> state_;
};

}  // namespace assay
