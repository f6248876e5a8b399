#include "harness/running/workers/loader.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <stdexcept>

namespace assay {
namespace {

bool is_complete(const AssayDevice& device) {
  const auto all_set = [](auto... functions) { return ((functions != nullptr) && ...); };
  return device.size > offsetof(AssayDevice, elapsed) &&
         all_set(device.open, device.allocate, device.release, device.create_stream,
                 device.destroy_stream, device.wait, device.copy, device.create_event,
                 device.destroy_event, device.record, device.elapsed);
}

}  // namespace

AssayBackend load_plugin(const std::string& path) {
  // Binding now finds a missing symbol here, and not as a crash in the middle of a run.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(fmt::format("cannot load it: {}", dlerror()));

  const auto entry = reinterpret_cast<decltype(&assay_backend)>(dlsym(library, "assay_backend"));
  if (entry == nullptr) {
    throw std::runtime_error(
        "the symbol assay_backend is missing; a plug-in includes <assay/plugin.h> and defines "
        "that function");
  }
  const AssayBackend* given = entry();
  if (given == nullptr) throw std::runtime_error("its assay_backend() returned null");
  if (given->abi_version != ASSAY_ABI_VERSION) {
    throw std::runtime_error(
        fmt::format("it was built for version {} of the plug-in interface, and this Assay has "
                    "version {}; rebuild it against this Assay's headers",
                    given->abi_version, ASSAY_ABI_VERSION));
  }
  if (given->size < offsetof(AssayBackend, schedules)) {
    throw std::runtime_error(fmt::format(
        "its AssayBackend has size {}; set `size` to sizeof(AssayBackend)", given->size));
  }

  AssayBackend backend{};
  std::memcpy(&backend, given, std::min(given->size, sizeof backend));
  backend.size = std::min(given->size, sizeof backend);  // It tells the plug-in's age.
  const char* missing = backend.create == nullptr    ? "create"
                        : backend.run == nullptr     ? "run"
                        : backend.destroy == nullptr ? "destroy"
                                                     : nullptr;
  if (missing != nullptr) {
    throw std::runtime_error(fmt::format("its AssayBackend has no `{}` function", missing));
  }
  if (backend.device != nullptr && !is_complete(*backend.device)) {
    throw std::runtime_error(
        "its AssayDevice lacks a function or its `size`; <assay/gpu.hpp> has a whole one");
  }
  return backend;
}

}  // namespace assay
