#include "harness/running/process_facts.h"

#include <fmt/core.h>

#include <fstream>
#include <set>
#include <sstream>

namespace assay {

std::vector<std::string> loaded_code(pid_t process) {
  std::set<std::string> files;
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  for (std::string line; std::getline(maps, line);) {
    std::string range, permissions;
    std::istringstream(line) >> range >> permissions;
    const std::size_t path = line.find('/');
    if (permissions == "r-xp" && path != std::string::npos && !line.ends_with("(deleted)")) {
      files.insert(line.substr(path));
    }
  }
  return {files.begin(), files.end()};
}

Index peak_memory(pid_t process) {
  Index kibibytes = 0;
  std::ifstream status(fmt::format("/proc/{}/status", process));
  for (std::string line; std::getline(status, line);) {
    const auto number = [&line] { return std::stoll(line.substr(line.find(':') + 1)); };
    if (line.starts_with("VmHWM:")) kibibytes += number();
    if (line.starts_with("RssFile:")) return (kibibytes - number()) * 1024;
  }
  return 0;
}

}  // namespace assay
