// assay tune: finds each problem's fastest schedule, checks it and stores it.
#include "harness/session/tune.h"

#include <fmt/core.h>

#include "harness/cli/output.h"
#include "harness/session/share.h"
#include "problems/ops/fields.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

struct TuneArguments {
  CommonOptions common;
  std::optional<double> seconds;
  std::vector<std::string> merged;
};

int run_merge(const TuneArguments& options) {
  const Selection& selection = options.common.run.selection;
  if (!selection.suites.empty() || !selection.problems.empty()) {
    throw InputError({"--merge"},
                     "merging takes no suite or problem; give each database its own --merge");
  }
  const std::string& path = options.common.run.settings.database;
  const Index count = merge_databases(options.merged, path);
  fmt::print("{} now holds {}\n", printable(path), counted(count, "schedule"));
  return kExitPassed;
}

std::vector<std::string> table_row(const Search& search, const Case& subject) {
  const Record &usual = search.records.front(), &winner = search.records.back();
  const bool both = search.has_winner && usual.timing;
  return {printable(subject.name.empty() ? to_string(subject.problem)
                                         : label_of(subject.suite, subject.name)),
          printable(usual.backend),
          usual.isa,
          std::to_string(usual.threads),
          fmt::format("{}/{}", search.tried, search.listed),
          usual.timing ? format_seconds(usual.timing->median_s) : "-",
          search.has_winner ? format_seconds(winner.timing->median_s) : "-",
          winner.is_default.value_or(false) ? "default"
          : both ? format_ratio(usual.timing->median_s / winner.timing->median_s)
                 : "-",
          search.has_winner ? printable(winner.schedule) : "(none stored)"};
}

int tune(const TuneArguments& options) {
  if (!options.merged.empty()) return run_merge(options);
  RunOutput output(options.common.verbose);
  const TuneResult result = run_tune(options.common.run, options.seconds, output);
  Table table{.columns = {{"problem"},
                          {"backend"},
                          {"isa"},
                          {"threads", true},
                          {"tried", true},
                          {"default", true},
                          {"tuned", true},
                          {"gain", true},
                          {"schedule"}}};
  for (const TunedCase& one : result.tuned)
    table.rows.push_back(table_row(one.search, one.subject));
  if (!table.rows.empty()) output.print(to_string(table) + '\n');
  output.print_verdicts(result.summary);
  if (result.untuned > 0) {
    output.note(fmt::format("The time ran out with {} untuned; raise --seconds.",
                            counted(result.untuned, "problem")));
  }
  output.note(fmt::format("Stored {} in {}.", counted(result.stored, "schedule"),
                          options.common.run.settings.database));
  return output.finish(result.summary);
}

}  // namespace

Command tune_command() {
  const auto options = std::make_shared<TuneArguments>();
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
          [options] { return tune(*options); }};
}

}  // namespace assay
