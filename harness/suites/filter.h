// --filter. Apart from the rest because <regex> is slow to compile.
#pragma once

#include <functional>
#include <string>

namespace assay {

using Filter = std::function<bool(const std::string& suite, const std::string& name)>;

// Looks for the pattern in the suite, in the name, and in "suite/name". Throws InputError.
Filter make_filter(const std::string& pattern);

}  // namespace assay
