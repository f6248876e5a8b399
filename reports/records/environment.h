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

}  // namespace assay
