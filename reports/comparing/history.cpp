#include "reports/comparing/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <unordered_map>

#include "reports/records/naming.h"
#include "reports/summaries/speed.h"

namespace assay {
namespace {

// Where a run has one plug-in given by its path, that is a build of the same one as in other runs.
std::string lone_plugin(const Run& run) {
  std::set<std::string> paths;
  for (const Record& record : run.records) {
    const std::string& name = record.backend;
    if (!record.peer && (name.ends_with(".so") || name.find('/') != std::string::npos))
      paths.insert(name);
  }
  return paths.size() == 1 ? *paths.begin() : "";
}

// Equal where two records are of one case, or of one network, under the same conditions.
struct Keys {
  std::string of_case, of_network;
};

std::unordered_map<const Record*, Keys> keys_of(const Run& run) {
  const RunHeader& header = run.header;
  const std::string conditions =
      fmt::format("{} {} {} {} {} {} ", header.kind, header.machine.cpu, header.machine.cores,
                  header.database.empty(), is_cold(run.records),
                  header.baseline.empty() ? std::to_string(header.seed) : "baseline");
  const std::string plugin = lone_plugin(run);
  const SuiteTypes types(run.records);
  std::unordered_map<const Record*, Keys> keys;
  std::unordered_map<std::string, int> seen;
  for (const Record& record : run.records) {
    if (record.peer) continue;
    const std::string network = fmt::format(
        "{}{} {} {} {} {} ", conditions, record.backend == plugin ? "" : record.backend, record.isa,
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

// What the latest comparison found of one case, or of one network's total.
struct Latest {
  std::size_t order = 0;
  std::string against;
  std::vector<VerdictChange> verdicts;
  std::optional<SpeedChange> speed;
};

class Walk {
 public:
  explicit Walk(const std::vector<Run>& runs) : runs_(runs) {
    for (std::size_t at = 0; at < runs.size(); ++at) {
      const RunHeader& header = runs[at].header;
      if (runs.size() == 1 && header.baseline.empty()) break;
      keys_ = keys_of(runs[at]);
      if (header.baseline.empty()) {
        compare_with_references(at);
      } else {
        compare_within(runs[at]);
      }
    }
  }

  History history() const {
    std::vector<const Latest*> all;
    for (const auto& entry : latest_) all.push_back(&entry.second);
    std::ranges::sort(all, {}, &Latest::order);
    History history{.changes = {.checked_by_both = checked_by_both_}};
    for (const Latest* one : all) {
      for (const VerdictChange& verdict : one->verdicts) {
        history.changes.verdicts.push_back(verdict);
        history.against[verdict.record] = one->against;
      }
      if (!one->speed) continue;
      history.changes.speeds.push_back(*one->speed);
      history.against.try_emplace(one->speed->record, one->against);
    }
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
    for (const auto& [earlier, records] : by_run) {
      Changes changes = compare_part(runs_[earlier].header, runs_[at].header, records);
      for (SpeedChange& speed : changes.speeds) {
        if (is_still_slower(speed, changes.tolerance)) speed.change.pace = Pace::slower;
      }
      for (const Record* record : records) latest_.erase(key_of(record));
      keep(changes, fmt::format("run {}", earlier + 1));
    }
    if (runs_whole_suites(runs_[at])) note_missing();
    for (const auto& [record, keys] : keys_) {
      if (!has_regressed(keys.of_case) && !has_regressed(keys.of_network))
        references_[keys.of_case] = {at, record, keys.of_network};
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

  Changes compare_part(const RunHeader& was, const RunHeader& is,
                       const std::vector<const Record*>& records) const {
    Run before{.header = was}, after{.header = is};
    for (const Record* record : records) {
      before.records.push_back(*references_.at(key_of(record)).record);
      before.records.back().backend = record->backend;
      after.records.push_back(*record);
    }
    Changes changes = compare_runs({&before}, {&after}, {});
    const auto original = [&](const Record* copy) {
      return records.at(copy - after.records.data());
    };
    for (VerdictChange& verdict : changes.verdicts) verdict.record = original(verdict.record);
    for (SpeedChange& speed : changes.speeds) speed.record = original(speed.record);
    return changes;
  }

  // A noisy run clears no slowdown: its time must be nearer to the good one than to the slow one.
  bool is_still_slower(const SpeedChange& speed, const Tolerance& tolerance) const {
    const auto found = latest_.find(key_of(speed));
    if (found == latest_.end()) return false;
    const std::optional<SpeedChange>& last = found->second.speed;
    return last && last->change.pace == Pace::slower &&
           speed.change.ratio > std::max(1 + tolerance.threshold, std::sqrt(last->change.ratio));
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
  std::unordered_map<const Record*, Keys> keys_;  // Of the run in hand.
  std::unordered_map<std::string, Reference> references_;
  std::unordered_map<std::string, Latest> latest_;
  std::size_t order_ = 0;
  Index checked_by_both_ = 0;
};

}  // namespace

History history_of(const std::vector<Run>& runs) { return Walk(runs).history(); }

}  // namespace assay
