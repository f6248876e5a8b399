// Puts results files together into runs: the shards of one run become one, and other runs stay
// apart.
#pragma once

#include <string>
#include <vector>

#include "reports/records/reading.h"

namespace assay {

struct Run {
  RunHeader header;  // As an unbroken run would have had it, but naming every CPU and host.
  std::vector<std::string> paths;
  std::vector<Record> records;  // In the order of an unbroken run.
  std::vector<std::string>
      gaps;  // A sentence for each file that is cut short, and for absent shards.
};

// The one entry of BackendVersion::depends_on that may differ between shards, as nodes do.
inline constexpr const char* kSystemLibraries = "the system's libraries";

std::string why_changed(const std::string& backend, const std::string& part);

// Why these cannot be parts of one run, or "". Machines may differ: a cluster has many.
std::string why_different_runs(const RunHeader& a, const RunHeader& b);

// Oldest first. Throws ResultsError for a file or a shard that comes twice, and for shards that
// would fit together but are of unlike runs.
std::vector<Run> merge_shards(std::vector<Results> files);

// The same from paths, where a folder stands for its *.jsonl files.
std::vector<Run> load_runs(const std::vector<std::string>& paths);

// One results file. A run with gaps is marked as not finished.
std::string to_json_lines(const Run& run);

}  // namespace assay
