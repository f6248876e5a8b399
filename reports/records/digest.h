// Short digests that tell whether two results files are of the same work, for merging and resuming.
// They guard against mistakes, not against forgery.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace assay {

class Digest {
 public:
  void add(std::string_view text);

  // A file that cannot be read adds nothing.
  void add_file(const std::string& path);

  std::string text() const;

 private:
  void add_bytes(std::string_view bytes);

  std::uint64_t state_ = 0xcbf29ce484222325;  // FNV-1a.
};

std::string digest_of_file(const std::string& path);

// Those may differ between the nodes of one run.
bool is_system_library(const std::string& path);

}  // namespace assay
