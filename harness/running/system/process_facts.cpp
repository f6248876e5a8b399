#include "harness/running/system/process_facts.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <link.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

namespace assay {
namespace {

struct MemoryUse {
  Index mapped = 0, resident = 0, of_files = 0, code = 0, unused = 0, data = 0;
};

// It allocates nothing.
MemoryUse memory_use(pid_t process) {
  std::array<char, 32> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/statm", process);
  MemoryUse use;
  const int file = open(path.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return use;
  std::array<char, 160> text{};
  const char* end = text.data() + std::max<ssize_t>(read(file, text.data(), text.size() - 1), 0);
  close(file);
  const char* at = text.data();
  for (Index* field :
       {&use.mapped, &use.resident, &use.of_files, &use.code, &use.unused, &use.data}) {
    if (at < end) at = std::from_chars(at, end, *field).ptr + 1;
    *field *= getpagesize();
  }
  return use;
}

}  // namespace

std::vector<std::string> loaded_code(pid_t process, const std::vector<std::string>& names) {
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
  std::error_code absent;
  for (const std::string& name : names) files.erase(std::filesystem::canonical(name, absent));
  files.insert(names.begin(), names.end());
  return {files.begin(), files.end()};
}

std::vector<std::string> library_names() {
  std::vector<std::string> names;
  const auto keep = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    std::error_code absent;
    if (std::filesystem::is_regular_file(library->dlpi_name, absent)) {
      static_cast<std::vector<std::string>*>(list)->push_back(
          std::filesystem::absolute(library->dlpi_name, absent));
    }
    return 0;
  };
  dl_iterate_phdr(keep, &names);
  return names;
}

Index library_loads() {
  return dl_iterate_phdr([](dl_phdr_info* first, std::size_t /*size*/,
                            void* /*unused*/) { return static_cast<int>(first->dlpi_adds); },
                         nullptr);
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

Index private_memory(pid_t process) {
  const MemoryUse use = memory_use(process);
  return use.resident - use.of_files;
}

bool is_short_of_address_space() {
  const auto limit_of = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
  };
  static const rlim_t mapped = limit_of(RLIMIT_AS), data = limit_of(RLIMIT_DATA);
  if (mapped == RLIM_INFINITY && data == RLIM_INFINITY) return false;
  // The limit of the stack is also the default size of a thread's.
  const rlim_t stack = limit_of(RLIMIT_STACK);
  const rlim_t margin = std::max<rlim_t>(64 << 20, stack != RLIM_INFINITY ? stack : 0);
  const MemoryUse use = memory_use(getpid());
  return use.mapped + margin > mapped || use.data + margin > data;
}

}  // namespace assay
