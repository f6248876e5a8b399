#include "harness/running/repetitions.h"

#include "reports/summaries/statistics.h"

namespace assay {
namespace {

constexpr int kFewestRepetitions = 5, kMostRepetitions = 20;

void add_repetition(Timing& whole, const Timing& repetition) {
  const auto before = static_cast<double>(whole.repetitions.size());
  whole.waiting = (before * whole.waiting + repetition.waiting) / (before + 1);
  whole.repetitions.push_back(std::ssize(repetition.samples_s));
  whole.samples_s.insert(whole.samples_s.end(), repetition.samples_s.begin(),
                         repetition.samples_s.end());
  const Estimate estimate = estimate_median(whole.samples_s);
  whole.median_s = estimate.median;
  whole.low_s = estimate.low;
  whole.high_s = estimate.high;
}

}  // namespace

std::vector<Record> run_in_repetitions(
    Benchmark& benchmark, const std::vector<Entrant>& entrants, const RoundSettings& rounds,
    const std::function<bool(const std::vector<Record>&)>& settled) {
  RoundSettings brief = rounds;
  brief.seconds /= kFewestRepetitions;
  std::vector<Record> records = benchmark.run(entrants, brief);
  for (Record& record : records) {
    if (record.timing) record.timing->repetitions = {std::ssize(record.timing->samples_s)};
  }
  for (int done = 1; done < kFewestRepetitions || (done < kMostRepetitions && !settled(records));
       ++done) {
    std::vector<Record> repetition = records;
    for (Record& record : repetition) record.timing.reset();
    benchmark.end_workers();
    benchmark.time(entrants, brief, repetition);
    for (std::size_t at = 0; at < records.size(); ++at) {
      if (!records[at].timing) continue;
      if (repetition[at].timing) {
        add_repetition(*records[at].timing, *repetition[at].timing);
      } else {
        records[at] = repetition[at];  // It failed this time.
      }
    }
  }
  return records;
}

}  // namespace assay
