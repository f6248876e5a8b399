// The forms of a backend, as --backend takes it and as records keep it.
#pragma once

#include <string>

namespace assay {

// A backend is a path where it has a slash or ends in .so or .py, and otherwise a name.
bool is_plugin_path(const std::string& backend);

// FILE.py, or FILE.py:NAME for one kernel of that file.
bool is_python_file(const std::string& backend);

// The file itself, without any :NAME.
std::string without_kernel_name(const std::string& backend);

}  // namespace assay
