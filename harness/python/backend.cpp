// The backend whose kernels are Python functions. The interpreter is the worker: it loads this
// library with ctypes and calls assay_serve, so nothing here is compiled against Python.
#include <fmt/core.h>

#include <cstdint>
#include <cstdio>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "assay/plugin.hpp"
#include "harness/abi/bridge.h"
#include "harness/python/description.h"
#include "harness/python/device.h"
#include "harness/running/workers/service.h"
#include "harness/suites/case.h"
#include "harness/suites/keys.h"
#include "problems/contract.h"

// The callbacks of assay/_worker.py. Each that returns an AssayStatus gives its answer, or the
// reason, to assay_reply first.
struct AssayInterpreter {
  AssayStatus (*load)(const char* path, const char* isa, const char* keys);
  AssayStatus (*create)(std::uint64_t plan, int kernel, const char* problem, int threads);
  AssayStatus (*run)(std::uint64_t plan, void* const* tensors, void* stream);
  void (*destroy)(std::uint64_t plan);
  void (*skip_kernels)(int on);
  AssayStatus (*new_modules)();
};

namespace assay::python {
namespace {

using Json = nlohmann::json;

// One keyword of a decorator. It is a rule as in suites, so it takes every spelling that they do.
struct Keyword {
  std::string key, reason;
  std::shared_ptr<const Expectations> rule;
};

struct Kernel {
  std::string name;
  std::vector<Keyword> keywords;  // `op` is the first.
  Contract contract;
};

// The plug-in interface's entries can reach only globals.
const AssayInterpreter* interpreter = nullptr;
thread_local std::string reply;
std::string backend_name, version;
std::vector<Kernel> kernels;
const AssayDevice* chosen_device = nullptr;

void require_success(AssayStatus status) {
  if (status == ASSAY_DECLINED) throw plugin::Declined(reply);
  if (status != ASSAY_OK) throw std::runtime_error(reply);
}

// The interpreter cannot clean up after the libraries that it calls, so that is no fault of a
// kernel.
void clear_upper_vector_halves() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper");
#endif
}

Kernel read_kernel(const Json& json) {
  const Location location{json.at("file"), json.at("line")};
  Kernel kernel{.name = json.at("name")};
  for (const Json& keyword : json.at("keywords")) {
    const std::string key = keyword.at(0);
    const Value choices = parse_flow(keyword.at(1).dump());
    for (const Value& choice : choices.items) check_field(key, choice, location);
    const auto rule = std::make_shared<Expectations>();
    rule->required_support.emplace_back().match.set(key, choices);
    const std::string listed = keyword.at(1).dump();
    kernel.keywords.push_back(
        {key, fmt::format("{} takes only {}={}", kernel.name, key, listed), rule});
  }
  try {
    kernel.contract = amended({}, parse_flow(json.at("contract").dump()));
  } catch (const ProblemError& error) {
    throw InputError(location, error.what());
  }
  return kernel;
}

// The first keyword that the problem does not meet. One that its operator lacks is for another.
const Keyword* unmet_keyword(const Kernel& kernel, Case& subject) {
  for (const Keyword& keyword : kernel.keywords) {
    if (find_field(subject.problem.op, keyword.key) == nullptr) continue;
    subject.expectations = keyword.rule;
    if (find_required_support(subject, "", "") == nullptr) return &keyword;
  }
  return nullptr;
}

plugin::Contract declared(const Contract& contract) {
  const auto number = [](Index value) { return static_cast<std::uint32_t>(value); };
  return {.alignment = number(contract.alignment),
          .over_read = number(contract.over_read),
          .reentrant = contract.reentrant,
          .finite_inputs = contract.finite_inputs,
          .flushes_subnormals = contract.flushes_subnormals,
          .truncates_sums = contract.truncates_sums,
          .product_bits = number(contract.product_bits),
          .sum_bits = number(contract.sum_bits),
          .partial_sums = number(contract.partial_sums),
          .rounds_before_epilogue = contract.rounds_before_epilogue,
          .integer_error = number(contract.integer_error),
          .saturates = contract.saturates};
}

class PythonPlan : public plugin::Plan {
 public:
  static const AssayDevice* device() { return chosen_device; }
  static plugin::StartInfo start(const plugin::Settings& /*settings*/) { return {version}; }

  // The first kernel that fits takes the problem. If none does, the nearest one says why.
  PythonPlan(plugin::Problem& problem, const plugin::Options& options) {
    Case subject{.problem = from_abi(problem.whole(), all_extensions())};
    std::string reason = fmt::format("no kernel has op: {}", problem.op());
    std::ptrdiff_t most_met = 0;
    for (const Kernel& kernel : kernels) {
      const Keyword* unmet = unmet_keyword(kernel, subject);
      if (unmet == nullptr) {
        const std::string description = describe(subject.problem, problem.whole());
        const AssayStatus status =
            interpreter->create(handle(), static_cast<int>(&kernel - kernels.data()),
                                description.c_str(), options.threads);
        if (status != ASSAY_DECLINED) {
          require_success(status);
          impl = kernel.name;
          contract = declared(kernel.contract);
          return;
        }
      }
      const std::ptrdiff_t met = unmet != nullptr ? unmet - kernel.keywords.data() : PTRDIFF_MAX;
      if (met <= most_met) continue;
      most_met = met;
      reason = unmet != nullptr ? unmet->reason : reply;
    }
    throw plugin::Declined(reason);
  }

  PythonPlan(const PythonPlan&) = delete;
  ~PythonPlan() { interpreter->destroy(handle()); }

  void run(const plugin::Call& call) const {
    const AssayStatus status = interpreter->run(handle(), call.tensors(), call.stream());
    clear_upper_vector_halves();
    require_success(status);
  }

 private:
  std::uint64_t handle() const { return reinterpret_cast<std::uintptr_t>(this); }
};

AssayBackend load(const std::string& path, const std::string& isa) {
  require_success(interpreter->load(path.c_str(), isa.c_str(), describe_keys().c_str()));
  const Json file = Json::parse(reply);
  backend_name = file.at("name");
  version = file.at("version");
  for (const Json& kernel : file.at("kernels")) kernels.push_back(read_kernel(kernel));
  if (const Json& hip = file.at("hip"); !hip.is_null()) {
    chosen_device = hip_device(hip.at("library"), hip.at("isa"));
  } else if (file.at("device") == "cuda") {
    chosen_device = cuda_device();
  }
  return plugin::make_backend<PythonPlan>(backend_name.c_str());
}

std::vector<std::string> new_modules() {
  require_success(interpreter->new_modules());
  std::vector<std::string> files;
  for (const Json& bytes : Json::parse(reply)) {
    std::string& file = files.emplace_back();
    for (const Json& byte : bytes) file += static_cast<char>(byte.get<int>());
  }
  return files;
}

}  // namespace
}  // namespace assay::python

extern "C" [[gnu::visibility("default")]] void assay_reply(const char* text) {
  assay::python::reply = text;
}

// Returns the worker's exit code.
extern "C" [[gnu::visibility("default")]] int assay_serve(const char* supervisor,
                                                          const AssayInterpreter* interpreter) {
  assay::python::interpreter = interpreter;
  return assay::serve_supervisor(supervisor, {.load = assay::python::load,
                                              .skip_kernels = interpreter->skip_kernels,
                                              .new_modules = assay::python::new_modules});
}
