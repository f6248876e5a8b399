#include "harness/running/plugin_files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "harness/running/runner.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

void set_variable(std::vector<std::string>& environment, const std::string& setting) {
  const std::string key = setting.substr(0, setting.find('=') + 1);
  const auto old = std::find_if(environment.begin(), environment.end(),
                                [&key](const std::string& one) { return one.starts_with(key); });
  if (old == environment.end()) {
    environment.push_back(setting);
  } else if (key == "LD_LIBRARY_PATH=" && *old != key) {
    *old = setting + ":" + old->substr(key.size());
  } else {
    *old = setting;
  }
}

std::string variable(const std::vector<std::string>& environment, const std::string& key) {
  for (const std::string& setting : environment) {
    if (setting.starts_with(key + "=")) return setting.substr(key.size() + 1);
  }
  return "";
}

std::string find_interpreter(const std::vector<std::string>& environment) {
  // The second is the one that ci/setup installed for a peer.
  std::string name = variable(environment, kPythonVariable);
  if (name.empty()) name = variable(environment, "ASSAY_PEER_PYTHON");
  if (name.empty()) name = "python3";
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : split(is_path ? "." : variable(environment, "PATH"), ':')) {
    const fs::path path = fs::absolute(fs::path(folder) / name);
    std::error_code ignored;
    if (fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return path;
  }
  throw Unavailable(
      fmt::format("there is no Python interpreter '{}'{}; set {} to Python 3.10 or later", name,
                  is_path ? "" : " on PATH", kPythonVariable));
}

std::string how_to_build(const std::string& folder) {
  return fmt::format("run `cmake --build {} --target assay_with_plugins`",
                     fs::path(folder).parent_path().string());
}

std::string why_missing(const std::string& backend, const std::string& folder) {
  for (const AbsentPlugin& absent : absent_plugins(folder)) {
    if (absent.name == backend) return "it was not built; " + absent.cure;
  }
  const std::vector<std::string> names = plugin_names(folder);
  if (names.empty()) return fmt::format("there are no plug-ins in {}", folder);
  std::string list;
  for (const std::string& name : names) list += name + ", ";
  return fmt::format("choose from {}or give a plug-in's path{}", list,
                     suggestion(backend, {names.begin(), names.end()}));
}

}  // namespace

bool runs_in_python(const std::string& backend, const std::string& folder) {
  std::error_code ignored;
  return is_plugin_path(backend) ? is_python_file(backend)
                                 : fs::exists(fs::path(folder) / (backend + ".py"), ignored);
}

std::vector<std::string> plugin_names(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator(folder, no_folder)) {
    const fs::path extension = entry.path().extension();
    if (extension == ".so" || extension == ".py") names.push_back(entry.path().stem());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string find_plugin(const std::string& backend, const std::string& folder) {
  const bool is_path = is_plugin_path(backend);
  const char* extension = runs_in_python(backend, folder) ? ".py" : ".so";
  const fs::path path = is_path ? fs::path(backend) : fs::path(folder) / (backend + extension);
  std::error_code error;
  if (fs::is_regular_file(without_kernel_name(path), error)) return fs::absolute(path);
  const std::string cause = !is_path ? why_missing(backend, folder)
                            : error  ? error.message()
                                     : "it is not a file";
  throw Unavailable(fmt::format("backend '{}' is not available: {}", backend, cause));
}

const std::vector<std::string>& optional_peers() {
  static const std::vector<std::string> names = {"onednn", "onnxruntime", "blas", "xnnpack"};
  return names;
}

std::vector<AbsentPlugin> absent_plugins(const std::string& folder) {
  std::vector<std::string> seen = plugin_names(folder);
  std::vector<AbsentPlugin> absent;
  const auto consider = [&](const std::string& name, const std::string& cure) {
    if (std::count(seen.begin(), seen.end(), name) > 0) return;
    seen.push_back(name);
    absent.push_back({name, cure});
  };
  std::ifstream configured(fs::path(folder) / "configured.txt");  // Only a build tree has it.
  for (std::string name; configured >> name;) consider(name, how_to_build(folder));
  for (const auto& [name, needs] :
       {std::pair("gpu", "CUDA, or HIP with ci/setup --gpu"),
        {"gpu-sim", "Boost.Context (Debian: libboost-context-dev)"},
        {"gpu-blas", "cuBLAS or hipBLAS, with its toolchain"},
        {"gpu-dnn", "cuDNN, with the CUDA toolkit"},
        {"xnnpack", "Debian 12's libxnnpack-dev and libpthreadpool-dev"}}) {
    consider(name, fmt::format("install {}, then configure and build again", needs));
  }
  for (const std::string& peer : optional_peers()) consider(peer, kPeerAdvice);
  return absent;
}

std::vector<char*> to_c_list(const std::vector<std::string>& texts) {
  std::vector<char*> list;
  for (const std::string& text : texts) list.push_back(const_cast<char*>(text.c_str()));
  list.push_back(nullptr);
  return list;
}

std::string environment_file(const std::string& plugin) {
  return fs::path(plugin).replace_extension(".env");
}

std::vector<std::string> worker_environment(const std::string& plugin,
                                            const std::vector<std::string>& extra) {
  std::vector<std::string> environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    environment.emplace_back(*variable);
  }
  const fs::path path = environment_file(plugin);
  std::ifstream file(path);
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t key_end = line.find_first_of("= \t");
    if (key_end == 0 || key_end == std::string::npos || line[key_end] != '=') {
      throw Unavailable(fmt::format("{}:{}: write each line as KEY=VALUE", path.string(), number));
    }
    set_variable(environment, line);
  }
  for (const std::string& setting : extra) set_variable(environment, setting);
  return environment;
}

std::vector<std::string> worker_command(const std::string& plugin, const std::string& folder,
                                        const std::vector<std::string>& environment) {
  if (!is_python_file(plugin)) return {folder + "/assay-worker"};
  std::error_code ignored;
  if (!fs::exists(folder + "/python/libassay.so", ignored))
    throw Unavailable("the host of Python kernels is not built yet; " + how_to_build(folder));
  return {find_interpreter(environment), folder + "/python/assay_worker.py"};
}

}  // namespace assay
