// Text made harmless for each format. Control characters, which XML cannot hold and a terminal
// would obey, are spelt as \xNN. The text is UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace assay {

std::string without_controls(std::string_view text, bool keeps_lines = false);

// For content and attributes, and for HTML.
std::string escape_xml(std::string_view text, bool keeps_lines = false);
std::string escape_markdown(std::string_view text);

// A spreadsheet takes a cell that starts with = + - or @ for a formula, so it gets an apostrophe.
std::string escape_csv(std::string_view text);

}  // namespace assay
