// Works out which backends run at which ISAs, from the options and from asking the backends.
#pragma once

#include <string>
#include <vector>

#include "harness/session/options.h"

namespace assay {

struct LoadedBackend {
  std::string name;  // As it was asked for.
  BackendInfo info;
  std::vector<std::string> libraries;    // All that its worker had loaded once it had started.
  std::vector<std::string> environment;  // What its targets add to NAME.env.
};

struct Lineup {
  // Every backend and peer at every ISA and thread count; by default `cpu`, at its best native ISA,
  // on all cores.
  std::vector<Target> targets;
  std::vector<LoadedBackend> backends;
  std::vector<std::string> notes;  // Such as the ISAs that `--isa all` had to leave out.
};

void validate_isa(const std::string& isa, const Location& location);  // Throws InputError.

// Starts each backend once, to see that it is there. Throws InputError and Unavailable.
Lineup choose_targets(const RunOptions& options);

}  // namespace assay
