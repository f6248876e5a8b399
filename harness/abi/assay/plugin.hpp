// A C++17 wrapper over plugin.h, so that a plug-in is one class:
//
//   class Kernel : public assay::plugin::Plan {
//    public:
//     Kernel(assay::plugin::Problem& problem, const assay::plugin::Options& options);
//     void run(const assay::plugin::Call& call) const;
//   };
//   ASSAY_PLUGIN("my_kernel", Kernel)
//
// Throwing Declined declines a problem; any other exception fails it. The wrapper also declines a
// problem whose operator, tensors or non-default attributes the constructor did not all read, so a
// kernel is never blamed for a feature that it has not heard of.
#ifndef ASSAY_PLUGIN_HPP
#define ASSAY_PLUGIN_HPP

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "assay/plugin.h"

namespace assay::plugin {

using Index = std::int64_t;
using Dims = std::vector<Index>;

class Declined : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Declines unless the condition holds. Sweeps group declined problems by their reason.
inline void require(bool condition, std::string_view reason) {
  if (!condition) throw Declined(std::string(reason));
}

inline std::string type_name(AssayType type) {
  constexpr const char* kNames[] = {"f32",          "bf16",         "f16", "f8_e4m3", "f8_e5m2",
                                    "f8_e4m3_fnuz", "f8_e5m2_fnuz", "s8",  "u8",      "s32",
                                    "tf32",         "s4",           "u4",  "f4_e2m1", "e8m0"};
  return type <= ASSAY_E8M0 ? kNames[type] : "type " + std::to_string(type);
}

// The AssayType of a C++ element type. Specialise it for your own 16- and 8-bit float types.
template <class T>
struct TypeOf;
template <>
struct TypeOf<float> : std::integral_constant<AssayType, ASSAY_F32> {};
template <>
struct TypeOf<std::int8_t> : std::integral_constant<AssayType, ASSAY_S8> {};
template <>
struct TypeOf<std::uint8_t> : std::integral_constant<AssayType, ASSAY_U8> {};
template <>
struct TypeOf<std::int32_t> : std::integral_constant<AssayType, ASSAY_S32> {};

// One of the problem's tensors, without its data: each Call brings that.
struct Tensor {
  std::size_t index = 0;  // In the problem's list.
  std::string name;
  AssayType type = ASSAY_F32;
  AssayAccess access = ASSAY_READ;
  bool constant = false;
  Dims shape;    // In logical order, whatever the layout.
  Dims strides;  // In elements.
  std::uint64_t bytes = 0;

  bool empty() const { return bytes == 0; }
};

// A tensor whose type has been checked. T is const for an input.
template <class T>
struct Typed : Tensor {};

// A tensor's elements in one call, by logical coordinates.
template <class T>
struct View {
  T* data = nullptr;
  const Index* strides = nullptr;

  template <class... Coordinates>
  T& operator()(Coordinates... coordinates) const {
    Index offset = 0;
    const Index* stride = strides;
    ((offset += static_cast<Index>(coordinates) * *stride++), ...);
    return data[offset];
  }
};

// Remembers what has been read. It lives only as long as the constructor's call.
class Problem {
 public:
  explicit Problem(const AssayProblem& problem)
      : problem_(problem),
        tensor_read_(problem.tensor_count),
        attribute_read_(problem.attribute_count) {}

  std::string_view op() {
    op_read_ = true;
    return problem_.op;
  }

  std::string_view one_line() const { return problem_.text; }

  std::optional<Tensor> find_tensor(std::string_view name) {
    for (std::size_t index = 0; index < problem_.tensor_count; ++index) {
      const AssayTensor& found = *problem_.tensors[index];
      if (name != found.name) continue;
      tensor_read_[index] = 1;
      return Tensor{index,
                    found.name,
                    static_cast<AssayType>(found.type),
                    static_cast<AssayAccess>(found.access),
                    found.constant != 0,
                    Dims(found.shape, found.shape + found.rank),
                    Dims(found.strides, found.strides + found.rank),
                    found.bytes};
    }
    return std::nullopt;
  }

