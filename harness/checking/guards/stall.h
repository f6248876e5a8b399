// Stops a thread in the middle of a call. Two threads may never overlap on a busy machine; a call
// that stands still while another runs from start to end overlaps it for certain.
#pragma once

#include <functional>

namespace assay::checking {

// Runs `call`, and `after_s` seconds into it runs `meanwhile` on another thread. `call` goes on
// once that has ended, or after `at_most_s`, since it may hold a lock that the other waits for.
// False, with `meanwhile` not run, if the call had ended by then. Throws what either threw.
bool run_stalled(const std::function<void()>& call, double after_s,
                 const std::function<void()>& meanwhile, double at_most_s);

}  // namespace assay::checking
