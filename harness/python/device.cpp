#include "harness/python/device.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <type_traits>

namespace assay::python {
namespace {

// Each returns 0 for success. The C callbacks of an AssayDevice can reach only a global.
struct Driver {
  int (*init)(unsigned flags);
  int (*get_device)(int* device, int ordinal);
  int (*get_name)(char* name, int length, int device);
  int (*retain_context)(void** context, int device);
  int (*set_context)(void* context);
  int (*allocate)(void** memory, std::size_t bytes);
  int (*release)(void* memory);
  int (*create_stream)(void** stream, unsigned flags);
  int (*destroy_stream)(void* stream);
  int (*wait)(void* stream);
  int (*create_event)(void** event, unsigned flags);
  int (*destroy_event)(void* event);
  int (*record)(void* event, void* stream);
  int (*elapsed)(float* milliseconds, void* first, void* second);

  int (*cuda_copy)(void* to, const void* from, std::size_t bytes, void* stream);
  int (*cuda_attribute)(int* value, int attribute, int device);
  int (*cuda_error)(int code, const char** text);
  int (*hip_copy)(void* to, const void* from, std::size_t bytes, int kind, void* stream);
  const char* (*hip_error)(int code);

  std::string hip_isa;  // Empty for CUDA.
  void* context;
} driver;

constexpr unsigned kNonBlockingStream = 1;
constexpr int kCudaCacheSize = 38, kCudaMajor = 75, kCudaMinor = 76, kHipCopyAnywhere = 4;

void find_functions(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw std::runtime_error(fmt::format("no GPU driver was found: {}", dlerror()));
  }
  const auto find = [&](auto& function, const char* cuda, const char* hip) {
    const char* name = driver.hip_isa.empty() ? cuda : hip;
    if (name == nullptr) return;
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(dlsym(library, name));
    if (function == nullptr) throw std::runtime_error(fmt::format("{} lacks {}", path, name));
  };
  find(driver.init, "cuInit", "hipInit");
  find(driver.get_device, "cuDeviceGet", "hipDeviceGet");
  find(driver.get_name, "cuDeviceGetName", "hipDeviceGetName");
  find(driver.retain_context, "cuDevicePrimaryCtxRetain", "hipDevicePrimaryCtxRetain");
  find(driver.set_context, "cuCtxSetCurrent", "hipCtxSetCurrent");
  find(driver.allocate, "cuMemAlloc_v2", "hipMalloc");
  find(driver.release, "cuMemFree_v2", "hipFree");
  find(driver.create_stream, "cuStreamCreate", "hipStreamCreateWithFlags");
  find(driver.destroy_stream, "cuStreamDestroy_v2", "hipStreamDestroy");
  find(driver.wait, "cuStreamSynchronize", "hipStreamSynchronize");
  find(driver.create_event, "cuEventCreate", "hipEventCreateWithFlags");
  find(driver.destroy_event, "cuEventDestroy_v2", "hipEventDestroy");
  find(driver.record, "cuEventRecord", "hipEventRecord");
  find(driver.elapsed, "cuEventElapsedTime", "hipEventElapsedTime");
  find(driver.cuda_copy, "cuMemcpyAsync", nullptr);
  find(driver.cuda_attribute, "cuDeviceGetAttribute", nullptr);
  find(driver.cuda_error, "cuGetErrorString", nullptr);
  find(driver.hip_copy, nullptr, "hipMemcpyAsync");
  find(driver.hip_error, nullptr, "hipGetErrorString");
}

AssayStatus status_of(int code, AssayText* message, const char* lead = "") {
  if (code == 0) return ASSAY_OK;
  const char* text = nullptr;
  if (driver.hip_error != nullptr) text = driver.hip_error(code);
  if (driver.cuda_error != nullptr) driver.cuda_error(code, &text);
  std::snprintf(message->text, sizeof message->text, "%s%s (error %d)", lead,
                text != nullptr ? text : "unknown", code);
  return ASSAY_FAILED;
}

// Each thread has a current context of its own.
template <class Function, class... Arguments>
int call(Function function, Arguments... arguments) {
  const int code = driver.set_context(driver.context);
  return code != 0 ? code : function(arguments...);
}

// The first device: CUDA_VISIBLE_DEVICES or HIP_VISIBLE_DEVICES chooses which that is.
AssayStatus open(AssayDeviceInfo* info, AssayText* message) {
  int device = 0, major = 0, minor = 0;
  int cache_bytes = 256 << 20;  // HIP does not report the cache behind L2: this is an MI300's.
  int code = driver.init(0);
  if (code == 0) code = driver.get_device(&device, 0);
  if (code == 0) code = driver.retain_context(&driver.context, device);
  if (code == 0) code = call(driver.get_name, info->name.text, ASSAY_TEXT_SIZE, device);
  if (driver.hip_isa.empty()) {
    if (code == 0) code = driver.cuda_attribute(&major, kCudaMajor, device);
    if (code == 0) code = driver.cuda_attribute(&minor, kCudaMinor, device);
    if (code == 0) code = driver.cuda_attribute(&cache_bytes, kCudaCacheSize, device);
  }
  const std::string isa =
      driver.hip_isa.empty() ? fmt::format("sm_{}{}", major, minor) : driver.hip_isa;
  isa.copy(info->isa.text, ASSAY_TEXT_SIZE - 1);
  info->cache_bytes = cache_bytes;
  return status_of(code, message, "no usable GPU was found: ");
}

constexpr AssayDevice kDevice = {
    .size = sizeof(AssayDevice),
    .open = open,
    .allocate =
        [](void** memory, std::uint64_t bytes, AssayText* text) {
          return status_of(call(driver.allocate, memory, bytes), text);
        },
    .release = [](void* memory) { call(driver.release, memory); },
    .create_stream =
        [](void** stream, AssayText* text) {
          return status_of(call(driver.create_stream, stream, kNonBlockingStream), text);
        },
    .destroy_stream = [](void* stream) { call(driver.destroy_stream, stream); },
    .wait = [](void* stream,
               AssayText* text) { return status_of(call(driver.wait, stream), text); },
    .copy =
        [](void* to, const void* from, std::uint64_t bytes, void* stream, AssayText* text) {
          return status_of(driver.hip_isa.empty()
                               ? call(driver.cuda_copy, to, from, bytes, stream)
                               : call(driver.hip_copy, to, from, bytes, kHipCopyAnywhere, stream),
                           text);
        },
    .create_event =
        [](void** event, AssayText* text) {
          return status_of(call(driver.create_event, event, 0U), text);
        },
    .destroy_event = [](void* event) { call(driver.destroy_event, event); },
    .record = [](void* event, void* stream,
                 AssayText* text) { return status_of(call(driver.record, event, stream), text); },
    .elapsed =
        [](double* seconds, void* first, void* second, AssayText* text) {
          float milliseconds = 0;
          const int code = call(driver.elapsed, &milliseconds, first, second);
          *seconds = milliseconds * 1e-3;
          return status_of(code, text);
        }};

}  // namespace

const AssayDevice* cuda_device() {
  find_functions("libcuda.so.1");
  return &kDevice;
}

const AssayDevice* hip_device(const std::string& library, const std::string& isa) {
  driver.hip_isa = isa;
  find_functions(library);
  return &kDevice;
}

}  // namespace assay::python
