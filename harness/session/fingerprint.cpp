#include "harness/session/fingerprint.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "harness/running/plugin_files.h"
#include "problems/ops/fields.h"
#include "reports/records/merging.h"

namespace assay {

void Fingerprint::add(const Expectations* expectations) {
  if (expectations == nullptr) return;
  for (const auto rules : kRuleLists) {
    add("rules");
    for (const CaseRule& rule : expectations->*rules) {
      for (const std::string& backend : rule.backends) add(backend);
      for (const std::string& isa : rule.isas) add(isa);
      for (const std::string& check : rule.checks) add(check);
      add(to_flow(rule.match) + to_flow(rule.contract));
    }
  }
}

// The path of a data file is left out: nodes may have their checkouts in different places.
void Fingerprint::add(const Case& subject) {
  add(subject.suite);
  add(subject.name);
  add(fmt::format("{} {} {}", subject.count, subject.data.empty(), to_string(subject.problem)));
  add(subject.expectations.get());
  if (!subject.data.empty() && data_files_.insert(subject.data).second) add_file(subject.data);
}

void Fingerprint::add(const SweepSpace& space) {
  add(space.suite);
  for (const Range& range : space.ranges) {
    add(fmt::format("{} {} {} {} {}", range.key, range.least, range.most, range.multiple_of,
                    to_flow(Value::of_list(range.choices))));
  }
  add(space.expectations.get());
}

void Fingerprint::add(const RunOptions& options) {
  for (const auto* names : {&options.backends, &options.peers, &options.isas}) {
    add("names");
    for (const std::string& name : *names) add(name);
  }
  for (const int threads : options.threads) add(std::to_string(threads));
  add(options.schedule);
  add(to_flow(options.settings.contract));
  for (const Predecessor& earlier : options.after) {
    add(fmt::format("{} {} {}", to_string(earlier.problem), earlier.threads, earlier.schedule));
  }
  add(std::to_string(options.case_number.value_or(0)));
  add(options.settings.require_support ? "required" : "optional");
  if (options.min_checked > 0) add(fmt::format("at least {}", options.min_checked));
  if (options.settings.emulate) add("emulated");
  if (!options.settings.database.empty()) add_file(options.settings.database);
}

BackendVersion version_of(const LoadedBackend& backend) {
  namespace fs = std::filesystem;
  const std::string& path = backend.info.path;
  Digest environment;
  environment.add_file(environment_file(path));
  for (const std::string& setting : backend.environment) environment.add(setting);

  std::map<std::string, Digest> parts = {{"its environment", environment}};
  for (const std::string& library : backend.libraries) {
    std::error_code absent;
    if (fs::equivalent(library, without_kernel_name(path), absent)) continue;
    const std::string name = fs::path(library).filename();
    parts[is_system_library(library) ? kSystemLibraries : name].add_file(library);
  }
  BackendVersion version{backend.name, path, backend.info.version,
                         digest_of_file(without_kernel_name(path))};
  version.own_name = backend.info.name;
  for (const auto& [name, part] : parts) version.depends_on[name] = part.text();
  return version;
}

}  // namespace assay
