#include "harness/session/installation.h"

#include <sys/utsname.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "commit.h"
#include "harness/running/system/machine.h"
#include "optimized/tuning/database.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

fs::path beside(const fs::path& program, const fs::path& relative) {
  return (program.parent_path() / relative).lexically_normal();
}

bool is_in_build_tree(const fs::path& program) {
  std::error_code ignored;
  return fs::exists(beside(program, "plugins/assay-worker"), ignored);
}

}  // namespace

std::string program_version() { return ASSAY_VERSION; }

std::string program_commit() { return ASSAY_COMMIT; }

std::string program_path() {
  static const std::string path = fs::read_symlink("/proc/self/exe");
  return path;
}

std::string plugin_folder(const std::string& program) {
  return beside(program, is_in_build_tree(program) ? "plugins" : ASSAY_INSTALLED_PLUGINS);
}

std::vector<std::string> suite_folders(const std::string& program) {
  const fs::path inputs =
      beside(program, is_in_build_tree(program) ? ASSAY_SOURCE_INPUTS : ASSAY_INSTALLED_INPUTS);
  return {inputs, inputs / "networks"};
}

std::vector<std::string> command_line() {
  std::vector<std::string> words;
  std::ifstream file("/proc/self/cmdline");
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

HostDescription this_machine() {
  utsname system{};
  uname(&system);
  return {.cpu = machine_key(),
          .host = system.nodename,
          .system = std::string(system.sysname) + " " + system.release + " " + system.machine,
          .cores = usable_cores(),
          .memory_bytes = usable_memory(),
          .isas = native_isas()};
}

std::string time_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

}  // namespace assay
