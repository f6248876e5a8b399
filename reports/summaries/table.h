// Aligned columns for the terminal, and the short forms of numbers that go in them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "problems/tensor/index.h"

namespace assay {

struct Column {
  std::string title;
  bool numeric = false;  // Aligned to the right.
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;  // An empty row is a rule. Cells must be printable.
};

// A column with no text in any row is left out.
std::string to_string(const Table& table);

std::string format_seconds(double seconds);  // "1.25 ms"
std::string format_bytes(double bytes);      // "3.5 GiB"
std::string format_share(double share);      // "85%"
std::string format_ratio(double ratio);      // "1.25x", "0.0038x"
std::string format_figure(double number);    // To two or three digits: "0.50", "12", "3.1e-07"

std::string counted(Index count, std::string_view noun);  // "1 case", "2 cases"

}  // namespace assay
