#include "reports/comparing/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "reports/comparing/lineage.h"
#include "reports/comparing/time_history.h"
#include "reports/records/naming.h"
#include "reports/summaries/speed.h"

namespace assay {
namespace {

std::string key_prefix(const std::string& lineage) { return lineage + '\0'; }

RunKeys keys_of(const Run& run, const SuiteTypes& types,
                const std::map<std::string, std::string>& lineages) {
  const RunHeader& header = run.header;
  const std::string conditions =
      fmt::format("{} {} {} {} {} {} ", header.kind, header.machine.cpu, header.machine.cores,
                  header.database.empty(), is_cold(run.records),
                  header.baseline.empty() ? std::to_string(header.seed) : "baseline");
  RunKeys keys;
  std::unordered_map<std::string, int> seen;
  for (const Record& record : run.records) {
    if (record.peer) continue;
    const std::string network = fmt::format(
        "{}{}{} {} {} {} ", key_prefix(lineages.at(record.backend)), conditions, record.isa,
        record.emulated, header.kind == "sweep" ? 0 : record.threads, record.suite);
    const std::string key = network + case_key(record);
    keys[&record] = {key + std::to_string(seen[key]++), network + types.of(record)};
  }
  return keys;
}

// Whether a case that the run lacks is gone from its suite, and was not merely left out this time.
bool runs_whole_suites(const Run& run) {
  const auto narrows = [&run](const char* option) {
    return run.header.command.find(option) != std::string::npos;
  };
  return run.header.kind != "sweep" && run.gaps.empty() &&
         std::ranges::none_of(std::array{" --filter", " --case", " -p ", " --problem"}, narrows);
}

// An error that grows in small steps is held against the smallest.
bool is_rougher(const Record& was, const Record& is) {
  return was.status == Status::pass && is.status == Status::pass && was.contract == is.contract &&
         was.headroom && is.headroom && is.headroom->relative_rms > was.headroom->relative_rms;
}

// What the latest comparison found of one case, or of one network's total.
struct Latest {
  std::size_t order = 0;
  std::string against;
  std::vector<VerdictChange> verdicts;
  std::optional<SpeedChange> speed;  // Only against a baseline.
};

class Walk {
 public:
  Walk(const std::vector<Run>& runs, const std::vector<SuiteTypes>& types)
      : runs_(runs), times_(runs) {
    for (std::size_t at = 0; at < runs.size(); ++at) {
      const RunHeader& header = runs[at].header;
      const auto regressed = [this](const std::string& lineage) {
        return has_any_regressed(lineage);
      };
      keys_ = keys_of(runs[at], types[at], lineages_.add(runs[at], regressed));
      if (header.baseline.empty()) {
        compare_with_references(at);
        times_.add(at, keys_);
      } else {
        compare_within(runs[at]);
      }
    }
  }

  History history() const {
    std::vector<const Latest*> all;
    for (const auto& entry : latest_) all.push_back(&entry.second);
    std::ranges::sort(all, {}, &Latest::order);
    History history{.changes = {.checked_by_both = checked_by_both_}, .uncompared = uncompared_};
    for (const Latest* one : all) {
      for (const VerdictChange& verdict : one->verdicts) {
        history.changes.verdicts.push_back(verdict);
        history.against[verdict.record] = one->against;
      }
      if (one->speed) history.changes.speeds.emplace_back(*one->speed).against = one->against;
    }
    for (const SpeedChange& speed : times_.latest()) history.changes.speeds.push_back(speed);
    std::ranges::stable_sort(history.changes.verdicts, {}, &VerdictChange::event);
    return history;
  }

 private:
  struct Reference {
    std::size_t run = 0;
    const Record* record = nullptr;
    std::string network;
  };

  void compare_within(const Run& run) {
    const RunHeader& header = run.header;
    Changes changes =
        compare_with_baseline(run.records, header.baseline, {.threshold = header.threshold});
    std::erase_if(changes.verdicts, [](const VerdictChange& one) { return one.record->peer; });
    for (const auto& entry : keys_) latest_.erase(entry.second.of_case);
    keep(changes, "the baseline " + header.baseline);
  }

  void compare_with_references(std::size_t at) {
    std::map<std::size_t, std::vector<const Record*>> by_run;
    for (const Record& record : runs_[at].records) {
      const auto found = record.peer ? references_.end() : references_.find(key_of(&record));
      if (found != references_.end()) by_run[found->second.run].push_back(&record);
    }
    if (by_run.empty()) note_uncompared(at);
    for (const auto& [earlier, records] : by_run) {
      const Changes changes = compare_verdicts(runs_[earlier].header, runs_[at].header, records);
      for (const Record* record : records) latest_.erase(key_of(record));
      keep(changes, fmt::format("run {}", earlier + 1));
    }
    if (runs_whole_suites(runs_[at])) note_missing();
    for (const auto& [record, keys] : keys_) {
      if (has_regressed(keys.of_case)) continue;
      Reference& reference = references_[keys.of_case];
      if (reference.record == nullptr || !is_rougher(*reference.record, *record))
        reference = {at, record};
      reference.network = keys.of_network;
    }
  }

