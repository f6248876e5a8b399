#include "harness/session/inputs.h"

#include <filesystem>
#include <fstream>

#include "harness/running/plugin_files.h"

namespace assay {
namespace {

// A kernel may load it only later, when it would be lost already.
bool is_code(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent)) return false;
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\177ELF" || path.ends_with(".py");
}

}  // namespace

void protect_inputs(const RunOptions& options, const Lineup& lineup) {
  for (const std::string& file : input_files(options.selection)) refuse_to_overwrite(options, file);
  for (const LoadedBackend& backend : lineup.backends) {
    refuse_to_overwrite(options, without_kernel_name(backend.info.path));
    refuse_to_overwrite(options, environment_file(backend.info.path));
    for (const std::string& library : backend.libraries) refuse_to_overwrite(options, library);
  }
  refuse_to_overwrite(options, options.settings.database);
  refuse_to_overwrite(options, options.settings.program);
  if (is_code(options.out)) {
    throw InputError({"--out"},
                     options.out + " is a program, a library or a module; name another file");
  }
}

}  // namespace assay
