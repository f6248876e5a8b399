#include "harness/session/tune.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <set>
#include <utility>

#include "harness/running/system/interrupt.h"
#include "harness/session/installation.h"
#include "harness/session/share.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

namespace assay {
namespace {

constexpr double kSecondsForEachSearch = 3;

// A copy of a database without its schedules, or "" where it has no prices either.
std::string copy_prices(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::exists(path, absent)) return "";
  TuningDatabase copy;
  for (const FittedPrices& prices : TuningDatabase::load(path).prices()) copy.merge_prices(prices);
  if (copy.prices().empty()) return "";
  std::string name = fmt::format("{}.{}.prices", path, getpid());
  std::filesystem::remove(name, absent);
  copy.merge_into_file(name);
  return name;
}

// Removes the file at its end, unless a replay command names it.
struct Temporary {
  ~Temporary() {
    std::error_code absent;
    if (!kept && !path.empty()) std::filesystem::remove(path, absent);
  }

  std::string path;
  bool kept = false;
};

// Each distinct problem once, the heaviest first, in case the time runs out.
std::vector<Entrant> list_searches(std::vector<Case> cases, const std::vector<Target>& targets) {
  const auto weight = [](const Case& subject) {
    return static_cast<double>(subject.count) * work(subject.problem).multiply_adds;
  };
  std::stable_sort(cases.begin(), cases.end(),
                   [&](const Case& a, const Case& b) { return weight(a) > weight(b); });
  std::set<std::string> seen;
  std::vector<Entrant> searches;
  for (const Case& subject : cases) {
    if (!seen.insert(to_string(subject.problem)).second) continue;
    for (const Target& target : targets) searches.push_back({subject, target});
  }
  return searches;
}

void require_schedules(const RunSettings& settings, const std::vector<Target>& targets) {
  Runner runner(settings);
  for (const Target& target : targets) {
    const BackendInfo info = runner.start(target);
    if (info.lists_schedules && !info.emulated) continue;
    throw Unavailable(fmt::format("backend '{}' cannot be tuned at ISA {}: {}", target.backend,
                                  target.isa,
                                  info.emulated ? "it is emulated" : "it lists no schedules"));
  }
}

void store(const Search& search, const Entrant& entrant, const BackendInfo& backend,
           const std::string& path) {
  const Record &usual = search.records.front(), &winner = search.records.back();
  TuningDatabase found;
  found.merge({.problem = to_string(entrant.subject.problem),
               .machine = backend.device.empty() ? machine_key() : backend.device,
               .isa = winner.isa,
               .threads = winner.threads,
               .backend = backend.name,
               .schedule = winner.schedule,
               .seconds = winner.timing->median_s,
               .default_seconds = usual.timing ? usual.timing->median_s : 0,
               .tuned = time_now()});
  store_in_database(found, path);
}

}  // namespace

void validate_database(const std::string& path) {
  if (path.empty()) throw InputError({"--db"}, "name the tuning database to write: --db FILE");
  std::error_code absent;
  if (std::filesystem::exists(path, absent)) TuningDatabase::load(path);
  if (is_read_only(path)) throw InputError({"--db"}, path + " is read-only");
  if (access(std::filesystem::absolute(path).parent_path().c_str(), W_OK | X_OK) != 0) {
    throw InputError({"--db"}, fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  }
}

void store_in_database(const TuningDatabase& found, const std::string& path) {
  try {
    found.merge_into_file(path);
  } catch (const TuningError& error) {
    throw std::runtime_error(error.what());
  }
}

TuneResult run_tune(const RunOptions& options, std::optional<double> seconds, Observer& observer) {
  const std::string& database = options.settings.database;
  validate_database(database);

  // The backend must not read the schedules: the time to beat is that of its own choice.
  Temporary prices{copy_prices(database)};
  RunOptions untuned = options;
  untuned.settings.database = prices.path;
  std::vector<Case> cases = select_cases(untuned);
  const Lineup lineup = choose_targets(untuned);
  require_schedules(untuned.settings, lineup.targets);
  const std::vector<Entrant> searches = list_searches(std::move(cases), lineup.targets);
  Recorder recorder(options, lineup, {.header = {.kind = "tune"}}, observer);
  if (searches.empty()) observer.note(kNoCases);

  const Index total = std::ssize(searches);
  const double budget = seconds.value_or(kSecondsForEachSearch * static_cast<double>(total));
  TuneResult result;
  until_interrupted([&] {
    Benchmark benchmark(untuned.settings);
    const Stopwatch watch;
    for (Index done = 0; done < total; ++done) {
      const double left = budget - watch.seconds();
      if (left <= 0 && done > 0 && seconds) {
        result.untuned = total - done;
        break;
      }
      const Entrant& entrant = searches[done];
      recorder.progress(done, total, label_of(entrant.subject.suite, entrant.subject.name));
      Search search = search_schedules(benchmark, entrant,
                                       std::max(left, 0.0) / static_cast<double>(total - done));
      for (const Record& record : search.records) {
        prices.kept |= record.status != Status::pass && record.status != Status::unsupported;
        recorder.add(record);
        observer.show(record);
      }
      if (search.has_winner) {
        store(search, entrant, benchmark.runner(0).start(entrant.target), database);
        ++result.stored;
      }
      result.tuned.push_back({entrant.subject, std::move(search)});
    }
  });
  result.summary = recorder.finish();
  if (result.summary.passed() && result.stored == 0) {
    result.summary.ruling = {Conclusion::incomplete, "no schedule was stored"};
  }
  return result;
}

Index merge_databases(const std::vector<std::string>& others, const std::string& path) {
  validate_database(path);
  TuningDatabase all;
  for (const std::string& other : others) all.merge(TuningDatabase::load(other));
  all.merge_into_file(path);
  return std::ssize(TuningDatabase::load(path).entries());
}

}  // namespace assay