  // Declines a tensor of another type.
  template <class T>
  std::optional<Typed<T>> find_tensor(std::string_view name) {
    const std::optional<Tensor> found = find_tensor(name);
    if (!found) return std::nullopt;
    return typed<T>(*found);
  }

  // These decline a problem without that tensor or attribute.
  Tensor tensor(std::string_view name) {
    const std::optional<Tensor> found = find_tensor(name);
    if (!found) throw Declined("needs a tensor named " + std::string(name));
    return *found;
  }

  template <class T>
  Typed<T> tensor(std::string_view name) {
    return typed<T>(tensor(name));
  }

  std::string_view text(std::string_view name) { return attribute(name).text; }

  Index integer(std::string_view name) {
    const AssayAttribute& found = attribute(name);
    if (found.integer_count == 0) throw std::out_of_range(std::string(name) + " is no integer");
    return found.integers[0];
  }

  double real(std::string_view name) {
    const AssayAttribute& found = attribute(name);
    if (found.real_count == 0) throw std::out_of_range(std::string(name) + " is no real");
    return found.reals[0];
  }

  Dims integers(std::string_view name) {
    const AssayAttribute& found = attribute(name);
    return Dims(found.integers, found.integers + found.integer_count);
  }

  std::vector<double> reals(std::string_view name) {
    const AssayAttribute& found = attribute(name);
    return std::vector<double>(found.reals, found.reals + found.real_count);
  }

  const AssayAttribute* find_attribute(std::string_view name) {
    for (std::size_t index = 0; index < problem_.attribute_count; ++index) {
      if (name != problem_.attributes[index]->name) continue;
      attribute_read_[index] = 1;
      return problem_.attributes[index];
    }
    return nullptr;
  }

  // For a plug-in that answers for everything: counts as having read it all.
  const AssayProblem& whole() {
    op_read_ = true;
    tensor_read_.assign(tensor_read_.size(), 1);
    attribute_read_.assign(attribute_read_.size(), 1);
    return problem_;
  }

  void decline_if_unread() const {
    require(op_read_, "the plug-in never read the operator");
    for (std::size_t index = 0; index < problem_.attribute_count; ++index) {
      const AssayAttribute& attribute = *problem_.attributes[index];
      if (attribute_read_[index] || attribute.is_default) continue;
      throw Declined(std::string("the plug-in never read attribute ") + attribute.name);
    }
    for (std::size_t index = 0; index < problem_.tensor_count; ++index) {
      if (tensor_read_[index]) continue;
      throw Declined(std::string("the plug-in never read tensor ") + problem_.tensors[index]->name);
    }
  }

 private:
  const AssayAttribute& attribute(std::string_view name) {
    const AssayAttribute* found = find_attribute(name);
    if (found == nullptr) throw Declined("needs an attribute named " + std::string(name));
    return *found;
  }

  template <class T>
  static Typed<T> typed(const Tensor& tensor) {
    constexpr AssayType kWanted = TypeOf<std::remove_const_t<T>>::value;
    if (tensor.type != kWanted) throw Declined(tensor.name + " must be " + type_name(kWanted));
    return {tensor};
  }

  const AssayProblem& problem_;
  bool op_read_ = false;
  std::vector<char> tensor_read_, attribute_read_;
};

// The memory of one `prepare` or `run`. In `prepare`, only constant tensors have data.
class Call {
 public:
  explicit Call(const AssayCall& call) : call_(call) {}

  void* data(const Tensor& tensor) const { return call_.tensors[tensor.index]; }

  template <class T>
  View<T> view(const Typed<T>& tensor) const {
    return {static_cast<T*>(data(tensor)), tensor.strides.data()};
  }

  void* const* tensors() const { return call_.tensors; }
  void* packed() const { return call_.packed; }
  void* workspace() const { return call_.workspace; }
  void* stream() const { return call_.size > offsetof(AssayCall, stream) ? call_.stream : nullptr; }

