#include "harness/session/options.h"

#include <fmt/core.h>

#include <filesystem>

#include "harness/session/installation.h"

namespace assay {

RunOptions options_for(const std::string& program) {
  return {.selection = {.search_folders = suite_folders(program)},
          .settings = {.program = program, .plugin_folder = plugin_folder(program)}};
}

void refuse_to_overwrite(const RunOptions& options, const std::string& input) {
  namespace fs = std::filesystem;
  if (options.out.empty() || input.empty()) return;
  std::error_code absent;  // Two names may also be of one file that the run is about to make.
  const auto real = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path), absent);
  };
  if (fs::equivalent(options.out, input, absent) ||
      (!real(input).empty() && real(options.out) == real(input))) {
    throw InputError({"--out"},
                     fmt::format("{} is an input of this run; name another file", options.out));
  }
}

}  // namespace assay
