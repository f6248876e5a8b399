// assay tune: finds each problem's fastest schedule, checks it and stores it.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <set>

#include "harness/cli/installation.h"
#include "harness/cli/output.h"
#include "harness/running/interrupt.h"
#include "harness/running/tuner.h"
#include "harness/timing/stopwatch.h"
#include "optimized/tuning/database.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

constexpr double kSecondsForEachSearch = 3;

struct TuneOptions {
  CommonOptions common;
  std::optional<double> seconds;
  std::vector<std::string> merged;
};

// An hour's search must not end in finding that it cannot be saved.
void validate_database(const std::string& path) {
  if (path.empty()) throw InputError({"--db"}, "name the tuning database to write: --db FILE");
  std::error_code absent;
  if (std::filesystem::exists(path, absent)) TuningDatabase::load(path);
  if (access(std::filesystem::absolute(path).parent_path().c_str(), W_OK | X_OK) != 0) {
    throw InputError({"--db"}, fmt::format("cannot write {}: {}", path, std::strerror(errno)));
  }
}

int run_merge(const TuneOptions& options) {
  const Selection& selection = options.common.selection;
  if (!selection.suites.empty() || !selection.problems.empty()) {
    throw InputError({"--merge"},
                     "merging takes no suite or problem; give each database its own --merge");
  }
  const std::string& path = options.common.settings.database;
  TuningDatabase all;
  for (const std::string& other : options.merged) all.merge(TuningDatabase::load(other));
  all.merge_into_file(path);
  const auto count = static_cast<Index>(TuningDatabase::load(path).entries().size());
  fmt::print("{} now holds {}\n", printable(path), counted(count, "schedule"));
  return kExitPassed;
}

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
  try {
    found.merge_into_file(path);
  } catch (const TuningError& error) {
    throw std::runtime_error(error.what());  // By now it is a failed run, and no longer bad input.
  }
}

std::vector<std::string> table_row(const Search& search, const Entrant& entrant) {
  const Record &usual = search.records.front(), &winner = search.records.back();
  const Case& subject = entrant.subject;
  const bool both = search.has_winner && usual.timing;
  return {printable(subject.name.empty() ? to_string(subject.problem)
                                         : label_of(subject.suite, subject.name)),
          printable(usual.backend),
          usual.isa,
          std::to_string(usual.threads),
          fmt::format("{}/{}", search.tried, search.listed),
          usual.timing ? format_seconds(usual.timing->median_s) : "-",
          search.has_winner ? format_seconds(winner.timing->median_s) : "-",
          both ? fmt::format("{:.2f}x", usual.timing->median_s / winner.timing->median_s) : "-",
          search.has_winner ? printable(winner.schedule) : "(none stored)"};
}

int run_tune(const TuneOptions& options) {
  const std::string& database = options.common.settings.database;
  validate_database(database);
  if (!options.merged.empty()) return run_merge(options);

  // The backend must not read the database: the time to beat is that of its own choice.
  CommonOptions untuned = options.common;
  untuned.settings.database.clear();
  std::vector<Case> cases = select_cases(untuned);
  const Lineup lineup = choose_targets(untuned);
  require_schedules(untuned.settings, lineup.targets);
  const std::vector<Entrant> searches = list_searches(std::move(cases), lineup.targets);
  RunOutput output(options.common, lineup, {.header = {.kind = "tune"}});
  if (searches.empty()) output.print(kNoCases);

  Table table{.columns = {{"problem"},
                          {"backend"},
                          {"isa"},
                          {"threads", true},
                          {"tried", true},
                          {"default", true},
                          {"tuned", true},
                          {"gain", true},
                          {"schedule"}}};
  const auto total = static_cast<Index>(searches.size());
  const double budget =
      options.seconds.value_or(kSecondsForEachSearch * static_cast<double>(total));
  Index done = 0, stored = 0;
  until_interrupted([&] {
    Benchmark benchmark(untuned.settings);
    for (const Stopwatch watch; done < total; ++done) {
      const double left = budget - watch.seconds();
      if (left <= 0 && done > 0 && options.seconds) break;
      const Entrant& entrant = searches[done];
      output.progress(done, total, label_of(entrant.subject.suite, entrant.subject.name));
      const Search search = search_schedules(
          benchmark, entrant, std::max(left, 0.0) / static_cast<double>(total - done));
      for (const Record& record : search.records) {
        output.add(record);
        output.show(record);
      }
      if (search.has_winner) {
        store(search, entrant, benchmark.runner(0).start(entrant.target), database);
        ++stored;
      }
      table.rows.push_back(table_row(search, entrant));
    }
  });
  if (!table.rows.empty()) output.print(to_string(table) + '\n');
  output.print_verdicts();
  if (done < total && interrupt_signal() == 0) {
    output.print(fmt::format("The time ran out with {} untuned; raise --seconds.\n",
                             counted(total - done, "problem")));
  }
  output.print(fmt::format("Stored {} in {}.\n", counted(stored, "schedule"), printable(database)));
  const int code = output.finish();
  return code == kExitPassed && stored == 0 ? kExitNothingChecked : code;
}

}  // namespace

Command tune_command() {
  const auto options = std::make_shared<TuneOptions>();
  std::vector<Option> list =
      common_options(options->common, {"SUITE", "-p", "--set", "--filter", "--shard", "--backend",
                                       "--isa", "--threads", "--db", "--seed", "--timeout",
                                       "--memory-limit", "--dump", "--out", "--verbose"});
  list.push_back({"--seconds", "S", "Time for the whole search (default: 3 for each problem)",
                  [options](const std::string& text) {
                    options->seconds = parse_seconds_option("--seconds", text);
                  }});
  list.push_back({"--merge", "FILE", "Search nothing, but merge this database into --db",
                  [options](const std::string& text) { options->merged.push_back(text); }, true});
  return {"tune", "Search the schedules, and store each checked winner in --db", list,
          [options] { return run_tune(*options); }};
}

}  // namespace assay
