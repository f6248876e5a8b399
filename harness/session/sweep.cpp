#include "harness/session/sweep.h"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "harness/generating/generators.h"
#include "harness/running/jobs.h"
#include "harness/running/system/interrupt.h"
#include "harness/running/system/machine.h"
#include "harness/session/fingerprint.h"
#include "harness/session/rule_names.h"
#include "harness/sweeping/regressions.h"
#include "harness/sweeping/shards.h"

namespace assay {
namespace {

constexpr double kShrinkGraceSeconds = 30;  // Past --seconds.

std::vector<SweepSpace> choose_spaces(const RunOptions& run, const SweepOptions& options) {
  Selection selection = run.selection;
  if (options.large) selection.settings.push_back("tier=large");
  std::vector<SweepSpace> spaces = load_sweeps(selection);
  if (!options.ops.empty()) {
    const Range ops = listed_range("op", options.ops, {"--op"});
    for (SweepSpace& space : spaces) narrow(space.ranges, ops);
  }

  // Ranges that allow nothing are bad input, and must show before any file is replaced.
  for (const SweepSpace& space : spaces) generate_case(space.ranges, run.settings.seed, 0);
  return spaces;
}

class Sweep {
 public:
  Sweep(const RunOptions& run, const SweepOptions& options, const Lineup& lineup,
        std::vector<SweepSpace> spaces, Observer& observer)
      : options_(options),
        run_(run),
        observer_(observer),
        plan_{std::move(spaces), lineup.targets, run_.threads.empty()},
        shard_(plan_.spaces, run_.settings.seed,
               options.cases.value_or(options.seconds ? kMostSweepCases : kDefaultSweepCases),
               run_.shard.number, run_.shard.count),
        recorder_(run_, lineup, agenda(), observer),
        failures_([this](const Trial& failure) {
          recorder_.progress(done_, total(), "shrinking " + failure.subject.name);
          return shrink_in_worker(failure, run_.settings, [this] {
            return !options_.seconds || clock_.seconds() < *options_.seconds + kShrinkGraceSeconds;
          });
        }) {}

  SweepResult run() {
    if (plan_.spaces.empty()) observer_.note(kNoCases);
    const Index resumed = recorder_.resumed_cases();
    const auto run_one = [&](Index turn, Runner& runner) -> Delivery {
      const Index number = shard_.number(resumed + turn);
      return [this, trials = run_trials(plan_, number, runner)] { return take(trials); };
    };
    until_interrupted([&] {
      catch_up();
      if (!recorder_.goes_on()) return;
      run_in_order(run_.settings, run_.jobs.value_or(usable_cores()), shard_.size() - resumed,
                   run_one);
    });
    return {.summary = recorder_.finish(),
            .coverage = coverage_,
            .groups = failures_.groups(),
            .unshrunk = failures_.unshrunk(),
            .cases = done_,
            .resumed = resumed,
            .saved = saved_};
  }

 private:
  // This shard's cases; 0 where only the clock ends the sweep.
  Index total() const { return options_.seconds && !options_.cases ? 0 : shard_.size(); }

  Agenda agenda() {
    Fingerprint fingerprint;
    fingerprint.add(run_);
    fingerprint.add(
        fmt::format("{} {}", options_.cases.value_or(-1), options_.seconds.has_value()));
    for (const SweepSpace& space : plan_.spaces) fingerprint.add(space);
    return {.header = {.kind = "sweep", .selection = fingerprint.text()},
            .cases = options_.seconds ? std::nullopt : std::optional(shard_.size()),
            .records_per_case = std::ssize(plan_.targets),
            .index_of = [this](Index turn) { return shard_.number(turn); }};
  }

  // How a failure shrinks depends on those before it, and their records do not say enough. So the
  // resumed ones are checked and grouped again, though not written again.
  void catch_up() {
    const std::vector<Record> records = recorder_.take_resumed_records();
    Runner runner(run_.settings);
    for (std::size_t at = 0; at < records.size(); ++at) {
      const Record& record = records[at];
      if (!is_failure(record.status)) {
        coverage_.add(recall_trial(plan_, record));
        notices_.insert(record.notices.begin(), record.notices.end());
        continue;
      }
      const Trial again =
          run_trials(plan_, record.case_number - 1, runner).at(at % plan_.targets.size());
      coverage_.add(again);
      if (!is_failure(again.record.status) || failures_.add(again).opens_group)
        observer_.show(record);
    }
    done_ = recorder_.resumed_cases();
  }

  bool take(const std::vector<Trial>& trials) {
    ++done_;
    for (const Trial& trial : trials) {
      coverage_.add(trial);
      if (is_failure(trial.record.status)) {
        take_failure(trial);
      } else {
        take_other(trial.record);
      }
    }
    recorder_.progress(done_, total());
    return recorder_.goes_on() && (!options_.seconds || clock_.seconds() < *options_.seconds);
  }

  // A rule that covers many cases would repeat its notice for each one that passes.
  void take_other(Record record) {
    constexpr std::size_t kMostNotices = 100;
    std::erase_if(record.notices, [&](const std::string& notice) {
      return notices_.size() == kMostNotices || !notices_.insert(notice).second;
    });
    recorder_.add(record);
    observer_.show(record);
  }

  void take_failure(const Trial& trial) {
    Failures::Filed filed;
    try {
      filed = failures_.add(trial);
    } catch (const Interrupted&) {
      recorder_.add(trial.record);
      observer_.show(trial.record);
      throw;
    }
    recorder_.add(filed.record);
    if (!filed.opens_group) return;
    observer_.show(filed.record);
    if (options_.save &&
        save_regression(*options_.save, failures_.groups().back().shrunk, run_.settings.seed)) {
      ++saved_;
    }
  }

  const SweepOptions& options_;
  const RunOptions& run_;
  Observer& observer_;
  const SweepPlan plan_;
  SweepShard shard_;
  Recorder recorder_;
  Failures failures_;
  Coverage coverage_;
  std::set<std::string> notices_;
  Stopwatch clock_;
  Index done_ = 0, saved_ = 0;
};

}  // namespace

SweepResult run_sweep(const RunOptions& run, const SweepOptions& options, Observer& observer) {
  std::vector<SweepSpace> spaces = choose_spaces(run, options);
  if (options.save) {
    check_regression_suite(*options.save);
    if (is_read_only(*options.save)) throw InputError({"--save"}, *options.save + " is read-only");
    refuse_to_overwrite(run, *options.save);
  }
  Lineup lineup = choose_targets(run);
  check_rule_names_of(spaces, run, lineup);
  return Sweep(run, options, lineup, std::move(spaces), observer).run();
}

}  // namespace assay
