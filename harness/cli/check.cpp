// assay check: judges each problem's result against the reference.
#include "harness/session/check.h"

#include "harness/cli/output.h"

namespace assay {

Command check_command() {
  const auto options = std::make_shared<CommonOptions>();
  return {
      "check", "Judge each problem's result against the reference",
      gate_options(*options, {"-p", "--case", "--against", "--after", "--emulate", "--in-process"}),
      [options] {
        take_on_environment(options->run);
        RunOutput output(options->verbose);
        const RunSummary summary = run_check(options->run, output);
        output.print_verdicts(summary);
        return output.finish(summary);
      }};
}

}  // namespace assay
