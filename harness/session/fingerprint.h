// Digests of what a run checks, and of the builds that it checks.
#pragma once

#include <set>
#include <string>

#include "harness/session/lineup.h"
#include "harness/suites/ranges.h"
#include "reports/records/digest.h"

namespace assay {

class Fingerprint : public Digest {
 public:
  using Digest::add;
  void add(const Case& subject);
  void add(const SweepSpace& space);

  // Those that decide what is checked, as typed: a default may come out otherwise on another node.
  void add(const RunOptions& options);

 private:
  void add(const Expectations* expectations);

  std::set<std::string> data_files_;  // Many cases may share one.
};

// With digests of the plug-in, its libraries and its environment.
BackendVersion version_of(const LoadedBackend& backend);

}  // namespace assay
