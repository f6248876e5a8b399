// The worker's side: holds one backend, and serves a supervisor until that goes away.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/plugin.h"

namespace assay {

// What differs between the program assay-worker and a Python interpreter.
struct BackendHost {
  // Throws std::runtime_error, with the cure.
  std::function<AssayBackend(const std::string& path, const std::string& isa)> load;

  // Optional. While it is on, `run` calls an empty function in place of the kernel, so that the
  // cost of reaching a kernel can be timed.
  void (*skip_kernels)(int on) = nullptr;

  // Optional. The files other than libraries that code has been taken from since the last call.
  std::function<std::vector<std::string>()> new_modules;
};

// `supervisor` is that process's number. Returns the worker's exit code.
int serve_supervisor(std::string_view supervisor, const BackendHost& host);

struct Request;
struct Reply;

// Serves one request in this process, for a debugger or a sanitizer. For one thread.
Reply serve_here(const Request& request);

}  // namespace assay
