// Whole files in and out, with errors that name the path and the cause. They throw InputError.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

// iconv's name for the UTF-16 or UTF-32 that a file's first bytes show, or null.
const char* wide_encoding(std::string_view bytes);

// Nothing where the bytes are not whole and valid in that encoding.
std::optional<std::string> to_utf8(std::string bytes, const char* encoding);

// A text file as UTF-8, however an editor saved it: with a byte-order mark, as UTF-16 or UTF-32,
// or as Windows-1252. Line ends become \n.
std::string read_text_file(const std::string& path, Index limit_bytes);

// Writes the parts beside the file and renames them over it, so that a failure leaves it as it was.
void replace_file(const std::string& path, const std::vector<std::string_view>& parts);

}  // namespace assay
