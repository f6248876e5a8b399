// Text one line at a time, however it was saved, so that a log of any length takes little memory.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "harness/suites/input_error.h"
#include "problems/tensor/index.h"

namespace assay::importing {

// Everything here throws InputError.
class LineReader {
 public:
  explicit LineReader(const std::string& path);  // "-" is standard input.
  LineReader(std::unique_ptr<std::istream> stream, const std::string& name);
  ~LineReader();

  // The first megabyte or so, as UTF-8, for telling the format. Ask before the first line.
  std::string_view head() const { return text_; }

  // Gives a line as UTF-8, without its end, byte-order marks or non-breaking spaces.
  bool next(std::string& line);
  const Location& location() const { return location_; }

 private:
  void read_block();

  std::unique_ptr<std::istream> stream_;
  Location location_;
  const char* wide_encoding_ = nullptr;
  std::string undecoded_, text_;
  std::size_t at_ = 0;
  bool started_ = false, ended_ = false;
};

// What an including file may spend on its includes, in all. Each throws InputError past a limit.
class IncludeBudget {
 public:
  void enter(const std::string& path, const Location& asked_at);
  void leave() { open_.pop_back(); }
  void spend(std::string_view line, const Location& location);

 private:
  std::vector<std::string> open_;
  Index files_ = 0, bytes_ = 0;
};

}  // namespace assay::importing
