// assay bench: checks each problem, then times the backends against each other.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "harness/cli/fingerprint.h"
#include "harness/cli/installation.h"
#include "harness/cli/output.h"
#include "harness/cli/regression.h"
#include "harness/running/interrupt.h"
#include "harness/running/machine.h"
#include "harness/running/repetitions.h"
#include "harness/timing/peaks.h"
#include "problems/ops/scalars.h"
#include "reports/summaries/speed_table.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

constexpr int kFirstPeakTrials = 40, kLaterPeakTrials = 4;

struct BenchOptions {
  CommonOptions common;
  RoundSettings rounds;
  std::vector<std::string> types;
  std::string baseline;
  Tolerance tolerance;
};

// The cases that are timed against each other: one layer, in each type of --dtype.
using Layer = std::vector<Case>;

struct Layers {
  std::vector<Layer> all;
  std::vector<std::size_t> ours;  // This shard's.
  std::string selection;
};

Layers select_layers(const BenchOptions& options) {
  Layers layers;
  Fingerprint fingerprint;
  fingerprint.add(fmt::format("{} {} {} {}", options.rounds.seconds, options.rounds.cold,
                              options.tolerance.threshold, options.baseline));
  for (std::size_t at = 0; at < std::max<std::size_t>(options.types.size(), 1); ++at) {
    CommonOptions typed = options.common;
    typed.shard = {};  // A layer's types must stay in one shard.
    if (!options.types.empty()) typed.selection.settings.push_back("dtype=" + options.types[at]);
    Share share = select_share(typed);
    fingerprint.add(share.selection);
    layers.all.resize(std::max(layers.all.size(), share.cases.size()));
    for (std::size_t index = 0; index < share.cases.size(); ++index) {
      layers.all[index].push_back(std::move(share.cases[index]));
    }
  }
  std::vector<Case> firsts;
  for (const Layer& layer : layers.all) firsts.push_back(layer.front());
  layers.ours = shard_indices(firsts, options.common.shard);
  layers.selection = fingerprint.text();
  return layers;
}

// Emulated kernels would only time the emulator.
void drop_emulated(Lineup& lineup, const RunSettings& settings) {
  Runner runner(settings);
  std::erase_if(lineup.targets, [&](const Target& target) {
    if (!runner.start(target).emulated) return false;
    lineup.notes.push_back(fmt::format("{} is emulated at {}, and emulated runs are never timed",
                                       target.backend, target.isa));
    return true;
  });
  if (lineup.targets.empty() || lineup.targets.front().peer) {
    throw Unavailable(lineup.notes.back() + "; use `assay check`");
  }
}

std::vector<Peak> measure_peaks(const std::vector<Target>& targets) {
  std::vector<Peak> peaks;
  std::map<int, double> memory_peaks;
  for (const Target& target : targets) {
    const auto is_it = [&target](const Peak& peak) {
      return peak.isa == target.isa && peak.threads == target.threads;
    };
    const bool on_host = std::count(cpu_isas().begin(), cpu_isas().end(), target.isa) > 0;
    if (!on_host || std::any_of(peaks.begin(), peaks.end(), is_it)) continue;
    double& memory_peak = memory_peaks[target.threads];
    if (memory_peak == 0) memory_peak = measure_memory_peak(target.threads);
    peaks.push_back({target.isa, target.threads,
                     measure_arithmetic_peak(target.isa, target.threads, kFirstPeakTrials),
                     memory_peak});
  }
  return peaks;
}

// A shared machine has slow and fast minutes. A peak from a slow one would flatter later layers.
void raise_peaks(std::vector<Peak>& peaks, std::vector<Record>& records) {
  for (Peak& peak : peaks) {
    peak.flops_per_s = std::max(peak.flops_per_s,
                                measure_arithmetic_peak(peak.isa, peak.threads, kLaterPeakTrials));
    for (Record& record : records) {
      if (record.timing && record.isa == peak.isa && record.threads == peak.threads) {
        record.timing->peak_flops_per_s = peak.flops_per_s;
      }
    }
  }
}

std::string describe_conditions(const BenchOptions& options, const Lineup& lineup) {
  std::string text = fmt::format("{}, {} caches\n", printable(this_machine().cpu),
                                 options.rounds.cold ? "cold" : "warm");
  for (const BackendVersion& backend : lineup.versions) {
    text +=
        printable(backend.name + (backend.version.empty() ? "" : ": " + backend.version)) + '\n';
  }
  return text;
}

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

