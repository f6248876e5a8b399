// The processes that a plug-in forks, so that their memory counts as the worker's. Each enters
// itself in a table that the supervisor can read, since searching all processes would take too
// long.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>

#include "problems/tensor/index.h"

namespace assay {

struct alignas(8) Child {
  pid_t process;
  int inherited_mebibytes;  // Still shared with its parent, and counted there.
};

using Children = std::array<std::atomic<Child>, 32>;

// For a process that has just been forked. It takes a dead one's place, and none in a full table.
void enter_this_process(Children& children);

// The bytes that those in the worker's process group have gained since they were forked.
Index growth_of(const Children& children, pid_t worker);

}  // namespace assay
