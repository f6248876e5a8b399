#include "harness/session/inputs.h"

#include "harness/running/plugin_files.h"

namespace assay {

void protect_inputs(const RunOptions& options, const Lineup& lineup) {
  for (const std::string& file : input_files(options.selection)) refuse_to_overwrite(options, file);
  for (const LoadedBackend& backend : lineup.backends) {
    refuse_to_overwrite(options, without_kernel_name(backend.info.path));
    refuse_to_overwrite(options, environment_file(backend.info.path));
    for (const std::string& library : backend.libraries) refuse_to_overwrite(options, library);
  }
  refuse_to_overwrite(options, options.settings.database);
  refuse_to_overwrite(options, options.settings.program);
}

}  // namespace assay
