// assay sweep: generates problems, checks them, and shrinks the failures.
#include <fmt/core.h>

#include <memory>
#include <set>

#include "harness/cli/common_options.h"
#include "harness/cli/fingerprint.h"
#include "harness/cli/installation.h"
#include "harness/cli/output.h"
#include "harness/generating/generators.h"
#include "harness/running/interrupt.h"
#include "harness/running/jobs.h"
#include "harness/sweeping/coverage.h"
#include "harness/sweeping/failures.h"
#include "harness/sweeping/regressions.h"
#include "harness/sweeping/shards.h"
#include "harness/timing/stopwatch.h"
#include "problems/ops/fields.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

constexpr Index kDefaultCases = 2000;
constexpr double kShrinkGraceSeconds = 30;  // Past --seconds.
constexpr Index kEndless = Index{1} << 48;

struct SweepOptions {
  CommonOptions common;
  std::vector<std::string> ops;
  std::optional<Index> cases;
  std::optional<double> seconds;
  std::optional<std::string> save;
  bool large = false;
};

std::vector<SweepSpace> choose_spaces(const SweepOptions& options) {
  Selection selection = options.common.selection;
  if (options.large) selection.settings.push_back("tier=large");
  std::vector<SweepSpace> spaces = load_sweeps(selection);
  if (!options.ops.empty()) {
    const Range ops = listed_range("op", options.ops, {"--op"});
    for (SweepSpace& space : spaces) narrow(space.ranges, ops);
  }

  // Ranges that allow nothing are bad input, and must show before any file is replaced.
  for (const SweepSpace& space : spaces)
    generate_case(space.ranges, options.common.settings.seed, 0);
  return spaces;
}

std::string describe_groups(const Failures& failures) {
  if (failures.groups().empty()) return "";
  Table table{{{"cases", true}, {"backend"}, {"isa"}, {"threads", true}, {"failure"}, {"problem"}}};
  for (const FailureGroup& group : failures.groups()) {
    const Record& record = group.shrunk.record;
    table.rows.push_back({std::to_string(group.count), printable(record.backend), record.isa,
                          std::to_string(record.threads),
                          fmt::format("{} ({})", name(record.status), record.check),
                          to_string(group.shrunk.subject.problem)});
  }
  std::string text = "Failures, by their shrunk form:\n" + to_string(table);
  if (failures.unshrunk() > 0) {
    text += fmt::format("{} came after the limit of {} groups, and stayed as found.\n",
                        counted(failures.unshrunk(), "more failure"), Failures::kGroupLimit);
  }
  return text + '\n';
}

class Sweep {
 public:
  Sweep(const SweepOptions& options, const Lineup& lineup, std::vector<SweepSpace> spaces)
      : options_(options),
        common_(options.common),
        plan_{std::move(spaces), lineup.targets, common_.threads.empty()},
        shard_(plan_.spaces, common_.settings.seed,
               options.cases.value_or(options.seconds ? kEndless : kDefaultCases),
               common_.shard.number, common_.shard.count),
        output_(common_, lineup, agenda()),
        failures_([this](const Trial& failure) {
          output_.progress(done_, total(), "shrinking " + failure.subject.name);
          return shrink_in_worker(failure, common_.settings, [this] {
            return !options_.seconds || clock_.seconds() < *options_.seconds + kShrinkGraceSeconds;
          });
        }) {}

  int run() {
    if (plan_.spaces.empty()) output_.print(kNoCases);
    const Index resumed = output_.resumed_cases();
    const auto run_one = [&](Index turn, Runner& runner) -> Delivery {
      const Index number = shard_.number(resumed + turn);
      return [this, trials = run_trials(plan_, number, runner)] { return take(trials); };
    };
    until_interrupted([&] {
      catch_up();
      if (output_.resumed_a_finished_run()) return;
      run_in_order(common_.settings, common_.jobs.value_or(this_machine().cores),
                   shard_.size() - resumed, run_one);
    });
    output_.print(coverage_.to_string() + "\n");
    output_.print_verdicts();
    output_.print(describe_groups(failures_));
    if (saved_ > 0) {
      output_.print(
          fmt::format("Added {} to {}.\n", counted(saved_, "problem"), printable(*options_.save)));
    }
    output_.print(fmt::format("Swept {} with seed {} in {}: {:.0f} a second.\n",
                              counted(done_, "case"), common_.settings.seed,
                              format_seconds(clock_.seconds()),
                              (done_ - resumed) / clock_.seconds()));
    return output_.finish();
  }

