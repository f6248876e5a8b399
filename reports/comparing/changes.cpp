#include "reports/comparing/changes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "reports/comparing/accuracy_change.h"
#include "reports/records/naming.h"
#include "reports/summaries/speed.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

using Records = std::vector<const Record*>;
using Names = std::set<std::string>;

// One case on one target: a record from each run that has it.
struct CasePair {
  Records before, after;
};

class Pairing {
 public:
  // Takes one run's records. A case that a run holds twice pairs with its like in the same order.
  void add(const Records& run, Records CasePair::*side,
           const std::map<std::string, std::string>& aliases, bool by_threads) {
    std::unordered_map<std::string, int> seen;
    for (const Record* record : run) {
      const auto alias = aliases.find(record->backend);
      std::string key = case_key(*record) + '\0' +
                        (alias != aliases.end() ? alias->second : record->backend) + '\0' +
                        (by_threads ? std::to_string(record->threads) : "") + '\0';
      key += std::to_string(seen[key]++);
      const auto place = places_.try_emplace(std::move(key), pairs.size());
      if (place.second) pairs.emplace_back();
      (pairs[place.first->second].*side).push_back(record);
    }
  }

  std::vector<CasePair> pairs;

 private:
  std::unordered_map<std::string, std::size_t> places_;
};

Records under_test(const std::vector<Record>& records) {
  Records own;
  for (const Record& record : records) {
    if (!record.peer) own.push_back(&record);
  }
  return own;
}

template <class Describe>
Names collect(const Run& run, Describe describe) {
  Names names;
  for (const Record* record : under_test(run.records)) names.insert(describe(*record));
  names.erase("");
  return names;
}

Names backends_of(const std::vector<const Run*>& runs) {
  Names names;
  for (const Run* run : runs) names.merge(collect(*run, [](const Record& r) { return r.backend; }));
  return names;
}

std::map<std::string, std::string> renamed_backend(Names before, Names after) {
  std::erase_if(before, [&](const std::string& name) { return after.erase(name) > 0; });
  if (before.size() != 1 || after.size() != 1) return {};
  return {{*before.begin(), *after.begin()}};
}

// One failure among repeated runs is a failure.
const Record* worst(const Records& records) {
  const auto rank = [](const Record* record) {
    return is_failure(record->status) ? 2 : record->status != Status::pass ? 1 : 0;
  };
  const auto found = std::max_element(records.begin(), records.end(),
                                      [&](auto* a, auto* b) { return rank(a) < rank(b); });
  return found != records.end() ? *found : nullptr;
}

std::optional<Event> event_of(const Record* before, const Record* after) {
  if (after == nullptr) return Event::missing;
  if (before == nullptr) return is_failure(after->status) ? Event::new_failure : Event::added;
  const Status was = before->status, is = after->status;
  if (is_failure(is)) return is_failure(was) ? Event::still_failing : Event::new_failure;
  if (was == is) return std::nullopt;
  if (is == Status::unsupported) return Event::newly_declined;
  if (is == Status::pass) return was == Status::unsupported ? Event::newly_supported : Event::fixed;
  return was == Status::pass ? Event::new_failure : Event::still_failing;  // Excused, but new.
}

// Of two records that passed.
void add_quiet_changes(const Record& before, const Record& after, std::vector<VerdictChange>& all) {
  if (std::string why = lost_accuracy(before, after); !why.empty()) {
    all.push_back({Event::less_accurate, &after, std::move(why)});
  }
  // A record without headroom is from before contracts were recorded.
  if (!before.headroom || after.contract.keys.empty() || after.contract == before.contract) return;
  all.push_back({Event::new_contract, &after, "now checked under " + contract_of(after)});
}

std::vector<const Timing*> timings_of(const Records& records) {
  std::vector<const Timing*> timings;
  for (const Record* record : records) {
    if (record->timing && record->status == Status::pass) timings.push_back(&*record->timing);
  }
  return timings;
}

double typical_seconds(const std::vector<const Timing*>& timings) {
  double logarithms = 0;
  for (const Timing* timing : timings) logarithms += std::log(timing->median_s);
  return std::exp(logarithms / static_cast<double>(timings.size()));
}

