// assay export: prints problems as benchdnn or MIOpenDriver commands.
#include "harness/importing/export.h"

#include <fmt/core.h>

#include <cstdio>

#include "harness/cli/common_options.h"
#include "harness/running/replay.h"
#include "harness/session/recorder.h"
#include "harness/session/share.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

struct ExportOptions {
  CommonOptions common;
  std::string tool;
};

int run_export(const ExportOptions& options) {
  if (options.tool != "benchdnn" && options.tool != "miopen") {
    throw InputError({"--to"}, "say which tool the commands are for: --to benchdnn or --to miopen");
  }
  const auto convert = options.tool == "benchdnn" ? importing::to_benchdnn : importing::to_miopen;
  const std::vector<Case> cases = select_cases(options.common.run);
  if (cases.empty()) fmt::print(stderr, "{}\n", kNoCases);
  bool complete = !cases.empty();
  for (const Case& subject : cases) {
    try {
      importing::Exported command = convert(subject.problem);
      if (!subject.data.empty()) command.notes.emplace_back("the tool fills the tensors itself");
      std::string line = shell_command(command.words);
      for (const std::string& note : command.notes)
        line += (&note == &command.notes[0] ? "  # " : "; ") + note;
      fmt::print("{}\n", line);
    } catch (const importing::Unsupported& error) {
      complete = false;
      fmt::print(stderr, "{}: {}\n", printable(to_string(subject)), error.what());
    }
  }
  return complete ? kExitPassed : kExitNothingChecked;
}

}  // namespace

Command export_command() {
  const auto options = std::make_shared<ExportOptions>();
  std::vector<Option> list =
      common_options(options->common, {"SUITE", "-p", "--set", "--filter", "--case"});
  list.push_back({"--to", "TOOL", "benchdnn or miopen",
                  [options](const std::string& text) { options->tool = lower_case(text); }});
  return {"export", "Print problems as benchdnn or MIOpenDriver commands", list,
          [options] { return run_export(*options); }};
}

}  // namespace assay