std::vector<Record> time_layer(Benchmark& benchmark, const Layer& layer, const Lineup& lineup,
                               const BenchOptions& options, Index layer_count) {
  std::vector<Entrant> entrants;
  for (const Case& subject : layer) {
    for (const Target& target : lineup.targets) entrants.push_back({subject, target});
  }
  if (options.baseline.empty()) return benchmark.run(entrants, options.rounds);
  return run_in_repetitions(
      benchmark, entrants, options.rounds, [&](const std::vector<Record>& records) {
        return is_settled(records, options.baseline, options.tolerance, layer_count);
      });
}

int run_bench(BenchOptions options) {
  std::vector<std::string>& peers = options.common.peers;
  const bool has_other_peers = !peers.empty();
  if (!options.baseline.empty()) {
    if (options.common.backends.size() > 1)
      throw InputError({"--baseline"}, "it is compared with one backend; give --backend once");
    std::erase(peers, options.baseline);
    peers.push_back(options.baseline);
  }
  const Layers layers = select_layers(options);
  Lineup lineup = choose_targets(options.common);
  drop_emulated(lineup, options.common.settings);
  if (options.common.jobs > 1)
    lineup.notes.emplace_back("Timing takes one case at a time; --jobs has no effect.");
  std::vector<Peak> peaks = measure_peaks(lineup.targets);
  const Index total = std::ssize(layers.ours);
  RunOutput output(options.common, lineup,
                   {.header = {.kind = "bench",
                               .selection = layers.selection,
                               .peaks = peaks,
                               .baseline = options.baseline,
                               .threshold = options.tolerance.threshold},
                    .cases = total,
                    .records_per_case =
                        std::ssize(lineup.targets) * std::max<Index>(std::ssize(options.types), 1),
                    .index_of = [&layers](Index turn) { return layers.ours.at(turn); }});
  output.print(total == 0 ? std::string(kNoCases) : describe_conditions(options, lineup));

  std::vector<Record> records = output.take_resumed_records();
  for (Record& record : records) record = for_table(record, options.common.verbose);
  until_interrupted([&] {
    Benchmark benchmark(options.common.settings);
    for (Index turn = output.resumed_cases(); turn < total; ++turn) {
      const Layer& layer = layers.all[layers.ours[turn]];
      output.progress(turn, total, label_of(layer.front().suite, layer.front().name));
      std::vector<Record> found =
          time_layer(benchmark, layer, lineup, options, std::ssize(layers.all));
      raise_peaks(peaks, found);
      for (const Record& record : found) {
        output.add(record);
        output.show(record);
        records.push_back(for_table(record, options.common.verbose));
      }
    }
  });
  if (options.baseline.empty() || has_other_peers) output.print(layer_tables(records, peaks));
  output.print(speed_summary(records, peaks) + '\n' + describe_peaks(peaks) + '\n');
  output.print_verdicts();
  const int code = output.finish();
  if (options.baseline.empty() || interrupt_signal() != 0) return code;

  const Changes changes =
      compare_with_baseline(records, printable(options.baseline), options.tolerance);
  output.print('\n' + describe(changes, options.common.verbose));
  return changes.regressed() || code == kExitPassed ? exit_code(changes) : code;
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
  const auto options = std::make_shared<BenchOptions>();
  std::vector<Option> list = common_options(
      options->common,
      {"SUITE",     "-p",        "--set",          "--filter",          "--shard", "--backend",
       "--against", "--isa",     "--threads",      "--schedule",        "--db",    "--jobs",
       "--seed",    "--timeout", "--memory-limit", "--require-support", "--dump",  "--out",
       "--resume",  "--verbose"});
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
  list.push_back({"--baseline", "NAME|PATH",
                  "An older build, to time in the same rounds and compare with",
                  [options](const std::string& text) {
                    if (text.empty()) throw InputError({"--baseline"}, "the value is empty");
                    options->baseline = text;
                  }});
  list.push_back(threshold_option(options->tolerance));
  return {"bench", "Check, then time, beside any peers", list,
          [options] { return run_bench(*options); }};
}

}  // namespace assay
