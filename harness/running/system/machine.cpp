#include "harness/running/system/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "harness/running/system/control_groups.h"
#include "optimized/cpu/machine/isa.h"

namespace assay {

const std::vector<std::string>& cpu_isas() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> list;
    for (const optimized::Isa isa : optimized::known_isas()) list.emplace_back(name(isa));
    return list;
  }();
  return names;
}

std::vector<std::string> foreign_cpu_isas() {
  std::vector<std::string> names;
  for (const optimized::Isa isa : optimized::foreign_isas()) names.emplace_back(name(isa));
  return names;
}

std::vector<std::string> native_isas() {
  std::vector<std::string> native;
  for (const optimized::Isa isa : optimized::usable_isas()) native.emplace_back(name(isa));
  return native;
}

int usable_cores() {
  static const Index quota = control_group_limits().cores;
  cpu_set_t cores;
  const Index allowed = sched_getaffinity(0, sizeof cores, &cores) == 0
                            ? CPU_COUNT(&cores)
                            : std::thread::hardware_concurrency();
  return static_cast<int>(std::clamp<Index>(allowed, 1, quota));
}

Index usable_memory() {
  static const Index bytes = std::min(control_group_limits().memory_bytes,
                                      sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

}  // namespace assay