 private:
  const AssayCall& call_;
};

struct Settings {
  std::string isa, database;
  bool emulate = false;
};

struct StartInfo {
  std::string version;
  bool emulated = false;
  std::string isas;
};

struct Options {
  int threads = 1;
  std::string schedule, data_file;
};

// The conditions that a kernel comes with, as AssayContract describes them.
struct Contract {
  std::uint32_t alignment = 0, over_read = 0;
  bool reentrant = true;
  bool finite_inputs = false;
  bool flushes_subnormals = false, truncates_sums = false;
  std::uint32_t product_bits = 0, sum_bits = 0, partial_sums = 0;
  bool rounds_before_epilogue = false;
  std::uint32_t integer_error = 0;
  std::optional<bool> saturates;
};

// A plug-in's class derives from this, sets the fields in its constructor, adds `run`, and may
// replace any of these functions with its own. None is virtual. To convert activations outside the
// timer, it adds `convert_inputs` and `convert_outputs`, both declared like `run`.
struct Plan {
  std::uint64_t packed_bytes = 0;
  std::uint64_t workspace_bytes = 0;
  std::uint32_t behaviours = 0;  // AssayBehaviour bits
  std::string impl, notice;
  Contract contract;

  static const AssayDevice* device() { return nullptr; }
  static StartInfo start(const Settings&) { return {}; }
  static std::vector<std::string> schedules(Problem&, const Options&) { return {}; }
  static std::vector<std::string> disassemble(Problem&, const Options&) { return {}; }
  void prepare(const Call&) {}
};

namespace detail {

inline void write(AssayText& out, const char* text) {
  std::snprintf(out.text, sizeof out.text, "%.*s", ASSAY_TEXT_SIZE - 1, text);
}

inline void write(AssayPlanInfo& out, const Contract& contract) {
  if (contract.flushes_subnormals) out.behaviours |= ASSAY_FLUSHES_SUBNORMALS;
  if (contract.truncates_sums) out.behaviours |= ASSAY_TRUNCATES_SUMS;
  if (out.size < offsetof(AssayPlanInfo, contract) + sizeof out.contract) return;
  out.contract.alignment = contract.alignment;
  out.contract.over_read = contract.over_read;
  out.contract.not_reentrant = contract.reentrant ? 0 : 1;
  out.contract.finite_inputs = contract.finite_inputs ? 1 : 0;
  out.contract.product_bits = contract.product_bits;
  out.contract.sum_bits = contract.sum_bits;
  out.contract.partial_sums = contract.partial_sums;
  out.contract.rounds_before_epilogue = contract.rounds_before_epilogue ? 1 : 0;
  out.contract.integer_error = contract.integer_error;
  if (contract.saturates) {
    out.contract.saturation = *contract.saturates ? ASSAY_SATURATES_ALL : ASSAY_SATURATES_NONE;
  }
}

// Whether the class has both conversions.
template <class Kernel, class = void>
inline constexpr bool kConverts = false;
template <class Kernel>
inline constexpr bool kConverts<
    Kernel,
    std::void_t<decltype(std::declval<const Kernel&>().convert_inputs(std::declval<const Call&>())),
                decltype(std::declval<const Kernel&>().convert_outputs(
                    std::declval<const Call&>()))>> = true;

inline Options read(const AssayOptions& options) {
  return {options.threads, options.schedule, options.data_file};
}

// No exception may cross the C interface.
template <class Body>
AssayStatus status_of(AssayText* message, Body body) {
  try {
    body();
    return ASSAY_OK;
  } catch (const Declined& declined) {
    write(*message, declined.what());
    return ASSAY_DECLINED;
  } catch (const std::exception& error) {
    write(*message, error.what());
  } catch (...) {
    write(*message, "the plug-in threw something that is not a std::exception");
  }
  return ASSAY_FAILED;
}

template <class Kernel>
struct Entries {
  static AssayStatus start(const AssaySettings* settings, AssayStartInfo* out, AssayText* message) {
    return status_of(message, [&] {
      const bool emulate =
          settings->size > offsetof(AssaySettings, emulate) && settings->emulate != 0;
      const StartInfo info = Kernel::start(Settings{settings->isa, settings->database, emulate});
      write(out->version, info.version.c_str());
      out->emulated = info.emulated ? 1 : 0;
      if (out->size > offsetof(AssayStartInfo, isas)) write(out->isas, info.isas.c_str());
    });
  }

