#include "harness/cli/regression.h"

#include <fmt/core.h>

#include <map>

#include "harness/suites/input_error.h"
#include "reports/records/naming.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

constexpr Index kMostOfAKind = 20;
constexpr std::size_t kMostTimes = 60;

std::string describe_verdicts(const Changes& changes, bool verbose) {
  std::string text;
  std::map<Event, Index> seen;
  for (const auto& [event, record, why] : changes.verdicts) {
    if (!verbose && event == Event::added) continue;
    if (!verbose && ++seen[event] > kMostOfAKind) {
      if (seen[event] == changes.count(event)) {
        text += fmt::format("{}: {} more; --verbose lists them\n", name(event),
                            seen[event] - kMostOfAKind);
      }
      continue;
    }
    text += printable(fmt::format("{}: {} on {}", name(event), case_label(*record),
                                  target_label(*record))) +
            '\n';
    if (event < Event::still_failing && !why.empty()) text += "  " + printable(why) + '\n';
    if (event == Event::new_failure) text += "  replay: " + printable(record->replay) + '\n';
  }
  return text.empty() ? text : text + '\n';
}

std::string describe_times(const Changes& changes, bool verbose) {
  if (changes.speeds.empty()) return "";
  const bool all = verbose || changes.speeds.size() <= kMostTimes;
  Table table{.columns = {{"case"},
                          {"target"},
                          {"old", true},
                          {"new", true},
                          {"change", true},
                          {"interval", true},
                          {"verdict"}}};
  for (const SpeedChange& speed : changes.speeds) {
    const Pace pace = speed.change.pace;
    if (!all && !speed.is_total && pace != Pace::slower && pace != Pace::faster) continue;
    table.rows.push_back({printable(label_of(speed)), printable(target_label(*speed.record)),
                          format_seconds(speed.old_s), format_seconds(speed.new_s),
                          format_change(speed.change.ratio), format_interval(speed.change),
                          std::string(name(pace))});
  }
  return (table.rows.empty() ? "" : to_string(table) + '\n') +
         fmt::format("The threshold is {:g}%. Intervals allow for {}, at 95% in all.{}\n",
                     100 * changes.tolerance.threshold,
                     counted(std::ssize(changes.speeds), "comparison"),
                     all ? "" : " --verbose lists every layer.");
}

}  // namespace

Option threshold_option(Tolerance& tolerance) {
  return {"--threshold", "PERCENT", "The least slowdown that is a regression (default: 5)",
          [&tolerance](const std::string& text) {
            tolerance.threshold = parse_percent_option("--threshold", text);
          }};
}

std::string describe(const Changes& changes, bool verbose) {
  const std::string doubt = changes.regressed() ? "" : changes.doubt();
  const char* verdict = changes.regressed()          ? "REGRESSED"
                        : changes.compared_nothing() ? "NOTHING WAS COMPARED"
                        : doubt.empty()              ? "NO REGRESSION"
                                                     : "INCONCLUSIVE";
  return describe_verdicts(changes, verbose) + describe_times(changes, verbose) +
         fmt::format("{}: {}{}\n", verdict, summary(changes), doubt.empty() ? "" : "; " + doubt);
}

int exit_code(const Changes& changes) {
  if (changes.regressed()) return kExitFailed;
  return changes.compared_nothing() ? kExitNothingChecked : kExitPassed;
}

}  // namespace assay
