#include "harness/running/build_watch.h"

#include "harness/running/runner.h"
#include "reports/records/digest.h"

namespace assay {

bool BuildWatch::is_part(const std::string& file) const {
  std::error_code absent;
  const Time written = std::filesystem::last_write_time(file, absent);
  const bool is_new = started_ <= written && written <= Time::clock::now();
  return !absent && !is_new && !is_system_library(file) && !file.starts_with("/proc/");
}

void BuildWatch::require_unchanged(const std::string& file) {
  constexpr std::uintmax_t kMostDigested = 64 << 20;
  const std::scoped_lock lock(mutex_);
  const auto known = versions_.find(file);
  if (known == versions_.end() && !is_part(file)) return;
  std::error_code absent;
  Version now{std::filesystem::last_write_time(file, absent)};
  if (known != versions_.end() && known->second.written == now.written) return;
  if (std::filesystem::file_size(file, absent) <= kMostDigested) now.digest = digest_of_file(file);
  if (known != versions_.end() && (now.digest.empty() || now.digest != known->second.digest)) {
    throw Unavailable(file +
                      " has been rebuilt during this run, which would mix two builds; "
                      "run a copy of it, or let the build finish first");
  }
  versions_[file] = now;
}

}  // namespace assay
