// Works out which backends run at which ISAs, from the options and from asking the backends.
#pragma once

#include <string>
#include <vector>

#include "harness/session/options.h"

namespace assay {

struct Lineup {
  // Every backend and peer at every ISA and thread count; by default `cpu`, at its best native ISA,
  // on all cores.
  std::vector<Target> targets;
  std::vector<BackendVersion> versions;
  std::vector<std::string> notes;  // Such as the ISAs that `--isa all` had to leave out.
};

// Starts each backend once, to see that it is there. Throws InputError and Unavailable.
Lineup choose_targets(const RunOptions& options);

}  // namespace assay
