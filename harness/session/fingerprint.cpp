#include "harness/session/fingerprint.h"

#include <fmt/core.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>

#include "harness/running/plugin_files.h"
#include "problems/ops/fields.h"
#include "reports/records/merging.h"

namespace assay {

void Fingerprint::add_bytes(std::string_view bytes) {
  for (const char byte : bytes)
    state_ = (state_ ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
}

void Fingerprint::add(std::string_view text) {
  add_bytes(std::to_string(text.size()) + ':');
  add_bytes(text);
}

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

void Fingerprint::add_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::array<char, 1 << 16> buffer{};
  while (file.read(buffer.data(), buffer.size()).gcount() > 0) {
    // A library may be a gigabyte, and this hash is the quicker one.
    const std::string_view block(buffer.data(), file.gcount());
    add(std::to_string(std::hash<std::string_view>()(block)));
  }
}

std::string Fingerprint::text() const { return fmt::format("{:016x}", state_); }

BackendVersion version_of(const LoadedBackend& backend) {
  namespace fs = std::filesystem;
  const std::string& path = backend.info.path;
  Fingerprint plugin, environment;
  plugin.add_file(without_kernel_name(path));
  environment.add_file(environment_file(path));
  for (const std::string& setting : backend.environment) environment.add(setting);

  std::map<std::string, Fingerprint> parts = {{"its environment", environment}};
  for (const std::string& library : backend.libraries) {
    std::error_code absent;
    if (fs::equivalent(library, without_kernel_name(path), absent)) continue;
    const std::string real = fs::weakly_canonical(library, absent);
    const bool is_system = real.starts_with("/lib") || real.starts_with("/usr/lib");
    const std::string name = fs::path(library).filename();
    parts[is_system ? kSystemLibraries : name].add_file(library);
  }
  BackendVersion version{backend.name, path, backend.info.version, plugin.text()};
  version.own_name = backend.info.name;
  for (const auto& [name, part] : parts) version.depends_on[name] = part.text();
  return version;
}

}  // namespace assay
