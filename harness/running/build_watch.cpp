#include "harness/running/build_watch.h"

#include "harness/running/runner.h"
#include "reports/records/digest.h"

namespace assay {

bool BuildWatch::admit(const std::string& file) {
  std::error_code absent;
  const Time written = std::filesystem::last_write_time(file, absent);
  if (absent || is_system_library(file)) return false;
  const std::scoped_lock lock(mutex_);
  if (!written_.contains(file) && started_ <= written && written <= Time::clock::now())
    return false;
  if (written_.try_emplace(file, written).first->second == written) return true;
  throw Unavailable(file +
                    " has been rebuilt during this run, which would mix two builds; "
                    "run a copy of it, or let the build finish first");
}

}  // namespace assay
