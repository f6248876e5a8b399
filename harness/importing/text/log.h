// The formats that have one call a line, among lines about anything else.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/importing/collection.h"
#include "harness/importing/text/lines.h"

namespace assay::importing {

struct Call {
  std::string text;  // Without times and counts, so that equal calls are read only once.
  Index count = 1;
  bool is_announced = false;  // Printed before it runs, and so perhaps printed again afterwards.
  bool is_closed = false;     // The line shows where the call ends, so it needs no line end.
  bool is_cut = false;        // A logger printed it, and would have gone on.
};

struct LineFormat {
  std::optional<Call> (*find)(std::string_view line);  // Quick: it sees every line.

  // May throw Unsupported and Malformed.
  void (*read)(std::string_view call, const Location& location, Collection& collection);

  // Whether a call reads as the start of one that the tool logs. A typed one may, too.
  bool (*looks_cut)(std::string_view call) = nullptr;
};

// Each line goes to the first format that finds a call in it. Comments are passed over. A backslash
// at the end of a line joins the next one, as in a shell, and so does a line that holds the rest of
// a wrapped call. A last line without an end is skipped as torn where it looks cut, or has only the
// first flags of the calls before it. Any other may be cut or typed, and gets a note.
void read_log(LineReader& lines, const std::vector<LineFormat>& formats, Collection& collection);

std::string_view without_indent(std::string_view line);
bool is_comment(std::string_view line);

}  // namespace assay::importing
