#include "harness/running/system/control_groups.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <vector>

#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

// Where there is no limit a file says "max" or -1, or is absent.
std::vector<Index> numbers_in(const std::vector<fs::path>& paths) {
  std::vector<Index> numbers;
  for (const fs::path& path : paths) {
    std::ifstream file(path);
    for (Index number = 0; file >> number && number > 0;) numbers.push_back(number);
  }
  return numbers;
}

void tighten(GroupLimits& limits, const fs::path& group) {
  for (const Index bytes : numbers_in({group / "memory.max", group / "memory.limit_in_bytes"})) {
    limits.memory_bytes = std::min(limits.memory_bytes, bytes);
  }
  const std::vector<Index> quota =
      numbers_in({group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"});
  if (quota.size() == 2) limits.cores = std::min(limits.cores, ceil_div(quota[0], quota[1]));
}

}  // namespace

GroupLimits control_group_limits(const std::string& membership, const std::string& root) {
  GroupLimits limits;
  std::ifstream file(membership);
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string> parts = split(line, ':');  // Number, controllers and path.
    if (parts.size() < 3) continue;
    const std::size_t path = line.find(':', line.find(':') + 1) + 1;
    for (const std::string& controller : split(parts[1], ',')) {
      for (fs::path group = fs::path(line.substr(path)).relative_path();;
           group = group.parent_path()) {
        tighten(limits, fs::path(root) / controller / group);
        if (group.empty()) break;
      }
    }
  }
  return limits;
}

}  // namespace assay
