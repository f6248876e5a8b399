// Opens a plug-in in this process, and makes sure that it speaks our version of the interface.
#pragma once

#include <string>

#include "assay/plugin.h"

namespace assay {

// Entries that an older plug-in lacks are null. The library stays loaded for good. Throws
// std::runtime_error, with the cause and the cure.
AssayBackend load_plugin(const std::string& path);

}  // namespace assay
