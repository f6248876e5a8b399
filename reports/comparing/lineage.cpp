#include "reports/comparing/lineage.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "reports/records/backend_name.h"

namespace assay {
namespace {

std::set<std::string> backends_under_test(const Run& run) {
  std::set<std::string> backends;
  for (const Record& record : run.records) {
    if (!record.peer) backends.insert(record.backend);
  }
  return backends;
}

std::string file_name(const std::string& path) { return std::filesystem::path(path).filename(); }

// A Python plug-in is called after its file, so only the KERNEL of FILE.py:KERNEL is its own.
std::string own_name_of(const RunHeader& header, const std::string& path) {
  const std::string file = file_name(path);
  if (const std::size_t at = file.rfind(".py:"); at != std::string::npos)
    return file.substr(at + 4);
  const auto backend = std::ranges::find(header.backends, path, &BackendVersion::name);
  return backend == header.backends.end() || file.ends_with(".py") ? "" : backend->own_name;
}

}  // namespace

std::map<std::string, std::string> Lineages::add(
    const Run& run, const std::function<bool(const std::string&)>& has_regressed) {
  std::map<std::string, std::string> lineages;
  std::vector<std::string> paths;
  for (const std::string& backend : backends_under_test(run)) {
    lineages[backend] = backend;
    if (is_plugin_path(backend)) {
      paths.push_back(backend);
    } else {
      shipped_.insert(backend);
    }
  }
  if (paths.size() != 1) return lineages;

  Plugin plugin{paths.front(), own_name_of(run.header, paths.front()), paths.front()};
  const auto likeness = [&](const Plugin& earlier) {
    if (earlier.path == plugin.path) return 4;
    if (!earlier.own_name.empty() && !plugin.own_name.empty())
      return earlier.own_name == plugin.own_name ? 3 : 0;
    if (file_name(earlier.path) == file_name(plugin.path)) return 2;
    return has_regressed(earlier.lineage) ? 0 : 1;
  };
  const auto likest = std::ranges::max_element(plugins_, {}, likeness);
  const int best = likest != plugins_.end() ? likeness(*likest) : 0;
  if (best > 0) plugin.lineage = likest->lineage;
  if (best < 3 && shipped_.contains(plugin.own_name)) plugin.lineage = plugin.own_name;
  if (lineages.contains(plugin.lineage)) plugin.lineage = plugin.path;  // They run side by side.
  std::erase_if(plugins_, [&](const Plugin& earlier) { return earlier.path == plugin.path; });
  for (Plugin& earlier : plugins_) {
    if (earlier.lineage == plugin.lineage && earlier.own_name.empty())
      earlier.own_name = plugin.own_name;
  }
  plugins_.insert(plugins_.begin(), plugin);
  lineages[plugin.path] = plugin.lineage;
  return lineages;
}

std::string build_of(const Run& run) {
  const std::set<std::string> tested = backends_under_test(run);
  std::string build;
  for (const BackendVersion& backend : run.header.backends) {
    if (!tested.contains(backend.name)) continue;
    build += backend.version + ' ' + backend.digest + ' ';
    for (const auto& [part, digest] : backend.depends_on) {
      if (part != kSystemLibraries) build += digest + ' ';
    }
  }
  return build;
}

}  // namespace assay
