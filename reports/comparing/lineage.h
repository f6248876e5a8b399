// Which backends of separate runs are builds of one, though their paths differ.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "reports/records/merging.h"

namespace assay {

class Lineages {
 public:
  // For each backend under test in the next run, a name that all its builds share.
  //
  // A run's only plug-in that is given by path continues an earlier one with the same path or own
  // name. Where an own name is unknown, the same file name will do, or else any plug-in is guessed
  // to be a build. A guess must clear no regression, so it passes over those that `has_regressed`.
  // Failing the first two, it continues an earlier shipped backend of its own name.
  std::map<std::string, std::string> add(
      const Run& run, const std::function<bool(const std::string&)>& has_regressed);

 private:
  struct Plugin {
    std::string path, own_name, lineage;
  };

  std::vector<Plugin> plugins_;  // The latest first.
  std::set<std::string> shipped_;
};

// Equal for runs that tested the same files.
std::string build_of(const Run& run);

}  // namespace assay
