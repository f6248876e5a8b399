// assay sweep: generates problems, checks them, and shrinks the failures.
#include "harness/session/sweep.h"

#include <fmt/core.h>

#include <memory>

#include "harness/cli/output.h"
#include "problems/ops/fields.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

struct SweepArguments {
  CommonOptions common;
  SweepOptions sweep;
};

std::string describe_groups(const SweepResult& result) {
  if (result.groups.empty()) return "";
  Table table{{{"cases", true}, {"backend"}, {"isa"}, {"threads", true}, {"failure"}, {"problem"}}};
  for (const FailureGroup& group : result.groups) {
    const Record& record = group.shrunk.record;
    table.rows.push_back({std::to_string(group.count), printable(record.backend), record.isa,
                          std::to_string(record.threads),
                          fmt::format("{} ({})", name(record.status), record.check),
                          to_string(group.shrunk.subject.problem)});
  }
  std::string text = "Failures, by their shrunk form:\n" + to_string(table);
  if (result.unshrunk > 0) {
    text += fmt::format("{} came after the limit of {} groups, and stayed as found.\n",
                        counted(result.unshrunk, "more failure"), Failures::kGroupLimit);
  }
  return text + '\n';
}

int sweep(const SweepArguments& arguments) {
  const RunOptions& run = arguments.common.run;
  take_on_environment(run);
  RunOutput output(arguments.common.verbose);
  const SweepResult result = run_sweep(run, arguments.sweep, output);
  output.print(result.coverage.to_string() + "\n");
  output.print_verdicts(result.summary);
  output.print(describe_groups(result));
  if (result.saved > 0) {
    output.note(fmt::format("Added {} to {}.", counted(result.saved, "problem"),
                            arguments.sweep.save.value_or("")));
  }
  const double seconds = result.summary.seconds;
  output.note(fmt::format("Swept {} with seed {} in {}: {:.0f} a second.",
                          counted(result.cases, "case"), run.settings.seed, format_seconds(seconds),
                          static_cast<double>(result.cases - result.resumed) / seconds));
  return output.finish(result.summary);
}

}  // namespace

Command sweep_command() {
  const auto state = std::make_shared<SweepArguments>();
  SweepOptions& options = state->sweep;
  std::vector<Option> list = {
      {"--op", "NAME", "Generate only these operators (repeatable, or joined by commas)",
       [&](const std::string& text) { options.ops.push_back(text); }, true},
      {"--cases", "N", fmt::format("Stop after this many cases (default {})", kDefaultSweepCases),
       [&](const std::string& text) {
         options.cases = parse_integer_option("--cases", text, 0, kMostSweepCases);
       }},
      {"--seconds", "S", "Stop after this long",
       [&](const std::string& text) { options.seconds = parse_seconds_option("--seconds", text); }},
      {"--large", "", "Generate only problems with a tensor that spans more than 4 GiB",
       [&](const std::string&) { options.large = true; }},
      {"--save", "FILE", "Add each shrunk failure to this suite",
       [&](const std::string& text) { options.save = text; }}};
  for (Option& shared : gate_options(state->common, {"--emulate", "--in-process"})) {
    list.push_back(std::move(shared));
  }
  return {"sweep", "Generate problems, check them, and shrink the failures", std::move(list),
          [state] { return sweep(*state); }};
}

}  // namespace assay
