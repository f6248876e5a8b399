#include "harness/session/rule_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "harness/running/plugin_files.h"
#include "problems/ops/fields.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

std::string stem_of(const std::string& name) { return lower_case(fs::path(name).stem().string()); }

// Shipped ones, built or not, and the plug-ins that lie beside those of the run.
std::set<std::string> other_backends(const RunOptions& options, const Lineup& lineup) {
  std::set<std::string> names = {"gpu", "gpu-sim", "gpu-blas", "gpu-dnn", "torch"};
  names.insert(optional_peers().begin(), optional_peers().end());
  std::set<std::string> folders = {options.settings.plugin_folder};
  for (const LoadedBackend& backend : lineup.backends) {
    folders.insert(fs::path(backend.info.path).parent_path());
  }
  for (const std::string& folder : folders) {
    for (const std::string& name : plugin_names(folder)) names.insert(lower_case(name));
  }
  return names;
}

// "; did you mean ...", or "". Swapped letters are a slip too, however short the name.
std::string likely_meant(const std::string& name, const std::set<std::string>& choices) {
  const std::string stem = stem_of(name);
  for (const std::string& choice : choices) {
    if (std::is_permutation(stem.begin(), stem.end(), choice.begin(), choice.end())) {
      return fmt::format("; did you mean '{}'?", choice);
    }
  }
  return suggestion(stem, {choices.begin(), choices.end()});
}

}  // namespace

void check_rule_names(const Expectations& expectations, const RunOptions& options, Lineup& lineup) {
  std::set<std::string> ours = {"true"};  // `require_support: ture` reads as a backend's name.
  std::set<std::string> known;
  for (const LoadedBackend& backend : lineup.backends) {
    for (const std::string& name : {backend.name, backend.info.name}) {
      ours.insert(stem_of(name));
      known.insert({name, stem_of(name)});
    }
  }
  // A suite that names a backend rightly elsewhere means another by a name that is like it.
  for (const CaseRule& rule : expectations.required_support) {
    for (const std::string& name : rule.backends) {
      if (known.contains(name)) ours.erase(stem_of(name));
    }
  }
  if (!expectations.required_support.empty()) known.merge(other_backends(options, lineup));

  for (const CaseRule& rule : expectations.required_support) {
    for (const std::string& isa : rule.isas) validate_isa(lower_case(isa), rule.location);
    for (const std::string& name : rule.backends) {
      if (known.contains(name) || known.contains(lower_case(name))) continue;
      const std::string message =
          fmt::format("require_support names '{}', which is no backend here", name);
      const std::string hint = likely_meant(name, ours);
      if (!hint.empty()) throw InputError(rule.location, message + hint);
      const std::string note = fmt::format("{}: {}.", to_string(rule.location), message);
      if (std::count(lineup.notes.begin(), lineup.notes.end(), note) == 0) {
        lineup.notes.push_back(note);
      }
    }
  }
}

}  // namespace assay
