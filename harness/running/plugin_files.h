// Where a backend's plug-in is, and the environment that its worker needs.
#pragma once

#include <string>
#include <vector>

#include "reports/records/backend_name.h"

namespace assay {

// Also true for the name of a Python file in the folder.
bool runs_in_python(const std::string& backend, const std::string& folder);

inline constexpr const char* kPythonVariable = "ASSAY_PYTHON";  // Names the interpreter.

// The names of the plug-ins in the folder, sorted.
std::vector<std::string> plugin_names(const std::string& folder);

// The plug-in's absolute path. Throws Unavailable, with the cure.
std::string find_plugin(const std::string& backend, const std::string& folder);

// Backends that are built only where their library is installed, and how to get them.
const std::vector<std::string>& optional_peers();
inline constexpr const char* kPeerAdvice =
    "run ci/setup with micromamba, mamba or conda on PATH, then configure and build again";

// A shipped backend that is not in the folder, and what would bring it.
struct AbsentPlugin {
  std::string name, cure;
};
std::vector<AbsentPlugin> absent_plugins(const std::string& folder);

// For a new process. It points into the texts, and ends with null.
std::vector<char*> to_c_list(const std::vector<std::string>& texts);

// NAME.env for NAME.so. It need not exist.
std::string environment_file(const std::string& plugin);

// This process's environment, then the KEY=VALUE lines of the file NAME.env beside NAME.so, then
// `extra`. LD_LIBRARY_PATH is prepended to; any other key is replaced. Throws Unavailable.
std::vector<std::string> worker_environment(const std::string& plugin,
                                            const std::vector<std::string>& extra);

// The program that holds the plug-in: assay-worker, or an interpreter. Throws Unavailable.
std::vector<std::string> worker_command(const std::string& plugin, const std::string& folder,
                                        const std::vector<std::string>& environment);

}  // namespace assay
