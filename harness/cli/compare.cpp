// assay compare: regressions in verdict, support and time between two sets of results.
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "harness/cli/regression.h"
#include "harness/suites/input_error.h"

namespace assay {
namespace {

struct CompareOptions {
  std::vector<std::string> sides;
  Tolerance tolerance;
  bool force = false, verbose = false;
};

std::vector<const Run*> pointers(const std::vector<Run>& runs) {
  std::vector<const Run*> list;
  for (const Run& run : runs) list.push_back(&run);
  return list;
}

void require_like(const Run& before, const Run& after, bool force) {
  std::string list;
  for (const std::string& one : unlike_conditions(before, after))
    list += (list.empty() ? "" : ", ") + one;
  if (list.empty()) return;
  const std::string message =
      fmt::format("{} and {} differ in {}", before.paths.front(), after.paths.front(), list);
  if (!force) throw ResultsError(message + "; --force compares them all the same");
  fmt::print("Note: {}.\n", printable(message));
}

// Says what is absent, and returns whether anything is.
bool has_gaps(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    for (const std::string& gap : run.gaps) fmt::print(stderr, "assay: {}\n", printable(gap));
  }
  return std::any_of(runs.begin(), runs.end(), [](const Run& run) { return !run.gaps.empty(); });
}

int conclude(const Changes& changes, bool incomplete, const CompareOptions& options) {
  fmt::print("{}", describe(changes, options.verbose));
  if (exit_code(changes) != kExitPassed || !incomplete || options.tolerance.missing)
    return exit_code(changes);
  fmt::print("INCOMPLETE: some results are absent; --allow-missing accepts that\n");
  return kExitNothingChecked;
}

int run_compare(const CompareOptions& options) {
  const InputError usage({"usage"}, "give OLD and NEW, or the results of one `bench --baseline`");
  if (options.sides.empty() || options.sides.size() > 2) throw usage;
  const std::vector<Run> before = load_runs({options.sides.front()});
  if (options.sides.size() == 1) {
    const Run& run = before.front();
    if (before.size() > 1 || run.header.baseline.empty()) throw usage;
    return conclude(compare_with_baseline(run.records, run.header.baseline, options.tolerance),
                    has_gaps(before), options);
  }
  const std::vector<Run> after = load_runs({options.sides.back()});
  for (const std::vector<Run>* side : {&before, &after}) {
    for (const Run& run : *side) require_like(before.front(), run, options.force);
  }
  const bool old_gaps = has_gaps(before), new_gaps = has_gaps(after);
  return conclude(compare_runs(pointers(before), pointers(after), options.tolerance),
                  old_gaps || new_gaps, options);
}

}  // namespace

Command compare_command() {
  using Text = const std::string&;
  const auto options = std::make_shared<CompareOptions>();
  return {
      "compare",
      "Find regressions in verdict, support and time between two runs",
      {{"RESULTS", "OLD NEW", "Each a results file, or a folder of shards or of repeated runs",
        [options](Text text) { options->sides.push_back(text); }, true},
       threshold_option(options->tolerance),
       {"--noise", "PERCENT", "How much times vary from run to run here (default: 5)",
        [options](Text text) { options->tolerance.noise = parse_percent_option("--noise", text); }},
       {"--allow-missing", "", "A problem that NEW lacks is no regression",
        [options](Text) { options->tolerance.missing = true; }},
       {"--allow-declined", "", "A newly declined problem is no regression",
        [options](Text) { options->tolerance.declined = true; }},
       {"--allow-less-accurate", "", "A kernel that passes with a larger error is no regression",
        [options](Text) { options->tolerance.less_accurate = true; }},
       {"--force", "", "Compare runs from unlike machines or settings",
        [options](Text) { options->force = true; }},
       {"-v,--verbose", "", "List every change and every layer",
        [options](Text) { options->verbose = true; }}},
      [options] { return run_compare(*options); }};
}

}  // namespace assay
