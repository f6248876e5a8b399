#include "reports/records/merging.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "reports/records/environment.h"
#include "reports/records/json.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

using Shards = std::map<int, Results>;  // By number.

std::string versions_of(const RunHeader& header) {
  std::string text;
  for (const BackendVersion& backend : header.backends) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", backend.name, backend.version);
  }
  return text;
}

// A library may load more for one CPU than for another, so on unlike CPUs only what both have
// loaded is compared.
std::string why_different_builds(const BackendVersion& a, const BackendVersion& b, bool like_cpus) {
  if (a.digest != b.digest) return fmt::format("the plug-in {} has been rebuilt", a.name);
  for (const auto& [one, other] : {std::pair(&a, &b), {&b, &a}}) {
    for (const auto& [part, digest] : one->depends_on) {
      const auto twin = other->depends_on.find(part);
      const bool differs = twin != other->depends_on.end() ? twin->second != digest : like_cpus;
      if (!differs || part == kSystemLibraries) continue;
      return why_changed(a.name, part);
    }
  }
  return "";
}

bool is_copy(const Results& a, const Results& b) {
  const auto same = [](const Record& one, const Record& other) {
    return to_json(one) == to_json(other);
  };
  return to_json(a.header) == to_json(b.header) &&
         std::equal(a.records.begin(), a.records.end(), b.records.begin(), b.records.end(), same);
}

const Results& first_of(const Shards& shards) { return shards.begin()->second; }

// The first shard need not have loaded all that later ones share.
std::string why_not_among(const Shards& shards, const RunHeader& header) {
  std::set<std::string_view> cpus;
  for (const auto& entry : shards) {
    const RunHeader& theirs = entry.second.header;
    if (!cpus.insert(theirs.machine.cpu).second) continue;
    if (std::string reason = why_different_runs(theirs, header); !reason.empty()) return reason;
  }
  return "";
}

void place(std::vector<Shards>& groups, Results file) {
  const RunHeader& header = file.header;
  for (Shards& shards : groups) {
    if (!why_not_among(shards, header).empty()) continue;
    if (header.shard_count == 1) {
      if (!is_copy(first_of(shards), file)) continue;
      throw ResultsError(
          fmt::format("one run is given twice: in {} and in {}", first_of(shards).path, file.path));
    }
    if (shards.contains(header.shard)) {
      throw ResultsError(fmt::format("shard {}/{} is doubled: it is in {} and in {}", header.shard,
                                     header.shard_count, shards.at(header.shard).path, file.path));
    }
    shards.emplace(header.shard, std::move(file));
    return;
  }
  groups.emplace_back().emplace(header.shard, std::move(file));
}

// Two partial runs with no shard number in common were almost surely meant to be one.
void refuse_mismatches(const std::vector<Shards>& groups) {
  const auto is_partial = [](const Shards& shards) {
    return std::ssize(shards) < first_of(shards).header.shard_count;
  };
  for (auto a = groups.begin(); a != groups.end(); ++a) {
    for (auto b = a + 1; b != groups.end(); ++b) {
      const auto is_shared = [&](const auto& entry) { return a->contains(entry.first); };
      if (!is_partial(*a) || !is_partial(*b) || std::any_of(b->begin(), b->end(), is_shared))
        continue;
      throw ResultsError(fmt::format("{} and {} are not shards of one run: {}", first_of(*a).path,
                                     first_of(*b).path, why_not_among(*a, first_of(*b).header)));
    }
  }
}

// Under unlike search paths, files of one name stand for each other.
std::string identity_of(const fs::path& file, const Shards& shards) {
  const auto is_unlike = [&](const auto& entry) {
    return !changed_search_path(first_of(shards).header.environment,
                                entry.second.header.environment, file)
                .empty();
  };
  if (std::ranges::none_of(shards, is_unlike)) return file;
  return file.stem() == "__init__" ? file.parent_path().filename() : file.filename();
}

// A header cannot show what was loaded after the start.
void refuse_later_changes(const Shards& shards) {
  using Digests = std::map<std::pair<std::string, std::string>, std::set<std::string>>;
  Digests earlier;  // By backend and file.
  for (const auto& [number, shard] : shards) {
    Digests own;
    for (const Record& record : shard.records) {
      for (const auto& [file, digest] : record.loaded)
        own[{record.backend, identity_of(file, shards)}].insert(digest);
    }
    for (const auto& [part, digests] : own) {
      std::set<std::string>& known = earlier[part];
      if (!known.empty() && std::ranges::find_first_of(digests, known) == digests.end()) {
        throw ResultsError(fmt::format("{} is not of one run with the shards before it: {}",
                                       shard.path, why_changed(part.first, part.second)));
      }
      known.insert(digests.begin(), digests.end());
    }
  }
}

