// assay bench: checks each problem, then times the backends against each other.
#include "harness/session/bench.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/cli/output.h"
#include "harness/cli/regression.h"
#include "problems/ops/text/scalars.h"
#include "reports/summaries/speed_table.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

struct BenchArguments {
  CommonOptions common;
  BenchOptions bench;
};

// Opens with the conditions of the run.
class BenchOutput : public RunOutput {
 public:
  BenchOutput(bool verbose, bool cold) : RunOutput(verbose), cold_(cold) {}

  void begin(const Lineup& lineup) override {
    RunOutput::begin(lineup);
    note(fmt::format("{}, {} caches", this_machine().cpu, cold_ ? "cold" : "warm"));
    for (const LoadedBackend& backend : lineup.backends) {
      note(backend.name + (backend.info.version.empty() ? "" : ": " + backend.info.version));
    }
  }

 private:
  bool cold_;
};

std::string describe_peaks(const std::vector<Peak>& peaks) {
  std::string text;
  for (const Peak& peak : peaks) {
    text += fmt::format(
        "Measured peak at {} on {}: {:.1f} GFLOP/s in f32, {:.1f} GB/s from memory\n", peak.isa,
        counted(peak.threads, "thread"), peak.flops_per_s * 1e-9, peak.bytes_per_s * 1e-9);
  }
  return text;
}

// A whole schedule would make the rows wrap, so its first word stands for it.
Record for_table(Record record, bool verbose) {
  constexpr std::size_t kLongestImpl = 32;
  if (!verbose && record.impl.size() > kLongestImpl)
    record.impl = record.impl.substr(0, record.impl.find(' '));
  for (std::string* text : {&record.suite, &record.name, &record.backend, &record.impl}) {
    *text = printable(*text);
  }
  return record;
}

int bench(const BenchArguments& arguments) {
  const BenchOptions& options = arguments.bench;
  const bool verbose = arguments.common.verbose;
  BenchOutput output(verbose, options.rounds.cold);
  BenchResult result = run_bench(arguments.common.run, options, output);
  std::vector<Record>& records = result.records;
  for (Record& record : records) record = for_table(std::move(record), verbose);
  if (options.baseline.empty() || !arguments.common.run.peers.empty()) {
    output.print(layer_tables(records, result.peaks));
  }
  output.print(speed_summary(records, result.peaks) + '\n' + describe_peaks(result.peaks) + '\n');
  output.print_verdicts(result.summary);
  const int code = output.finish(result.summary);
  if (options.baseline.empty() || result.summary.interrupt != 0) return code;

  const Changes changes =
      compare_with_baseline(records, printable(options.baseline), options.tolerance);
  output.print('\n' + describe(changes, verbose));
  if (changes.regressed() || code == kExitPassed) return exit_code(changes);
  return output.finish(result.summary);  // The last line is always the verdict.
}

std::string checked_types(const std::string& text) {
  for (const std::string& word : split(text, ':')) {
    if (!parse_data_type(word)) {
      throw InputError({"--dtype"},
                       fmt::format("'{}' is no data type; give such as f32,bf16,u8:s8:u8", word));
    }
  }
  return text;
}

bool parse_cache(const std::string& text) {
  const std::string word = lower_case(text);
  if (word == "warm" || word == "cold") return word == "cold";
  throw InputError({"--cache"}, fmt::format("'{}' will not do; give warm or cold", text));
}

}  // namespace

Command bench_command() {
  const auto state = std::make_shared<BenchArguments>();
  BenchOptions* options = &state->bench;
  std::vector<Option> list = gate_options(state->common, {"-p", "--against"});
  list.push_back({"--dtype", "TYPES", "Time each problem in each of these types, with commas",
                  [options](const std::string& text) {
                    for (const auto& type : split_at_commas(text))
                      options->types.push_back(checked_types(type));
                  },
                  true});
  list.push_back({"--seconds", "S", "Time to spend on each problem and backend (default: 0.25)",
                  [options](const std::string& text) {
                    options->rounds.seconds = parse_seconds_option("--seconds", text);
                  }});
  list.push_back(
      {"--cache", "warm|cold", "Whether a call finds its data in the caches (default: warm)",
       [options](const std::string& text) { options->rounds.cold = parse_cache(text); }});
  list.push_back({"--tune-peers", "", "Time each peer with the fastest of its schedules",
                  [options](const std::string&) { options->tunes_peers = true; }});
  list.push_back({"--baseline", "NAME|PATH",
                  "An older build, to time in the same rounds and compare with",
                  [options](const std::string& text) {
                    if (text.empty()) throw InputError({"--baseline"}, "the value is empty");
                    options->baseline = text;
                  }});
  list.push_back(threshold_option(options->tolerance));
  return {"bench", "Check, then time, beside any peers", list, [state] { return bench(*state); }};
}

}  // namespace assay