  static AssayStatus create(const AssayProblem* given, const AssayOptions* options,
                            AssayPlanInfo* out, AssayText* message) {
    Kernel* kernel = nullptr;
    const AssayStatus status = status_of(message, [&] {
      Problem problem(*given);
      kernel = new Kernel(problem, read(*options));
      problem.decline_if_unread();
    });
    if (status != ASSAY_OK) {
      delete kernel;
      return status;
    }
    const Plan& plan = *kernel;
    out->plan = kernel;
    out->packed_bytes = plan.packed_bytes;
    out->workspace_bytes = plan.workspace_bytes;
    out->behaviours = plan.behaviours;
    write(*out, plan.contract);
    write(out->impl, plan.impl.c_str());
    write(out->notice, plan.notice.c_str());
    return ASSAY_OK;
  }

  static AssayStatus prepare(void* plan, const AssayCall* call, AssayText* message) {
    return status_of(message, [&] { static_cast<Kernel*>(plan)->prepare(Call(*call)); });
  }

  static AssayStatus run(void* plan, const AssayCall* call, AssayText* message) {
    return status_of(message, [&] { static_cast<const Kernel*>(plan)->run(Call(*call)); });
  }

  static AssayStatus convert_inputs(void* plan, const AssayCall* call, AssayText* message) {
    return status_of(message,
                     [&] { static_cast<const Kernel*>(plan)->convert_inputs(Call(*call)); });
  }

  static AssayStatus convert_outputs(void* plan, const AssayCall* call, AssayText* message) {
    return status_of(message,
                     [&] { static_cast<const Kernel*>(plan)->convert_outputs(Call(*call)); });
  }

  static void destroy(void* plan) { delete static_cast<Kernel*>(plan); }

  template <auto kList>
  static AssayStatus list(const AssayProblem* given, const AssayOptions* options,
                          AssayScheduleSink sink, void* context, AssayText* message) {
    return status_of(message, [&] {
      Problem problem(*given);
      for (const std::string& text : kList(problem, read(*options))) sink(context, text.c_str());
    });
  }
};

}  // namespace detail

// The C table for a class, for tests that call a backend without loading a library.
template <class Kernel>
AssayBackend make_backend(const char* name) {
  using Entries = detail::Entries<Kernel>;
  AssayBackend backend{};
  backend.size = sizeof backend;
  backend.abi_version = ASSAY_ABI_VERSION;
  backend.name = name;
  backend.start = Entries::start;
  backend.create = Entries::create;
  backend.prepare = Entries::prepare;
  backend.run = Entries::run;
  backend.destroy = Entries::destroy;
  backend.device = Kernel::device();
  const auto is_own = [](auto function, auto inherited) { return function != inherited; };
  if (is_own(&Kernel::schedules, &Plan::schedules)) {
    backend.schedules = Entries::template list<&Kernel::schedules>;
  }
  if (is_own(&Kernel::disassemble, &Plan::disassemble)) {
    backend.disassemble = Entries::template list<&Kernel::disassemble>;
  }
  if constexpr (detail::kConverts<Kernel>) {
    backend.convert_inputs = Entries::convert_inputs;
    backend.convert_outputs = Entries::convert_outputs;
  }
  return backend;
}

}  // namespace assay::plugin

// Defines the library's entry point. Use it once, outside any namespace.
#define ASSAY_PLUGIN(name, Kernel)                                                   \
  extern "C" const AssayBackend* assay_backend(void) {                               \
    static const AssayBackend backend = ::assay::plugin::make_backend<Kernel>(name); \
    return &backend;                                                                 \
  }

#endif  // ASSAY_PLUGIN_HPP
