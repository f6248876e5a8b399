#include "reports/records/backend_name.h"

namespace assay {

bool is_plugin_path(const std::string& backend) {
  return backend.find('/') != std::string::npos || backend.ends_with(".so") ||
         is_python_file(backend);
}

std::string without_kernel_name(const std::string& backend) {
  const std::size_t at = backend.rfind(".py:");
  const bool named = at != std::string::npos && backend.find('/', at) == std::string::npos;
  return named ? backend.substr(0, at + 3) : backend;
}

bool is_python_file(const std::string& backend) {
  return without_kernel_name(backend).ends_with(".py");
}

}  // namespace assay
