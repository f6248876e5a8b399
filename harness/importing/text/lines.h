// Text one line at a time, however it was saved, so that a log of any length takes little memory.
#pragma once

#include <iosfwd>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "harness/suites/input_error.h"
#include "problems/tensor/index.h"

namespace assay::importing {

// Makes a line UTF-8, and takes out what terminals and web pages put in: escape sequences,
// characters without width, other spaces, curly quotes, and dashes in place of a flag's hyphens.
void normalise(std::string& line);

// Everything here throws InputError.
class LineReader {
 public:
  explicit LineReader(const std::string& path);  // "-" is standard input.
  LineReader(std::unique_ptr<std::istream> stream, const std::string& name);
  ~LineReader();

  // The first megabyte or so, as UTF-8, for telling the format. Ask before the first line.
  std::string_view head() const { return text_; }

  bool next(std::string& line);  // Normalised, and without its end.
  bool line_had_end() const { return line_had_end_; }
  const Location& location() const { return location_; }

 private:
  void read_block();

  std::unique_ptr<std::istream> stream_;
  Location location_;
  const char* wide_encoding_ = nullptr;
  std::string undecoded_, text_;
  std::size_t at_ = 0;
  bool started_ = false, ended_ = false, line_had_end_ = true;
};

// What an including file may spend on its includes, in all. Each throws InputError past a limit.
class IncludeBudget {
 public:
  void enter(const std::string& path, const Location& asked_at);
  void leave() { open_.pop_back(); }
  void spend(std::string_view line, const Location& location);
  const std::set<std::string>& paths() const { return paths_; }  // Of all that were entered.

 private:
  std::vector<std::string> open_;
  std::set<std::string> paths_;
  Index files_ = 0, bytes_ = 0;
};

}  // namespace assay::importing
