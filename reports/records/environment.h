// The environment variables that a run's results may depend on.
#pragma once

#include <string>
#include <vector>

#include "reports/records/record.h"

namespace assay {

// Those of `environment` (as `environ` is) that steer Assay, the loader, threading or a well-known
// kernel library, and those named after a backend: MINE_UNROLL for mine.so or libmine.so. Sorted,
// each as NAME=value. Results get published, so no other variable is kept, nor one whose name
// suggests a secret.
std::vector<std::string> relevant_environment(const char* const* environment,
                                              const std::vector<BackendVersion>& backends);

// The name of a variable that may choose other code, and differs between two such lists, or "".
// Those that a job on another node sets otherwise do not count: paths, devices, threads and logs.
std::string changed_variable(const std::vector<std::string>& was,
                             const std::vector<std::string>& is);

// The same of those that say where a library or a module such as `file` is looked for.
std::string changed_search_path(const std::vector<std::string>& was,
                                const std::vector<std::string>& is, const std::string& file);

}  // namespace assay
