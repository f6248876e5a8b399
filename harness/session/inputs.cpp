#include "harness/session/inputs.h"

#include <filesystem>

#include "harness/running/plugin_files.h"
#include "harness/suites/suite_file.h"

namespace assay {
namespace {

void protect_data(const RunOptions& options, const Layer& layer) {
  for (const Entry& entry : layer) {
    if (entry.key != "data") continue;
    refuse_to_overwrite(options, resolve_path(entry.value->text, entry.location));
    for (const NodePointer& choice : entry.value->items)
      refuse_to_overwrite(options, resolve_path(choice->text, entry.location));
  }
}

// As written, since a sweep or a filter makes no cases of some problems.
void protect_data(const RunOptions& options, const SuiteFile& file) {
  protect_data(options, file.defaults);
  protect_data(options, file.matrix);
  for (const Include& include : file.includes) protect_data(options, include.set);
  for (const NodePointer& problem : file.problems) protect_data(options, problem->entries);
}

}  // namespace

void protect_inputs(const RunOptions& options, const Lineup& lineup) {
  SuiteReader reader(options.selection.search_folders);
  for (const std::string& suite : suite_files(options.selection)) {
    refuse_to_overwrite(options, suite);
    std::error_code absent;
    if (std::filesystem::exists(options.out, absent) && std::filesystem::exists(suite, absent))
      protect_data(options, reader.read(suite));
  }
  for (const LoadedBackend& backend : lineup.backends) {
    refuse_to_overwrite(options, without_kernel_name(backend.info.path));
    refuse_to_overwrite(options, environment_file(backend.info.path));
    for (const std::string& library : backend.libraries) refuse_to_overwrite(options, library);
  }
  refuse_to_overwrite(options, options.settings.database);
  refuse_to_overwrite(options, options.settings.program);
}

}  // namespace assay
