// Writes a file without losing the one that was there. New contents go to a draft beside it, which
// takes its place when it is published. A pipe, a device or an open descriptor such as /dev/stdout
// is written to in place, and keeps what it holds.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "problems/tensor/index.h"

namespace assay {

class OutputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// 1 for /dev/stdout, 5 for /dev/fd/5, and nothing for the name of a file.
std::optional<int> descriptor_named_by(const std::string& path);

// Whether a file is there that may not be written. The superuser is held to its mode too.
bool is_read_only(const std::string& path);

// Everything here throws OutputError: `complaint`, then the cause. A file that is read-only, or
// that another run is still writing, is refused.
class OutputFile {
 public:
  enum class Use {
    whole,    // Published when it is complete.
    growing,  // Published early, and locked for as long as it is open.
    resumed   // The same, but it is the existing file.
  };

  OutputFile(const std::string& path, Use use, std::string complaint);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  bool in_place() const { return in_place_; }

  // Bytes that do not all fit are taken back out, except in place.
  void append(std::string_view bytes);

  // These three are not for a file that is written in place.
  std::string read(Index at, Index count) const;
  void overwrite(Index at, std::string_view bytes);
  void cut_to(Index size);

  void publish();
  void close();  // A network file system may report a full disk only now.

 private:
  OutputFile(Use use, std::string complaint) : use_(use), complaint_(std::move(complaint)) {}

  int open_locked(int flags) const;
  void require(bool worked) const;
  [[noreturn]] void fail(std::string_view cause) const;

  Use use_;
  std::string complaint_, target_, draft_;
  int descriptor_ = -1, replaced_ = -1;
  bool in_place_ = false;
  Index size_ = 0;
};

}  // namespace assay
