#include "harness/running/tuner.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "harness/running/case_record.h"
#include "harness/timing/stopwatch.h"
#include "reports/comparing/default_plan.h"
#include "reports/summaries/statistics.h"

namespace assay {
namespace {

constexpr std::size_t kFinalists = 3;  // Besides the likeliest.
constexpr SliceRequest kGlance = {.warm_up_s = 0.002, .measure_s = 0.008};

Entrant forcing(Entrant entrant, const std::string& schedule) {
  entrant.target.schedule = schedule;
  return entrant;
}

double time_briefly(Runner& runner, const Entrant& entrant, bool cold = false) {
  SliceRequest request = kGlance;
  request.cold = cold;
  runner.hold_plan(entrant.subject, entrant.target);
  const double seconds = runner.time_plan(entrant.target, request).call_s;
  runner.release_plan(entrant.target);
  return seconds;
}

// Nothing where the schedule does not run, and then its check's record says why.
std::optional<double> glance_at(Runner& runner, const Entrant& entrant, Search& search) {
  try {
    return time_briefly(runner, entrant);
  } catch (const BackendFailure& failure) {
    Record record = runner.check(entrant.subject, entrant.target);
    if (record.status == Status::pass) note_failure(record, failure);
    search.records.push_back(std::move(record));
    return std::nullopt;
  }
}

// The likeliest schedule, then the others that there was time for, fastest first.
std::vector<std::string> rank_schedules(Runner& runner, const Entrant& entrant, double seconds,
                                        Search& search) {
  const Stopwatch watch;
  const std::vector<std::string> listed = runner.schedules(entrant.subject, entrant.target);
  search.listed = static_cast<Index>(listed.size());
  if (listed.empty()) return {};

  std::vector<std::pair<double, std::string>> times;
  for (search.tried = 1; search.tried < search.listed && watch.seconds() < seconds;
       ++search.tried) {
    const std::string& schedule = listed[search.tried];
    if (const auto time = glance_at(runner, forcing(entrant, schedule), search)) {
      times.emplace_back(*time, schedule);
    }
  }
  std::sort(times.begin(), times.end());
  std::vector<std::string> ranked = {listed.front()};
  for (const auto& time : times) ranked.push_back(time.second);
  return ranked;
}

const Record* choose_winner(const std::vector<Record>& finalists) {
  const Record* first = nullptr;
  const Record* winner = nullptr;
  for (const Record& record : finalists) {
    if (record.schedule.empty() || record.status != Status::pass || !record.timing) continue;
    if (first == nullptr) first = winner = &record;
    const Estimate ratio = estimate_ratio(record.timing->samples_s, first->timing->samples_s);
    if (ratio.high < 1 && record.timing->median_s < winner->timing->median_s) winner = &record;
  }
  return winner;
}

}  // namespace

Search search_schedules(Benchmark& benchmark, const Entrant& entrant, double seconds) {
  const Stopwatch watch;
  Search search{.records = benchmark.check({entrant})};
  if (search.records.front().status == Status::unsupported) return search;
  const std::vector<std::string> ranked =
      rank_schedules(benchmark.runner(0), entrant, seconds / 2 - watch.seconds(), search);

  // Later groups are needed only where all of an earlier one were wrong.
  for (std::size_t next = 0; next < ranked.size() && !search.has_winner;) {
    std::vector<Entrant> finalists;
    while (next < ranked.size() && finalists.size() <= kFinalists) {
      finalists.push_back(forcing(entrant, ranked[next++]));
    }
    std::vector<Record> records = benchmark.check(finalists);
    finalists.push_back(entrant);
    records.push_back(search.records.front());
    const double left = std::clamp(seconds - watch.seconds(), 0.0, seconds / 2);
    benchmark.time(finalists, {.seconds = 0.8 * left / static_cast<double>(finalists.size())},
                   records);

    search.records.front() = records.back();
    records.pop_back();
    for (const Record& record : records) {
      if (record.status != Status::pass) search.records.push_back(record);
    }
    if (const Record* winner = choose_winner(records)) {
      search.records.push_back(*winner);
      search.has_winner = true;
      const Record& usual = search.records.front();
      const bool is_default = winner_is_default(usual, *winner, records, search.listed);
      search.records.back().is_default = is_default;
      if (is_default) search.records.back().timing = usual.timing;
    }
  }
  return search;
}

std::string fastest_schedule(Runner& runner, const Entrant& entrant, bool cold) {
  // Each keeps its best time, since a disturbance only ever adds. Those far behind drop out.
  constexpr double kNever = std::numeric_limits<double>::infinity();
  std::vector<std::pair<double, std::string>> times;
  for (std::string& schedule : runner.schedules(entrant.subject, entrant.target))
    times.emplace_back(kNever, std::move(schedule));
  if (times.size() < 2) return "";
  for (const double kept : {2.0, 1.3, 1.15, 1.0}) {
    for (auto& [seconds, schedule] : times) {
      try {
        seconds = std::min(seconds, time_briefly(runner, forcing(entrant, schedule), cold));
      } catch (const BackendFailure&) {
        seconds = kNever;
      }
    }
    std::sort(times.begin(), times.end());
    if (times.front().first == kNever) return "";
    while (times.back().first > kept * times.front().first) times.pop_back();
    if (times.size() == 1) break;
  }
  return times.front().second;
}

}  // namespace assay
