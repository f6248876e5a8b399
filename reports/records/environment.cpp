#include "reports/records/environment.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <iterator>
#include <string_view>

namespace assay {
namespace {

constexpr std::array kPrefixes = {
    // Assay, the loader, memory and sanitizers
    "ASSAY_", "LD_", "GLIBC_TUNABLES", "MALLOC_", "ASAN_", "UBSAN_",
    // Threads
    "GOMP_", "KMP_", "OMP_", "TBB_",
    // CPU libraries
    "BLIS_", "DNNL_", "FBGEMM_", "GOTO_", "LIBXSMM_", "MKL_", "MKLDNN_", "ONEDNN_", "OPENBLAS_",
    "ORT_",
    // GPUs
    "CUBLAS", "CUDA_", "CUDNN_", "NVIDIA_TF32", "HIP_", "HIPBLAS", "HSA_", "MIOPEN_", "ROCBLAS_",
    "ROCR_",
    // Python and its frameworks
    "PYTHONHOME", "PYTHONPATH", "VIRTUAL_ENV", "ATEN_", "CUPY_", "JAX_", "NPY_", "NUMBA_",
    "PYTORCH_", "TORCH_", "TORCHINDUCTOR_", "TRITON_", "XLA_"};
constexpr std::array kSecretWords = {"AUTH", "CREDENTIAL", "KEY", "PASS", "SECRET", "TOKEN", "URL"};

// A build's digests cover what Assay's, the loader's and Python's variables choose. CPU_ and GPU_
// are recorded only for the names of our own backends, which read none.
constexpr std::array kIncidentalPrefixes = {"ASSAY_", "LD_",    "PYTHON", "VIRTUAL_ENV", "MALLOC_",
                                            "ASAN_",  "UBSAN_", "GOMP_",  "KMP_",        "OMP_",
                                            "TBB_",   "CPU_",   "GPU_"};
constexpr std::array kIncidentalParts = {"_VISIBLE_DEVICES", "_NUM_THREADS", "_VERBOSE", "_LOG_",
                                         "_LOGGING",         "_VERSION"};

std::string_view variable_name(std::string_view setting) {
  return setting.substr(0, setting.find('='));
}

bool is_incidental(std::string_view setting) {
  const std::string_view name = variable_name(setting);
  const auto starts = [name](const char* part) { return name.starts_with(part); };
  const auto holds = [name](const char* part) { return name.find(part) != name.npos; };
  return setting.substr(name.size()).starts_with("=/") ||
         std::ranges::any_of(kIncidentalPrefixes, starts) ||
         std::ranges::any_of(kIncidentalParts, holds);
}

std::string first_change(const std::vector<std::string>& was, const std::vector<std::string>& is,
                         const auto& counts) {
  std::vector<std::string> changes;
  std::ranges::set_symmetric_difference(was, is, std::back_inserter(changes));
  const auto change = std::ranges::find_if(changes, counts);
  return change == changes.end() ? "" : std::string(variable_name(*change));
}

std::string prefix_of(const BackendVersion& backend) {
  std::string prefix = std::filesystem::path(backend.name).stem();
  if (prefix.starts_with("lib")) prefix.erase(0, 3);
  for (char& letter : prefix) {
    const auto byte = static_cast<unsigned char>(letter);
    letter = std::isalnum(byte) != 0 ? static_cast<char>(std::toupper(byte)) : '_';
  }
  return prefix + '_';
}

}  // namespace

std::vector<std::string> relevant_environment(const char* const* environment,
                                              const std::vector<BackendVersion>& backends) {
  std::vector<std::string> prefixes(kPrefixes.begin(), kPrefixes.end()), kept;
  for (const BackendVersion& backend : backends) prefixes.push_back(prefix_of(backend));
  for (; *environment != nullptr; ++environment) {
    const std::string_view setting = *environment, name = variable_name(setting);
    const auto starts = [name](const std::string& prefix) { return name.starts_with(prefix); };
    const auto holds = [name](const char* word) {
      return name.find(word) != std::string_view::npos;
    };
    if (std::ranges::any_of(prefixes, starts) && std::ranges::none_of(kSecretWords, holds))
      kept.emplace_back(setting);
  }
  std::ranges::sort(kept);
  return kept;
}

std::string changed_variable(const std::vector<std::string>& was,
                             const std::vector<std::string>& is) {
  return first_change(was, is, [](std::string_view setting) { return !is_incidental(setting); });
}

std::string changed_search_path(const std::vector<std::string>& was,
                                const std::vector<std::string>& is, const std::string& file) {
  return first_change(was, is, [is_module = file.ends_with(".py")](std::string_view setting) {
    return setting.starts_with("PYTHONPATH=") ||
           (!is_module && setting.starts_with("LD_LIBRARY_PATH="));
  });
}

}  // namespace assay
