#include "reports/records/resuming.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "reports/records/digest.h"
#include "reports/records/environment.h"
#include "reports/records/merging.h"

namespace assay {
namespace {

// Shards may run on unlike machines, but within a file the default ISA and threads must not change.
std::string why_not_resumable(const RunHeader& was, const RunHeader& is) {
  if (std::string reason = why_different_runs(was, is); !reason.empty()) return reason;
  if (was.shard != is.shard)
    return fmt::format("their shards differ ({} and {})", was.shard, is.shard);
  if (was.machine.cpu != is.machine.cpu || was.machine.cores != is.machine.cores) {
    return fmt::format("their machines differ ({} cores of {}, and {} of {})", was.machine.cores,
                       was.machine.cpu, is.machine.cores, is.machine.cpu);
  }
  for (std::size_t at = 0; at < std::min(was.backends.size(), is.backends.size()); ++at) {
    if (was.backends[at].depends_on != is.backends[at].depends_on) {
      return fmt::format("the libraries that the plug-in {} loads have changed",
                         is.backends[at].name);
    }
  }
  const std::string variable = changed_variable(was.environment, is.environment);
  return variable.empty() ? "" : fmt::format("the variable {} has changed", variable);
}

// One that is gone may have been in a cache. If it is needed, the next case fails.
std::string why_stale(const Results& kept, const RunHeader& header) {
  for (const Record& record : kept.records) {
    for (const auto& [file, digest] : record.loaded) {
      const std::string search_path =
          changed_search_path(kept.header.environment, header.environment, file);
      if (!search_path.empty())
        return fmt::format("the variable {} has changed, and may lead to another {}", search_path,
                           file);
      std::error_code absent;
      if (std::filesystem::exists(file, absent) && digest_of_file(file) != digest)
        return why_changed(record.backend, file);
    }
  }
  return "";
}

}  // namespace

std::optional<Results> resumable_results(const std::string& path, const RunHeader& header,
                                         Index records_per_case) {
  namespace fs = std::filesystem;
  std::error_code absent;
  if (!fs::exists(path, absent)) return std::nullopt;
  if (!fs::is_regular_file(path)) throw ResultsError(path + ": only a regular file can be resumed");
  if (fs::is_empty(path)) return std::nullopt;

  Results results = read_results(path);
  if (results.converted) throw ResultsError(path + ": only a file in UTF-8 can be resumed");
  std::string reason = why_not_resumable(results.header, header);
  if (reason.empty()) reason = why_stale(results, header);
  if (!reason.empty()) {
    throw ResultsError(
        fmt::format("{} is not of this run, and cannot be resumed: {}. Name another file, or leave "
                    "out --resume",
                    path, reason));
  }
  std::vector<Record>& records = results.records;
  // Ctrl-C in a sweep records the failure that it was shrinking, as first found.
  const bool unshrunk = header.kind == "sweep" && !records.empty() &&
                        is_failure(records.back().status) && !records.back().original;
  const Index whole = std::ssize(records) - (unshrunk ? 1 : 0);
  records.resize(whole - whole % records_per_case);
  results.ends.resize(records.size() + 1);
  return results;
}

}  // namespace assay
