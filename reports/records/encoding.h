// Text that was not saved as UTF-8.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace assay {

// iconv's name for the UTF-16 or UTF-32 that a file's first bytes show, or null.
const char* wide_encoding(std::string_view bytes);

// Nothing where the bytes are not whole and valid in that encoding.
std::optional<std::string> to_utf8(std::string bytes, const char* encoding);

}  // namespace assay