// The timed layers of one suite on one target.
struct Network {
  std::vector<SpeedChange> layers;
  std::vector<Shift> shifts;
  std::vector<double> weights;
};

std::vector<Network> timed_networks(const std::vector<CasePair>& pairs, double noise,
                                    bool interleaved) {
  std::vector<Network> networks;
  std::map<std::string, std::size_t> places;
  Records timed;
  for (const CasePair& pair : pairs) {
    if (!pair.after.empty() && pair.after.front()->timing) timed.push_back(pair.after.front());
  }
  const SuiteTypes types(timed);
  for (const CasePair& pair : pairs) {
    const auto before = timings_of(pair.before), after = timings_of(pair.after);
    if (before.empty() || after.empty()) continue;
    const Record& record = *pair.after.front();
    const auto place = places.try_emplace(
        record.suite + '\0' + target_label(record) + '\0' + types.of(record), networks.size());
    if (place.second) networks.emplace_back();
    Network& network = networks[place.first->second];
    const Shift shift = interleaved ? interleaved_shift(*before.front(), *after.front())
                                    : separate_shift(before, after, noise);
    // Under heavy noise two medians can be far apart, while the rounds' ratios agree.
    const double old_s = typical_seconds(before);
    network.layers.push_back({.record = &record,
                              .old_s = old_s,
                              .new_s = old_s * std::exp(shift.log_ratio),
                              .type = types.of(record)});
    network.shifts.push_back(shift);
    network.weights.push_back(static_cast<double>(record.count) * network.layers.back().old_s);
  }
  return networks;
}

std::vector<SpeedChange> judge_speeds(std::vector<Network> networks, double threshold,
                                      bool interleaved) {
  Index comparisons = 0;
  for (const Network& network : networks) {
    comparisons += std::ssize(network.layers) + (network.layers.size() > 1 ? 1 : 0);
  }
  std::vector<SpeedChange> speeds;
  for (Network& network : networks) {
    SpeedChange total{.record = network.layers.front().record,
                      .is_total = true,
                      .type = network.layers.front().type};
    const std::vector<Shift> relative = relative_shifts(network.shifts);
    for (std::size_t at = 0; at < network.layers.size(); ++at) {
      SpeedChange& layer = network.layers[at];
      layer.change = judge(network.shifts[at], comparisons, threshold);
      if (layer.change.pace == Pace::inconclusive && layer.change.ratio > 1 + threshold) {
        const TimeChange beside_others = judge(relative[at], comparisons, threshold);
        if (beside_others.pace == Pace::slower) layer.change = beside_others;
      }
      total.old_s += network.weights[at];
      total.new_s += static_cast<double>(layer.record->count) * layer.new_s;
      speeds.push_back(layer);
    }
    if (network.layers.size() == 1) continue;
    total.change =
        judge(total_shift(network.shifts, network.weights, interleaved), comparisons, threshold);
    speeds.push_back(total);
  }
  return speeds;
}

Changes compare_pairs(const std::vector<CasePair>& pairs, const Tolerance& tolerance, double noise,
                      bool interleaved) {
  Changes changes{.tolerance = tolerance};
  // As for a pass, an empty problem counts only where there are no others.
  const bool all_empty = std::all_of(pairs.begin(), pairs.end(), [](const CasePair& pair) {
    return (pair.after.empty() ? pair.before : pair.after).front()->empty;
  });
  for (const CasePair& pair : pairs) {
    const Record *before = worst(pair.before), *after = worst(pair.after);
    if (const std::optional<Event> event = event_of(before, after)) {
      changes.verdicts.push_back(
          {*event, after != nullptr ? after : before, after != nullptr ? after->message : ""});
    } else if (before != nullptr && after != nullptr && after->status == Status::pass) {
      add_quiet_changes(*before, *after, changes.verdicts);
    }
    const auto checked = [](const Record* r) { return r && r->status != Status::unsupported; };
    // What fails on both sides could not have got worse.
    if (checked(before) && checked(after) && (all_empty || !after->empty) &&
        (before->status == Status::pass || after->status == Status::pass)) {
      ++changes.checked_by_both;
    }
    if (checked(before) && before->status != Status::pass && !timings_of(pair.after).empty()) {
      ++changes.untimed;
    }
  }
  std::stable_sort(changes.verdicts.begin(), changes.verdicts.end(),
                   [](const auto& a, const auto& b) { return a.event < b.event; });
  changes.speeds =
      judge_speeds(timed_networks(pairs, noise, interleaved), tolerance.threshold, interleaved);
  return changes;
}

