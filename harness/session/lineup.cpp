#include "harness/session/lineup.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "harness/backends/faulty/catalogue.h"
#include "harness/running/machine.h"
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

void validate_isas(const Names& isas) {
  Names known = cpu_isas();
  known.insert(known.end(), {"gfx90a", "gfx942", "sm_90", "gpu_generic", "all"});
  for (const std::string& isa : isas) {
    if (contains(known, isa) || is_gpu_isa(isa)) continue;
    throw InputError({"--isa"}, fmt::format("unknown ISA '{}'; choose from {}{}", isa, join(known),
                                            suggestion(isa, {known.begin(), known.end()})));
  }
}

// The worker has ended by the time that this returns.
BackendInfo probe(const RunSettings& settings, const std::string& backend, const std::string& isa) {
  return Runner(settings).start({.backend = backend, .isa = isa});
}

// Native ISAs from the best down, but those that our own kernels lack last: by default, everyone
// is held to the cap that `cpu` runs at.
Names preferred_isas(const RunSettings& settings) {
  Names isas = native_isas();
  std::reverse(isas.begin(), isas.end());
  for (auto isa = isas.begin(); isa != isas.end(); ++isa) {
    try {
      probe(settings, "cpu", *isa);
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

// A replay command must plant the same fault, in whatever shell it is run.
Names environment_of(const std::string& backend) {
  const char* fault = std::getenv(faulty::kFaultVariable);
  if (backend != "faulty" || fault == nullptr) return {};
  return {fmt::format("{}={}", faulty::kFaultVariable, fault)};
}

enum class Want { first, each, any };

class LineupBuilder {
 public:
  explicit LineupBuilder(const RunOptions& options) : options_(options) {}

  // Returns the ISAs that it took.
  Names add(const std::string& backend, bool peer, const Names& isas, Want want) {
    Names taken, declined;
    std::string first_reason;
    for (const std::string& isa : isas) {
      try {
        const BackendInfo info = probe(options_.settings, backend, isa);
        if (!info.isas.empty() && !contains(info.isas, isa)) {
          return add_own_isas(backend, peer, isa, info.isas);
        }
        add_targets(backend, peer, isa, info);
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

  void add_targets(const std::string& backend, bool peer, const std::string& isa,
                   const BackendInfo& info) {
    const auto is_it = [&backend](const BackendVersion& one) { return one.name == backend; };
    if (std::none_of(lineup.versions.begin(), lineup.versions.end(), is_it)) {
      lineup.versions.push_back({backend, info.path, info.version});
    }
    for (const int threads :
         options_.threads.empty() ? std::vector{usable_cores()} : options_.threads) {
      lineup.targets.push_back({.backend = backend,
                                .isa = isa,
                                .threads = threads,
                                .schedule = peer ? "" : options_.schedule,
                                .environment = environment_of(backend),
                                .peer = peer,
                                .after = options_.after});
    }
  }

  const RunOptions& options_;
};

}  // namespace

Lineup choose_targets(const RunOptions& options) {
  validate_isas(options.isas);
  if (!options.settings.database.empty()) TuningDatabase::load(options.settings.database);

  const bool all = contains(options.isas, "all");
  const Want want = all ? Want::any : options.isas.empty() ? Want::first : Want::each;
  const Names isas = all                    ? cpu_isas()
                     : options.isas.empty() ? preferred_isas(options.settings)
                                            : options.isas;

  LineupBuilder builder(options);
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
      builder.add(peer, true, preferred_isas(options.settings), Want::first);
    } else {
      builder.add(peer, true, in_use, all ? Want::any : Want::each);
    }
  }
  return builder.lineup;
}

}  // namespace assay
