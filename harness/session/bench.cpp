#include "harness/session/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "harness/running/interrupt.h"
#include "harness/running/machine.h"
#include "harness/running/repetitions.h"
#include "harness/session/fingerprint.h"
#include "harness/session/share.h"
#include "harness/timing/peaks.h"

namespace assay {
namespace {

constexpr int kFirstPeakTrials = 40, kLaterPeakTrials = 4;

// The cases that are timed against each other: one layer, in each type of --dtype.
using Layer = std::vector<Case>;

struct Layers {
  std::vector<Layer> all;
  std::vector<std::size_t> ours;  // This shard's.
  std::string selection;
};

Layers select_layers(const RunOptions& run, const BenchOptions& options) {
  Layers layers;
  Fingerprint fingerprint;
  fingerprint.add(fmt::format("{} {} {} {}", options.rounds.seconds, options.rounds.cold,
                              options.tolerance.threshold, options.baseline));
  for (std::size_t at = 0; at < std::max<std::size_t>(options.types.size(), 1); ++at) {
    RunOptions typed = run;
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
  layers.ours = shard_indices(firsts, run.shard);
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

}  // namespace

BenchResult run_bench(RunOptions run, const BenchOptions& options, Observer& observer) {
  if (!options.baseline.empty()) {
    if (run.backends.size() > 1) {
      throw InputError({"--baseline"}, "it is compared with one backend; give --backend once");
    }
    std::erase(run.peers, options.baseline);
    run.peers.push_back(options.baseline);
  }
  const Layers layers = select_layers(run, options);
  Lineup lineup = choose_targets(run);
  drop_emulated(lineup, run.settings);
  if (run.jobs > 1)
    lineup.notes.emplace_back("Timing takes one case at a time; --jobs has no effect.");
  BenchResult result{.peaks = measure_peaks(lineup.targets)};
  const Index total = std::ssize(layers.ours);
  Recorder recorder(run, lineup,
                    {.header = {.kind = "bench",
                                .selection = layers.selection,
                                .peaks = result.peaks,
                                .baseline = options.baseline,
                                .threshold = options.tolerance.threshold},
                     .cases = total,
                     .records_per_case =
                         std::ssize(lineup.targets) * std::max<Index>(std::ssize(options.types), 1),
                     .index_of = [&layers](Index turn) { return layers.ours.at(turn); }},
                    observer);
  if (total == 0) observer.note(kNoCases);

  result.records = recorder.take_resumed_records();
  until_interrupted([&] {
    Benchmark benchmark(run.settings);
    for (Index turn = recorder.resumed_cases(); turn < total && recorder.goes_on(); ++turn) {
      const Layer& layer = layers.all[layers.ours[turn]];
      recorder.progress(turn, total, label_of(layer.front().suite, layer.front().name));
      std::vector<Record> found =
          time_layer(benchmark, layer, lineup, options, std::ssize(layers.all));
      raise_peaks(result.peaks, found);
      for (Record& record : found) {
        recorder.add(record);
        observer.show(record);
        result.records.push_back(std::move(record));
      }
    }
  });
  result.summary = recorder.finish();
  return result;
}

}  // namespace assay
