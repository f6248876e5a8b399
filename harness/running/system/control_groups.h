// The limits that a container or a batch job sets through Linux's control groups, of either
// version.
#pragma once

#include <limits>
#include <string>

#include "problems/tensor/index.h"

namespace assay {

// The tightest of a process's groups and their parents.
struct GroupLimits {
  Index memory_bytes = std::numeric_limits<Index>::max();
  Index cores = std::numeric_limits<Index>::max();  // The CPU quota, rounded up.
};

GroupLimits control_group_limits(const std::string& membership = "/proc/self/cgroup",
                                 const std::string& root = "/sys/fs/cgroup");

}  // namespace assay
