// assay fit: refits the cost model to this machine, and stores its prices.
#include "harness/session/fit.h"

#include <fmt/core.h>

#include "harness/cli/output.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

struct FitArguments {
  CommonOptions common;
  double seconds = 240;
};

std::vector<std::string> table_row(const char* prices, const fitting::Score& score) {
  return {prices, fmt::format("{:.1f}%", 100 * score.error),
          fmt::format("{:.3f}x", score.slowdown)};
}

int fit(const FitArguments& options) {
  RunOutput output(false);
  const FitResult result = run_fit(options.common.run, options.seconds, output);
  const fitting::Refit& refit = result.refit;
  output.print(fmt::format("Fitted {} on {} to {} of {}.\nOn {} of {}:\n\n", result.isa,
                           counted(result.threads, "thread"), counted(refit.samples, "schedule"),
                           counted(refit.layers, "drawn layer"),
                           counted(refit.held_out_samples, "schedule"),
                           counted(refit.held_out_layers, "other layer")));
  output.print(to_string(
      Table{.columns = {{"prices"}, {"median error", true}, {"choice over fastest", true}},
            .rows = {table_row("built-in", refit.built_in), table_row("fitted", refit.fitted)}}));
  output.print(result.stored ? fmt::format("\nStored the fitted prices in {}.\n",
                                           printable(options.common.run.settings.database))
                             : "\nThe built-in prices choose as well, so nothing was stored.\n");
  return kExitPassed;
}

}  // namespace

Command fit_command() {
  const auto options = std::make_shared<FitArguments>();
  std::vector<Option> list =
      common_options(options->common, {"--isa", "--threads", "--db", "--seed"});
  list.push_back({"--seconds", "S", "Time for the whole fit (default: 240)",
                  [options](const std::string& text) {
                    options->seconds = parse_seconds_option("--seconds", text);
                  }});
  return {"fit", "Refit the cost model to this machine, and store its prices in --db", list,
          [options] { return fit(*options); }};
}

}  // namespace assay
