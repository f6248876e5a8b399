// assay disassemble: prints the code that a backend generates for each problem.
#include <fmt/core.h>

#include <cstdio>

#include "harness/cli/common_options.h"
#include "harness/session/recorder.h"
#include "harness/session/share.h"
#include "problems/ops/fields.h"

namespace assay {
namespace {

int run_disassemble(const RunOptions& options) {
  const std::vector<Case> cases = select_cases(options);
  const Lineup lineup = choose_targets(options);
  for (const std::string& note : lineup.notes) fmt::print(stderr, "{}\n", printable(note));
  if (cases.empty()) fmt::print(stderr, "{}\n", kNoCases);

  Runner runner(options.settings);
  bool failed = false, shown = false;
  for (const Case& subject : cases) {
    for (const Target& target : lineup.targets) {
      const std::string title =
          printable(fmt::format("{} on {} at {}", to_string(subject), target.backend, target.isa));
      try {
        const std::vector<std::string> lines = runner.disassemble(subject, target);
        fmt::print("{}# {}\n", shown ? "\n" : "", title);
        for (const std::string& line : lines) fmt::print("{}\n", printable(line));
        shown = true;
      } catch (const BackendFailure& failure) {
        fmt::print(stderr, "{}: {}\n", title, printable(failure.what()));
        failed = failed || failure.status != Status::unsupported;
      }
    }
  }
  return failed ? kExitFailed : shown ? kExitPassed : kExitNothingChecked;
}

}  // namespace

Command disassemble_command() {
  const auto options = std::make_shared<CommonOptions>();
  return {"disassemble", "Print the kernels that are generated for each problem",
          common_options(*options, {"SUITE", "-p", "--set", "--filter", "--case", "--backend",
                                    "--isa", "--threads", "--schedule", "--db"}),
          [options] { return run_disassemble(options->run); }};
}

}  // namespace assay
