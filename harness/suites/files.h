// Whole files in and out, with errors that name the path and the cause. They throw InputError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

// A text file as UTF-8, however an editor saved it: with a byte-order mark, as UTF-16 or UTF-32,
// or as Windows-1252. Line ends become \n.
std::string read_text_file(const std::string& path, Index limit_bytes);

// Writes the parts beside the file and renames them over it, so that a failure leaves it as it was.
void replace_file(const std::string& path, const std::vector<std::string_view>& parts);

}  // namespace assay
