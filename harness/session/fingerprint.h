// Short digests that tell whether two results files are of the same work, for merging and resuming.
// They guard against mistakes, not against forgery.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "harness/session/lineup.h"
#include "harness/suites/ranges.h"

namespace assay {

class Fingerprint {
 public:
  void add(std::string_view text);
  void add(const Case& subject);
  void add(const SweepSpace& space);

  // Those that decide what is checked, as typed: a default may come out otherwise on another node.
  void add(const RunOptions& options);

  // A file that cannot be read adds nothing.
  void add_file(const std::string& path);

  std::string text() const;

 private:
  void add_bytes(std::string_view bytes);
  void add(const Expectations* expectations);

  std::uint64_t state_ = 0xcbf29ce484222325;  // FNV-1a.
  std::set<std::string> data_files_;          // Many cases may share one.
};

// With digests of the plug-in, its libraries and its environment.
BackendVersion version_of(const LoadedBackend& backend);

}  // namespace assay
