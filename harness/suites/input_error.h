// The one error for bad input, whichever file or option it came from. The program prints its
// message and exits with 2.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace assay {

struct Location {
  std::string file;  // A path, or the option that gave the text.
  int line = 0;      // From 1; 0 where there are no lines.
};

// "file:line", or "file" alone.
std::string to_string(const Location& location);

// The text with control characters and invalid UTF-8 spelt as \xNN, safe for a terminal.
std::string printable(std::string_view text);

class InputError : public std::runtime_error {
 public:
  // what() is "file:line: message", already printable.
  InputError(const Location& location, std::string_view message);
};

}  // namespace assay
