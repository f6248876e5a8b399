// What a sweep really checked. A pass says little where the backend declined most of the space, so
// each feature is counted both ways. Memory follows the number of features, not of trials.
#pragma once

#include <map>
#include <string>

#include "harness/sweeping/trial.h"

namespace assay {

class Coverage {
 public:
  void add(const Trial& trial);

  // A paragraph for each backend, ready for a terminal.
  std::string to_string() const;

 private:
  struct Tally {
    Index checked = 0, declined = 0;
  };
  using Tallies = std::map<std::string, Tally>;

  std::map<std::string, std::map<int, Tallies>> by_backend_;     // Then by heading and by feature.
  std::map<std::string, std::map<std::string, Index>> reasons_;  // For draws that were replaced.
};

}  // namespace assay