 private:
  // This shard's cases; 0 where only the clock ends the sweep.
  Index total() const { return options_.seconds && !options_.cases ? 0 : shard_.size(); }

  Agenda agenda() {
    Fingerprint fingerprint;
    fingerprint.add(common_);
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
    const std::vector<Record> records = output_.take_resumed_records();
    Runner runner(common_.settings);
    for (std::size_t at = 0; at < records.size(); ++at) {
      const Record& record = records[at];
      if (!is_failure(record.status)) {
        coverage_.add(recall_trial(plan_, common_.settings.seed, record));
        notices_.insert(record.notices.begin(), record.notices.end());
        continue;
      }
      const Trial again =
          run_trials(plan_, record.case_number - 1, runner).at(at % plan_.targets.size());
      coverage_.add(again);
      if (!is_failure(again.record.status) || failures_.add(again).opens_group)
        output_.show(record);
    }
    done_ = output_.resumed_cases();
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
    output_.progress(done_, total());
    return !options_.seconds || clock_.seconds() < *options_.seconds;
  }

  // A rule that covers many cases would repeat its notice for each one that passes.
  void take_other(Record record) {
    constexpr std::size_t kMostNotices = 100;
    std::erase_if(record.notices, [&](const std::string& notice) {
      return notices_.size() == kMostNotices || !notices_.insert(notice).second;
    });
    output_.add(record);
    output_.show(record);
  }

  void take_failure(const Trial& trial) {
    Failures::Filed filed;
    try {
      filed = failures_.add(trial);
    } catch (const Interrupted&) {
      output_.add(trial.record);
      output_.show(trial.record);
      throw;
    }
    output_.add(filed.record);
    if (!filed.opens_group) return;
    output_.show(filed.record);
    if (options_.save &&
        save_regression(*options_.save, failures_.groups().back().shrunk, common_.settings.seed)) {
      ++saved_;
    }
  }

  const SweepOptions& options_;
  const CommonOptions& common_;
  const SweepPlan plan_;
  SweepShard shard_;
  RunOutput output_;
  Failures failures_;
  Coverage coverage_;
  std::set<std::string> notices_;
  Stopwatch clock_;
  Index done_ = 0, saved_ = 0;
};

int sweep(const SweepOptions& options) {
  std::vector<SweepSpace> spaces = choose_spaces(options);
  if (options.save) {
    check_regression_suite(*options.save);
    refuse_to_overwrite(options.common, *options.save);
  }
  return Sweep(options, choose_targets(options.common), std::move(spaces)).run();
}

}  // namespace

Command sweep_command() {
  const auto state = std::make_shared<SweepOptions>();
  SweepOptions& options = *state;
  std::vector<Option> list = {
      {"--op", "NAME", "Generate only these operators (repeatable, or joined by commas)",
       [&](const std::string& text) { options.ops.push_back(text); }, true},
      {"--cases", "N", fmt::format("Stop after this many cases (default {})", kDefaultCases),
       [&](const std::string& text) {
         options.cases = parse_integer_option("--cases", text, 0, kEndless);
       }},
      {"--seconds", "S", "Stop after this long",
       [&](const std::string& text) { options.seconds = parse_seconds_option("--seconds", text); }},
      {"--large", "", "Generate only problems with a tensor that spans more than 4 GiB",
       [&](const std::string&) { options.large = true; }},
      {"--save", "FILE", "Add each shrunk failure to this suite",
       [&](const std::string& text) { options.save = text; }}};
  for (Option& shared : common_options(
           options.common,
           {"SUITE", "--set", "--filter", "--shard", "--backend", "--isa", "--threads", "--jobs",
            "--seed", "--timeout", "--memory-limit", "--schedule", "--dump", "--require-support",
            "--db", "--out", "--resume", "--verbose", "--emulate"})) {
    list.push_back(std::move(shared));
  }
  return {"sweep", "Generate problems, check them, and shrink the failures", std::move(list),
          [state] { return sweep(*state); }};
}

}  // namespace assay