std::vector<CasePair> baseline_pairs(const std::vector<Record>& records,
                                     const std::string& baseline) {
  const Records after = under_test(records);
  if (after.empty()) return {};
  Records before;
  for (const Record& record : records) {
    if (record.peer && record.backend == baseline) before.push_back(&record);
  }
  Pairing pairing;
  pairing.add(after, &CasePair::after, {}, true);
  pairing.add(before, &CasePair::before, {{baseline, after.front()->backend}}, true);
  return std::move(pairing.pairs);
}

// The peaks are measured by code that does not change, so their ratio is the machine's own drift.
double machine_drift(const RunHeader& before, const RunHeader& after) {
  double drift = 0;
  for (const Peak& a : before.peaks) {
    for (const Peak& b : after.peaks) {
      if (a.isa != b.isa || a.threads != b.threads) continue;
      drift = std::max(drift, std::abs(std::log(a.flops_per_s / b.flops_per_s)));
    }
  }
  return drift;
}

std::string join(const Names& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : ",") + name;
  return text;
}

}  // namespace

std::string_view name(Event event) {
  constexpr std::array<std::string_view, 9> kNames = {
      "new failure",   "newly declined", "missing",         "less accurate", "new contract",
      "still failing", "fixed",          "newly supported", "added"};
  return kNames.at(static_cast<std::size_t>(event));
}

Index Changes::count(Event event) const {
  return std::count_if(verdicts.begin(), verdicts.end(),
                       [&](const VerdictChange& one) { return one.event == event; });
}

Index Changes::count(Pace pace) const {
  return std::count_if(speeds.begin(), speeds.end(),
                       [&](const SpeedChange& one) { return one.change.pace == pace; });
}

bool Changes::is_regression(Event event) const {
  return event == Event::new_failure || (event == Event::newly_declined && !tolerance.declined) ||
         (event == Event::missing && !tolerance.missing) ||
         (event == Event::less_accurate && !tolerance.less_accurate);
}

bool Changes::regressed() const {
  return count(Pace::slower) > 0 ||
         std::any_of(verdicts.begin(), verdicts.end(),
                     [&](const VerdictChange& one) { return is_regression(one.event); });
}

bool Changes::compared_nothing() const {
  const auto is_real = [](const SpeedChange& one) { return !one.is_total && !one.record->empty; };
  return checked_by_both == 0 ||
         (untimed > 0 && std::none_of(speeds.begin(), speeds.end(), is_real));
}

std::string Changes::doubt() const {
  double highest = 0;
  for (const SpeedChange& speed : speeds) highest = std::max(highest, speed.change.high);
  if (untimed > 0) return fmt::format("the old build has no time for {}", counted(untimed, "case"));
  if (highest <= 1 + tolerance.threshold) return "";
  if (highest > 100) return "the noise could hide any slowdown";
  return fmt::format("the noise could hide a slowdown of up to {:.0f}%", 100 * (highest - 1));
}

Changes compare_runs(const std::vector<const Run*>& before, const std::vector<const Run*>& after,
                     const Tolerance& tolerance) {
  const auto aliases = renamed_backend(backends_of(before), backends_of(after));
  // A sweep shrinks a failure's thread count, and forced comparisons may be across counts.
  const auto threads = [](const Record& record) { return std::to_string(record.threads); };
  const bool by_threads =
      after.front()->header.kind != "sweep" &&
      collect(*after.front(), threads).size() + collect(*before.front(), threads).size() > 2;
  Pairing pairing;
  for (const Run* run : after)
    pairing.add(under_test(run->records), &CasePair::after, {}, by_threads);
  for (const Run* run : before) {
    pairing.add(under_test(run->records), &CasePair::before, aliases, by_threads);
  }
  const double drift = machine_drift(before.back()->header, after.back()->header);
  return compare_pairs(pairing.pairs, tolerance, std::hypot(tolerance.noise, drift), false);
}