std::string absent_shards(const Shards& shards) {
  constexpr Index kMostNamed = 20;
  const int count = first_of(shards).header.shard_count;
  const Index absent = count - std::ssize(shards);
  if (absent == 0) return "";
  std::string list;
  for (int number = 1, named = 0; named < std::min(absent, kMostNamed); ++number) {
    if (!shards.contains(number))
      list += fmt::format("{}{}/{}", named++ > 0 ? ", " : "", number, count);
  }
  if (absent > kMostNamed) list += fmt::format(" and {} more", absent - kMostNamed);
  return fmt::format("{} {} {} missing from the run of {}", absent == 1 ? "shard" : "shards", list,
                     absent == 1 ? "is" : "are", first_of(shards).path);
}

std::string distinct(const Shards& shards, std::string HostDescription::*field) {
  std::set<std::string> names;
  for (const auto& entry : shards) names.insert(entry.second.header.machine.*field);
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : " + ") + name;
  return text;
}

Run join(Shards shards) {
  refuse_later_changes(shards);
  Run run{.header = first_of(shards).header};
  RunHeader& header = run.header;
  header.shard = header.shard_count = 1;
  header.machine.cpu = distinct(shards, &HostDescription::cpu);
  header.machine.host = distinct(shards, &HostDescription::host);
  if (std::string gap = absent_shards(shards); !gap.empty()) run.gaps.push_back(std::move(gap));

  std::vector<Record*> order;
  for (auto& entry : shards) {
    Results& file = entry.second;
    if (std::string gap = why_unfinished(file); !gap.empty()) run.gaps.push_back(std::move(gap));
    header.started = std::min(header.started, file.header.started);
    run.paths.push_back(file.path);
    for (Record& record : file.records) order.push_back(&record);
  }
  if (shards.size() == 1) {
    run.records = std::move(shards.begin()->second.records);
  } else {
    std::stable_sort(order.begin(), order.end(), [](const Record* a, const Record* b) {
      return a->case_number < b->case_number;
    });
    run.records.reserve(order.size());
    for (Record* record : order) run.records.push_back(std::move(*record));
  }
  header.records = std::ssize(run.records);
  header.finished = run.gaps.empty();
  return run;
}

std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".jsonl") {
      files.push_back(entry.path());
    }
  }
  if (error) throw ResultsError(folder + ": cannot be read: " + error.message());
  if (files.empty()) throw ResultsError(folder + ": this folder holds no *.jsonl file");
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

std::string why_changed(const std::string& backend, const std::string& part) {
  return fmt::format("the plug-in {} depends on {}, which has changed", backend, part);
}

std::string why_different_runs(const RunHeader& a, const RunHeader& b) {
  const auto both = [](const char* what, const auto& one, const auto& other) {
    return fmt::format("their {} differ ({} and {})", what, one, other);
  };
  if (a.shard_count != b.shard_count)
    return both("numbers of shards", a.shard_count, b.shard_count);
  if (a.kind != b.kind) return both("commands", a.kind, b.kind);
  if (a.seed != b.seed) return both("seeds", a.seed, b.seed);
  if (a.version != b.version) return both("versions of Assay", a.version, b.version);
  if (a.commit != b.commit) return both("commits", a.commit, b.commit);
  if (versions_of(a) != versions_of(b)) return both("backends", versions_of(a), versions_of(b));
  const bool like_cpus = a.machine.cpu == b.machine.cpu && a.machine.isas == b.machine.isas;
  for (std::size_t at = 0; at < std::min(a.backends.size(), b.backends.size()); ++at) {
    std::string reason = why_different_builds(a.backends[at], b.backends[at], like_cpus);
    if (!reason.empty()) return reason;
  }
  return a.selection != b.selection ? "their problems, data files or options differ" : "";
}

std::vector<Run> merge_shards(std::vector<Results> files) {
  std::vector<Shards> groups;
  for (Results& file : files) place(groups, std::move(file));
  refuse_mismatches(groups);
  std::vector<Run> runs;
  for (Shards& shards : groups) runs.push_back(join(std::move(shards)));
  std::stable_sort(runs.begin(), runs.end(),
                   [](const Run& a, const Run& b) { return a.header.started < b.header.started; });
  return runs;
}

std::vector<Run> load_runs(const std::vector<std::string>& paths) {
  std::vector<Results> files;
  for (const std::string& path : paths) {
    std::error_code unreadable;  // Reading it says why.
    for (const std::string& file :
         fs::is_directory(path, unreadable) ? files_in(path) : std::vector{path}) {
      files.push_back(read_results(file));
    }
  }
  return merge_shards(std::move(files));
}

std::string to_json_lines(const Run& run) {
  std::string text = to_json(run.header) + '\n';
  for (const Record& record : run.records) text += to_json(record) + '\n';
  return text;
}

}  // namespace assay
