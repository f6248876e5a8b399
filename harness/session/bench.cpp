#include "harness/session/bench.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "harness/running/repetitions.h"
#include "harness/running/speed_limit.h"
#include "harness/running/system/interrupt.h"
#include "harness/running/system/machine.h"
#include "harness/running/tuner.h"
#include "harness/session/fingerprint.h"
#include "harness/session/rule_names.h"
#include "harness/session/share.h"
#include "harness/timing/peaks.h"

namespace assay {
namespace {

constexpr int kFirstPeakTrials = 40, kLaterPeakTrials = 4;
constexpr int kSlowRepetitions = 3, kFewestRepetitions = 7, kMostRepetitions = 28;

// Past the fewest, repetitions stop once their set-up has made them take this many times --seconds.
constexpr double kMostOverrun = 3;

// Layers take turns within a group of about this much timing. It is what a killed run may lose.
constexpr double kGroupSeconds = 30;

// The cases that are timed against each other: one layer, in each type of --dtype.
using TimedLayer = std::vector<Case>;

struct Layers {
  std::vector<TimedLayer> all;
  std::vector<Case> firsts;       // Of each.
  std::vector<std::size_t> ours;  // This shard's.
  std::string selection;
};

Layers select_layers(const RunOptions& run, const BenchOptions& options) {
  Layers layers;
  Fingerprint fingerprint;
  fingerprint.add(fmt::format("{} {} {} {}", options.rounds.seconds, options.rounds.cold,
                              options.tolerance.threshold, options.baseline));
  if (options.tunes_peers) fingerprint.add("tuned peers");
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
  for (const TimedLayer& layer : layers.all) layers.firsts.push_back(layer.front());
  layers.ours = shard_indices(layers.firsts, run.shard);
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

// Passes over some layers again and again, so that each one's repetitions are spread over the time
// that all of them take.
class Passes {
 public:
  Passes(const RunSettings& settings, const BenchOptions& options, const Layers& layers,
         const Lineup& lineup, Recorder& recorder,
         std::function<void(const RepeatedTiming&)> deliver)
      : settings_(settings),
        options_(options),
        layers_(layers),
        lineup_(lineup),
        recorder_(recorder),
        deliver_(std::move(deliver)),
        delivered_(recorder.resumed_cases()) {}

  // After Ctrl-C, or a failure that ends the run, layers are delivered with the timings they have.
  void run() {
    until_interrupted([this] {
      while (goes_on() && delivered_ < std::ssize(layers_.ours)) {
        if (open_.empty()) open_group();
        pass();
      }
    });
    while (!open_.empty() && open_.front().repetitions() > 0) deliver_first();
  }

 private:
  bool goes_on() const { return !stops_ && recorder_.goes_on(); }

  // Groups are of one size, since a small last one would have nothing to take turns with.
  void open_group() {
    const Index left = std::ssize(layers_.ours) - delivered_;
    const auto entrants = static_cast<double>(lineup_.targets.size() * layers_.all.front().size());
    const double seconds = static_cast<double>(left) * entrants * options_.rounds.seconds;
    const double groups = std::clamp(std::round(seconds / kGroupSeconds), 1.0, 1e9);
    Runner tuner(settings_);
    for (Index at = 0; at < ceil_div(left, static_cast<Index>(groups)); ++at) {
      std::vector<Entrant> group;
      for (const Case& subject : layers_.all[layers_.ours[delivered_ + at]]) {
        for (const Target& target : lineup_.targets) {
          Entrant& entrant = group.emplace_back(Entrant{subject, target});
          if (!options_.tunes_peers || !target.peer || target.backend == options_.baseline)
            continue;
          recorder_.progress(
              delivered_ + at, std::ssize(layers_.ours),
              fmt::format("tuning {}: {}", target.backend, label_of(subject.suite, subject.name)));
          entrant.target.schedule = fastest_schedule(tuner, entrant, options_.rounds.cold);
        }
      }
      open_.emplace_back(std::move(group), options_.rounds,
                         options_.baseline.empty() ? kMostRepetitions : kFewestRepetitions);
    }
  }

  void pass() {
    Benchmark benchmark(settings_);
    const Index end = delivered_ + std::ssize(open_);
    for (Index turn = delivered_; turn < end && goes_on(); turn = std::max(turn + 1, delivered_)) {
      RepeatedTiming& layer = open_[turn - delivered_];
      if (is_done(layer)) continue;
      const Case& subject = layer.entrants().front().subject;
      recorder_.progress(turn, std::ssize(layers_.ours),
                         fmt::format("pass {}: {}", layer.repetitions() + 1,
                                     label_of(subject.suite, subject.name)));
      // A total against a baseline takes its layers' errors to be independent.
      if (!options_.baseline.empty()) benchmark.end_workers();
      layer.repeat(benchmark);
      for (const Record& record : layer.records()) stops_ = stops_ || recorder_.stops_at(record);
      while (!open_.empty() && is_done(open_.front())) deliver_first();
    }
  }

  bool is_done(const RepeatedTiming& layer) const {
    const int done = layer.repetitions();
    if (done == 0 || !layer.is_timed()) return done > 0;
    if (done >= kMostRepetitions) return true;
    if (!options_.baseline.empty()) {
      return done >= kFewestRepetitions && is_settled(layer.records(), options_.baseline,
                                                      options_.tolerance, std::ssize(layers_.all));
    }
    const double budget = options_.rounds.seconds * static_cast<double>(layer.entrants().size());
    return done >= (layer.is_slow() ? kSlowRepetitions : kFewestRepetitions) &&
           layer.seconds() >= kMostOverrun * budget;
  }

  void deliver_first() {
    deliver_(open_.front());
    open_.pop_front();
    ++delivered_;
  }

  const RunSettings& settings_;
  const BenchOptions& options_;
  const Layers& layers_;
  const Lineup& lineup_;
  Recorder& recorder_;
  std::function<void(const RepeatedTiming&)> deliver_;
  std::deque<RepeatedTiming> open_;
  Index delivered_;
  bool stops_ = false;
};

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
  check_rule_names_of(layers.firsts, run, lineup);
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
  Passes(run.settings, options, layers, lineup, recorder, [&](const RepeatedTiming& layer) {
    std::vector<Record> records = layer.records();
    raise_peaks(result.peaks, records);
    for (std::size_t at = 0; at < records.size(); ++at) {
      warn_past_peak(records[at], layer.entrants()[at].subject.problem);
      recorder.add(records[at]);
      observer.show(records[at]);
      result.records.push_back(std::move(records[at]));
    }
  }).run();
  result.summary = recorder.finish();
  return result;
}

}  // namespace assay
