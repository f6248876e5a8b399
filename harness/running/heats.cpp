#include "harness/running/heats.h"

#include "reports/summaries/statistics.h"

namespace assay {
namespace {

constexpr int kFewestHeats = 5, kMostHeats = 20;

void add_heat(Timing& whole, const Timing& heat) {
  const auto before = static_cast<double>(whole.heats.size());
  whole.waiting = (before * whole.waiting + heat.waiting) / (before + 1);
  whole.heats.push_back(std::ssize(heat.samples_s));
  whole.samples_s.insert(whole.samples_s.end(), heat.samples_s.begin(), heat.samples_s.end());
  const Estimate estimate = estimate_median(whole.samples_s);
  whole.median_s = estimate.median;
  whole.low_s = estimate.low;
  whole.high_s = estimate.high;
}

}  // namespace

std::vector<Record> run_in_heats(Benchmark& benchmark, const std::vector<Entrant>& entrants,
                                 const RoundSettings& rounds,
                                 const std::function<bool(const std::vector<Record>&)>& settled) {
  RoundSettings brief = rounds;
  brief.seconds /= kFewestHeats;
  std::vector<Record> records = benchmark.run(entrants, brief);
  for (Record& record : records) {
    if (record.timing) record.timing->heats = {std::ssize(record.timing->samples_s)};
  }
  for (int done = 1; done < kFewestHeats || (done < kMostHeats && !settled(records)); ++done) {
    std::vector<Record> heat = records;
    for (Record& record : heat) record.timing.reset();
    benchmark.end_workers();
    benchmark.time(entrants, brief, heat);
    for (std::size_t at = 0; at < records.size(); ++at) {
      if (!records[at].timing) continue;
      if (heat[at].timing) {
        add_heat(*records[at].timing, *heat[at].timing);
      } else {
        records[at] = heat[at];  // It failed this time.
      }
    }
  }
  return records;
}

}  // namespace assay
