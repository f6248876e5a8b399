#include "harness/running/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>

#include "optimized/cpu/machine/isa.h"

namespace assay {
namespace {

// The least memory limit of this process's control groups and their parents, or `most`.
Index control_group_limit(Index most) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    auto group = std::filesystem::path(line.substr(line.rfind(':') + 1)).relative_path();
    for (;; group = group.parent_path()) {
      std::ifstream file(root / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (Index limit = 0; file >> limit) most = std::min(most, limit);
      if (group.empty()) break;
    }
  }
  return most;
}

}  // namespace

const std::vector<std::string>& cpu_isas() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> list;
    for (const optimized::Isa isa : optimized::known_isas()) list.emplace_back(name(isa));
    return list;
  }();
  return names;
}

std::vector<std::string> native_isas() {
  std::vector<std::string> native;
  for (const optimized::Isa isa : optimized::known_isas()) {
    if (cpu_has(isa)) native.emplace_back(name(isa));
  }
  return native;
}

int usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

Index usable_memory() {
  static const Index bytes = control_group_limit(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

}  // namespace assay
