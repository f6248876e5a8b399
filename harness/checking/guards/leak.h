// Memory that a backend keeps for good, each time that it plans and runs a problem.
#pragma once

#include <functional>

namespace assay::checking {

// `cycle` creates, runs and destroys a plan for one problem. Caches fill up and allocators settle,
// so this throws a Finding only if the process grows at every look, over some hundreds of cycles.
void require_no_leak(const std::function<void()>& cycle);

}  // namespace assay::checking
