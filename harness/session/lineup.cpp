#include "harness/session/lineup.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "harness/backends/faulty/catalogue.h"
#include "harness/running/plugin_files.h"
#include "harness/running/system/machine.h"
#include "optimized/tuning/database.h"
#include "problems/ops/fields.h"

namespace assay {
namespace {

using Names = std::vector<std::string>;

bool contains(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::string join(const Names& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ", ") + name;
  return text;
}

// A device names its own architecture, which a replay command then gives back.
bool is_gpu_isa(const std::string& isa) {
  return (isa.starts_with("gfx") || isa.starts_with("sm_")) && isa.size() > 4 &&
         isa.find_first_not_of("0123456789abcdef", 3) == std::string::npos;
}

// A replay command must plant the same fault, in whatever shell it is run.
Names environment_of(const std::string& backend) {
  const char* fault = std::getenv(faulty::kFaultVariable);
  if (backend != "faulty" || fault == nullptr) return {};
  return {fmt::format("{}={}", faulty::kFaultVariable, fault)};
}

// The worker has ended by the time that this returns.
LoadedBackend probe(const RunSettings& settings, const std::string& backend,
                    const std::string& isa) {
  Runner runner(settings);
  const Target target{.backend = backend, .isa = isa};
  return {backend, runner.start(target), runner.libraries(target), environment_of(backend)};
}

// Native ISAs from the best down, but those that our own kernels lack last: by default, everyone
// is held to the cap that `cpu` runs at.
Names preferred_isas(const RunSettings& settings) {
  Names isas = native_isas();
  std::reverse(isas.begin(), isas.end());
  for (auto isa = isas.begin(); isa != isas.end(); ++isa) {
    try {
      // A worker may be refused AMX though this process was not.
      if (probe(settings, "cpu", *isa).info.emulated && !settings.emulate) continue;
      std::rotate(isas.begin(), isa, isas.end());
      break;
    } catch (const IsaUnavailable&) {
      continue;
    } catch (const Unavailable&) {
      break;
    }
  }
  return isas;
}

void require_one_plugin(const RunOptions& options, bool all_isas) {
  if (options.backends.size() > 1 || !options.peers.empty() || options.isas.size() > 1 ||
      all_isas) {
    throw InputError({"--in-process"}, "a process holds one backend at one ISA; name one of each");
  }
  if (!options.backends.empty() &&
      runs_in_python(options.backends.front(), options.settings.plugin_folder)) {
    throw InputError({"--in-process"}, "a Python kernel runs only in its own interpreter");
  }
}

enum class Want { first, each, any };

class LineupBuilder {
 public:
  LineupBuilder(const RunOptions& options, const RunSettings& probing)
      : options_(options), probing_(probing) {}

  // Returns the ISAs that it took.
  Names add(const std::string& backend, bool peer, const Names& isas, Want want) {
    Names taken, declined;
    std::string first_reason;
    for (const std::string& isa : isas) {
      try {
        const LoadedBackend loaded = probe(probing_, backend, isa);
        const BackendInfo& info = loaded.info;
        if (!info.isas.empty() && !contains(info.isas, isa)) {
          return add_own_isas(backend, peer, isa, info.isas);
        }
        add_targets(loaded, peer, isa);
        taken.push_back(isa);
        if (want == Want::first) return taken;
      } catch (const IsaUnavailable& error) {
        if (want == Want::each || contains(options_.isas, isa)) throw;
        if (declined.empty()) first_reason = error.what();
        declined.push_back(isa);
      }
    }
    if (taken.empty()) throw Unavailable(first_reason);
    if (!declined.empty()) {
      lineup.notes.push_back(
          fmt::format("{} runs at {}; not available: {}", backend, join(taken), join(declined)));
    }
    return taken;
  }

  Lineup lineup;

 private:
  // For a backend whose ISAs are not the CPU's, and which was offered another.
  Names add_own_isas(const std::string& backend, bool peer, const std::string& offered,
                     const Names& own) {
    if (!peer && contains(options_.isas, offered)) {
      throw Unavailable(fmt::format("backend '{}' is not available at ISA {}: it runs at {}",
                                    backend, offered, join(own)));
    }
    return add(backend, peer, own, contains(options_.isas, "all") ? Want::each : Want::first);
  }

  void add_targets(const LoadedBackend& backend, bool peer, const std::string& isa) {
    const auto is_it = [&backend](const LoadedBackend& one) { return one.name == backend.name; };
    if (std::none_of(lineup.backends.begin(), lineup.backends.end(), is_it)) {
      lineup.backends.push_back(backend);
    }
    for (const int threads :
         options_.threads.empty() ? std::vector{usable_cores()} : options_.threads) {
      lineup.targets.push_back({.backend = backend.name,
                                .isa = isa,
                                .threads = threads,
                                .schedule = peer ? "" : options_.schedule,
                                .environment = backend.environment,
                                .peer = peer,
                                .after = options_.after});
    }
  }

  const RunOptions& options_;
  const RunSettings& probing_;
};

}  // namespace

void validate_isa(const std::string& isa, const Location& location) {
  Names known = cpu_isas();
  known.insert(known.end(), {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "sm_80", "sm_90",
                             "gpu_generic"});
  if (contains(known, isa) || contains(foreign_cpu_isas(), isa) || is_gpu_isa(isa)) return;
  throw InputError(location, fmt::format("unknown ISA '{}'; choose from {}{}", isa, join(known),
                                         suggestion(isa, {known.begin(), known.end()})));
}

Lineup choose_targets(const RunOptions& options) {
  for (const std::string& isa : options.isas) {
    if (isa != "all") validate_isa(isa, {"--isa"});
    if (contains(foreign_cpu_isas(), isa)) {
      throw Unavailable(fmt::format("ISA {} is for another kind of processor; this one has {}", isa,
                                    join(native_isas())));
    }
  }
  if (!options.settings.database.empty()) TuningDatabase::load(options.settings.database);

  const bool all = contains(options.isas, "all");
  if (options.settings.in_process) require_one_plugin(options, all);
  // This process can start a plug-in only once, so it is workers that try several ISAs.
  RunSettings probing = options.settings;
  probing.in_process = probing.in_process && !options.isas.empty();
  const Want want = all ? Want::any : options.isas.empty() ? Want::first : Want::each;
  const Names isas = all                    ? cpu_isas()
                     : options.isas.empty() ? preferred_isas(probing)
                                            : options.isas;

  LineupBuilder builder(options, probing);
  Names in_use;
  for (const std::string& backend : options.backends.empty() ? Names{"cpu"} : options.backends) {
    for (const std::string& isa : builder.add(backend, false, isas, want)) {
      if (!contains(in_use, isa)) in_use.push_back(isa);
    }
  }
  // A GPU's ISA is no cap for a peer.
  std::erase_if(in_use, [](const std::string& isa) { return !contains(cpu_isas(), isa); });
  for (const std::string& peer : options.peers) {
    if (in_use.empty()) {
      builder.add(peer, true, preferred_isas(probing), Want::first);
    } else {
      builder.add(peer, true, in_use, all ? Want::any : Want::each);
    }
  }
  return builder.lineup;
}

}  // namespace assay
