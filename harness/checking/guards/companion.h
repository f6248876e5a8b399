// Runs two jobs at the same moment. The second thread is kept for the life of the process: a new
// one would make OpenMP and oneTBB backends set up a new team for every problem.
#pragma once

#include <functional>

namespace assay::checking {

// Returns once both have ended, and then throws what either threw.
void run_together(const std::function<void()>& here, const std::function<void()>& beside);

}  // namespace assay::checking
