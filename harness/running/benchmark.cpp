#include "harness/running/benchmark.h"

#include <algorithm>

#include "harness/running/case_record.h"
#include "harness/running/system/memory_budget.h"
#include "problems/ops/signature.h"
#include "reports/summaries/statistics.h"
#include "reports/summaries/table.h"

namespace assay {
namespace {

bool deserves_timing(const Record& record) {
  if (record.emulated || record.status == Status::unsupported) return false;
  if (record.status == Status::pass) return true;
  if (record.status == Status::known_failure) return record.wrong.has_value();
  return record.peer && record.status == Status::fail;
}

// Runs one timing step, and puts a failure in it down to the record, unless that has one already.
template <class Step>
bool survives(Record& record, Step step) {
  try {
    step();
    return true;
  } catch (const BackendFailure& failure) {
    if (record.status == Status::pass) {
      note_failure(record, failure);
      record.message += " (it had passed its check; `assay bench` repeats this)";
    }
    return false;
  }
}

void note_timed_output(Record& record, const std::string& wrong) {
  if (wrong.empty() || record.status != Status::pass) return;
  record.status = Status::fail;
  record.check = "timed";
  record.message =
      "it passed its check, but in a timed call " + wrong + " (`assay bench` repeats this)";
}

// The tensors, and as much again for packed weights and workspace.
double memory_for_timing(const Problem& problem) { return 2 * work(problem).bytes; }

Timing summarise(const std::vector<double>& samples, const PlanCosts& costs, const Problem& problem,
                 bool cold) {
  const Estimate estimate = estimate_median(samples);
  const Work amount = work(problem);
  return {.samples_s = samples,
          .median_s = estimate.median,
          .low_s = estimate.low,
          .high_s = estimate.high,
          .create_s = costs.create_s,
          .prepare_s = costs.prepare_s,
          .flops = amount.flops(),
          .bytes = amount.bytes,
          .cold = cold};
}

}  // namespace

Runner& Benchmark::runner(std::size_t place) {
  while (runners_.size() <= place) runners_.emplace_back(settings_);
  return runners_[place];
}

std::vector<Record> Benchmark::run(const std::vector<Entrant>& entrants,
                                   const RoundSettings& rounds) {
  // All of them hold their tensors at once.
  double needed = 0;
  for (const Entrant& entrant : entrants) needed += memory_for_timing(entrant.subject.problem);
  const Index limit = MemoryBudget(settings_.memory_limit).limit();

  std::vector<Record> records;
  if (needed > static_cast<double>(limit)) {
    for (const Entrant& entrant : entrants) {
      records.push_back(open_record(entrant.subject, entrant.target, settings_));
      note_too_large(records.back(), static_cast<Index>(std::min(needed, 0x1p62)), limit);
    }
    return records;
  }
  records = check(entrants);
  time(entrants, rounds, records);
  return records;
}

std::vector<Record> Benchmark::check(const std::vector<Entrant>& entrants) {
  std::vector<Record> records;
  Expectation expectation;
  for (std::size_t place = 0; place < entrants.size(); ++place) {
    const Case& subject = entrants[place].subject;
    if (place == 0 || subject.problem != entrants[place - 1].subject.problem ||
        subject.data != entrants[place - 1].subject.data) {
      expectation = runner(place).shared_expectation(subject);
    }
    const Target& target = entrants[place].target;
    Record& record = records.emplace_back(runner(place).check(subject, target, {}, expectation));
    survives(record, [&] { runner(place).release_plan(target); });  // It goes quiet.
  }
  return records;
}

void Benchmark::time(const std::vector<Entrant>& entrants, const RoundSettings& rounds,
                     std::vector<Record>& records) {
  std::vector<std::size_t> places;
  std::vector<PlanCosts> costs(entrants.size());
  std::vector<std::vector<double>> waiting(entrants.size()), converting(entrants.size());
  std::vector<Side> sides;
  for (std::size_t place = 0; place < entrants.size(); ++place) {
    const Entrant& entrant = entrants[place];
    const auto hold = [&] {
      costs[place] = runner(place).hold_plan(entrant.subject, entrant.target);
    };
    if (!deserves_timing(records[place]) || !survives(records[place], hold)) continue;
    places.push_back(place);
    sides.emplace_back([&, place](const SliceRequest& request) {
      std::optional<Slice> slice;
      survives(records[place],
               [&] { slice = runner(place).time_plan(entrants[place].target, request); });
      if (!slice) return slice;
      waiting[place].push_back(slice->waiting);
      converting[place].push_back(slice->convert_s);
      note_timed_output(records[place], slice->wrong);
      if (!deserves_timing(records[place])) slice.reset();
      return slice;
    });
  }

  const std::vector<std::vector<double>> samples = time_in_rounds(sides, rounds);

  for (std::size_t side = 0; side < places.size(); ++side) {
    const std::size_t place = places[side];
    Record& record = records[place];
    const bool released =
        survives(record, [&] { runner(place).release_plan(entrants[place].target); });
    if (!released || samples[side].empty()) continue;
    record.impl = costs[place].impl;
    if (!costs[place].notice.empty()) record.notices.push_back(costs[place].notice);
    record.packed_bytes = costs[place].packed_bytes;
    record.workspace_bytes = costs[place].workspace_bytes;
    record.timing =
        summarise(samples[side], costs[place], entrants[place].subject.problem, rounds.cold);
    record.timing->waiting = median(waiting[place]);
    if (const double seconds = median(converting[place]); seconds > record.timing->median_s / 100) {
      record.notices.push_back("the time leaves out " + format_seconds(seconds) +
                               " of converting activations");
    }
  }
}

}  // namespace assay