  // Sweeps are meant to differ.
  void note_uncompared(std::size_t at) {
    const Run& run = runs_[at];
    if (run.header.kind == "sweep") return;
    std::set<std::string> problems;
    for (const Record& record : run.records) problems.insert(to_flow(record.problem));
    const auto is_shared = [&](const Record& one) {
      return problems.contains(to_flow(one.problem));
    };
    for (std::size_t earlier = at; earlier-- > 0;) {
      const Run& other = runs_[earlier];
      if (other.header.kind != run.header.kind || std::ranges::none_of(other.records, is_shared))
        continue;
      std::vector<std::string> causes = unlike_conditions(other, run);
      if (causes.empty()) causes = {"the names of their backends, suites or cases"};
      uncompared_.push_back(fmt::format("Run {} was not compared with run {}. They differ in {}.",
                                        at + 1, earlier + 1, fmt::join(causes, ", ")));
      return;
    }
  }

  // Of the networks that the run in hand has partly repeated.
  void note_missing() {
    std::set<std::string> cases, networks;
    for (const auto& [record, keys] : keys_) {
      cases.insert(keys.of_case);
      if (references_.contains(keys.of_case)) networks.insert(keys.of_network);
    }
    for (const auto& [key, reference] : references_) {
      if (cases.contains(key) || !networks.contains(reference.network)) continue;
      latest_[key] = {++order_,
                      fmt::format("run {}", reference.run + 1),
                      {{Event::missing, reference.record, "a later run of its suite lacks it"}}};
    }
  }

  Changes compare_verdicts(const RunHeader& was, const RunHeader& is,
                           const std::vector<const Record*>& records) const {
    Run before{.header = was}, after{.header = is};
    for (const Record* record : records) {
      before.records.push_back(*references_.at(key_of(record)).record);
      before.records.back().backend = record->backend;
      after.records.emplace_back(*record).timing.reset();
    }
    Changes changes = compare_runs({&before}, {&after}, {});
    for (VerdictChange& verdict : changes.verdicts)
      verdict.record = records.at(verdict.record - after.records.data());
    return changes;
  }

  bool has_any_regressed(const std::string& lineage) const {
    const std::string prefix = key_prefix(lineage);
    return times_.is_any_slower(prefix) || std::ranges::any_of(latest_, [&](const auto& entry) {
             return entry.first.starts_with(prefix) && has_regressed(entry.first);
           });
  }

  // A failure is no matter here: it stands by itself, and its mending should show as that.
  bool has_regressed(const std::string& key) const {
    const auto found = latest_.find(key);
    if (found == latest_.end()) return false;
    const Latest& latest = found->second;
    return (latest.speed && latest.speed->change.pace == Pace::slower) ||
           std::ranges::any_of(latest.verdicts, [](const VerdictChange& one) {
             return Changes{}.is_regression(one.event) && !is_failure(one.record->status);
           });
  }

  void keep(const Changes& changes, const std::string& against) {
    const auto entry = [&](const std::string& key) -> Latest& {
      Latest& latest = latest_[key];
      latest.order = ++order_;
      latest.against = against;
      return latest;
    };
    for (const VerdictChange& one : changes.verdicts)
      entry(key_of(one.record)).verdicts.push_back(one);
    for (const SpeedChange& speed : changes.speeds) entry(key_of(speed)).speed = speed;
    checked_by_both_ += changes.checked_by_both;
  }

  const std::string& key_of(const Record* record) const { return keys_.at(record).of_case; }
  const std::string& key_of(const SpeedChange& speed) const {
    return speed.is_total ? keys_.at(speed.record).of_network : key_of(speed.record);
  }

  const std::vector<Run>& runs_;
  Lineages lineages_;
  TimeHistory times_;
  RunKeys keys_;  // Of the run in hand.
  std::unordered_map<std::string, Reference> references_;
  std::unordered_map<std::string, Latest> latest_;
  std::vector<std::string> uncompared_;
  std::size_t order_ = 0;
  Index checked_by_both_ = 0;
};

}  // namespace

History history_of(const std::vector<Run>& runs) {
  if (runs.size() == 1 && runs.front().header.baseline.empty()) return {};
  const std::vector<SuiteTypes> types = types_by_run(runs);
  History history = Walk(runs, types).history();
  std::unordered_map<const Record*, std::size_t> run_of;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    for (const Record& record : runs[at].records) run_of[&record] = at;
  }
  for (SpeedChange& speed : history.changes.speeds)
    speed.type = types[run_of.at(speed.record)].of(*speed.record);
  return history;
}

}  // namespace assay