Changes compare_with_baseline(const std::vector<Record>& records, const std::string& baseline,
                              const Tolerance& tolerance) {
  return compare_pairs(baseline_pairs(records, baseline), tolerance, 0, true);
}

bool is_settled(const std::vector<Record>& layer, const std::string& baseline,
                const Tolerance& tolerance, Index layers) {
  const std::vector<CasePair> pairs = baseline_pairs(layer, baseline);
  const Index comparisons = 2 * layers * std::ssize(pairs);  // Room for the totals too.
  for (const Network& network : timed_networks(pairs, 0, true)) {
    for (const Shift& shift : network.shifts) {
      // Stopping at the first look that says "slower" would give noise many chances to.
      const TimeChange change = judge(shift, comparisons, tolerance.threshold);
      const bool is_close = change.pace == Pace::slower && change.low <= 1 + tolerance.threshold;
      if (change.pace == Pace::inconclusive || is_close) return false;
    }
  }
  return true;
}

std::vector<std::string> unlike_conditions(const Run& before, const Run& after) {
  std::vector<std::string> differences;
  const auto note = [&](const char* what, const std::string& was, const std::string& is) {
    if (was == is || was.empty() || is.empty()) return;
    differences.push_back(fmt::format("{} ({}, then {})", what, was, is));
  };
  const auto note_each = [&](const char* what, auto describe) {
    note(what, join(collect(before, describe)), join(collect(after, describe)));
  };
  const RunHeader &was = before.header, &is = after.header;
  note("command", was.kind, is.kind);
  note("CPU", was.machine.cpu, is.machine.cpu);
  note("number of cores", std::to_string(was.machine.cores), std::to_string(is.machine.cores));
  note("seed", std::to_string(was.seed), std::to_string(is.seed));
  note("tuning", was.database.empty() ? "default" : "tuned",
       is.database.empty() ? "default" : "tuned");
  note_each("ISA", [](const Record& r) { return r.isa + (r.emulated ? " emulated" : ""); });
  note_each("cache", [](const Record& r) {
    return !r.timing ? "" : r.timing->cold ? "cold" : "warm";
  });
  if (is.kind != "sweep")
    note_each("threads", [](const Record& r) { return std::to_string(r.threads); });
  return differences;
}

std::string summary(const Changes& changes) {
  std::string text;
  const auto add = [&text](Index count, const std::string& phrase) {
    if (count > 0) text += (text.empty() ? "" : ", ") + phrase;
  };
  add(changes.count(Event::new_failure), counted(changes.count(Event::new_failure), "new failure"));
  for (const Event event :
       {Event::newly_declined, Event::missing, Event::less_accurate, Event::new_contract,
        Event::still_failing, Event::fixed, Event::newly_supported, Event::added}) {
    add(changes.count(event), fmt::format("{} {}", changes.count(event), name(event)));
  }
  for (const Pace pace : {Pace::slower, Pace::faster, Pace::same, Pace::inconclusive}) {
    add(changes.count(pace), fmt::format("{} {}", changes.count(pace), name(pace)));
  }
  return text.empty() ? "no verdict changed" : text;
}

std::string label_of(const SpeedChange& speed) {
  const std::string& suite = speed.record->suite;
  const std::string label =
      speed.is_total ? suite + (suite.empty() ? "(total)" : " (total)") : case_label(*speed.record);
  return speed.type.empty() ? label : label + ' ' + speed.type;
}

std::string format_change(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

std::string format_interval(const TimeChange& change) {
  if (change.high > 100 * change.ratio) return "unbounded";
  return format_change(change.low) + " to " + format_change(change.high);
}

}  // namespace assay
