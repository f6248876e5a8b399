#include "harness/running/repetitions.h"

#include <algorithm>
#include <utility>

#include "harness/timing/stopwatch.h"
#include "reports/summaries/statistics.h"

namespace assay {
namespace {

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

RepeatedTiming::RepeatedTiming(std::vector<Entrant> entrants, const RoundSettings& rounds,
                               int parts)
    : entrants_(std::move(entrants)),
      rounds_{.seconds = rounds.seconds / parts, .cold = rounds.cold, .fewest = 1} {}

void RepeatedTiming::repeat(Benchmark& benchmark) {
  if (repetitions_ == 0) {
    // A kernel that remembers its answer shows only when one plan meets a second round's data.
    records_ =
        benchmark.run(entrants_, {.seconds = rounds_.seconds, .cold = rounds_.cold, .fewest = 3});
    for (Record& record : records_) {
      if (record.timing) record.timing->repetitions = {std::ssize(record.timing->samples_s)};
    }
  } else {
    std::vector<Record> again = records_;
    for (Record& record : again) {
      if (!record.timing) record.status = Status::unsupported;  // So it is not timed now either.
      record.timing.reset();
    }
    const Stopwatch watch;
    benchmark.time(entrants_, rounds_, again);
    seconds_ += watch.seconds();
    for (std::size_t at = 0; at < records_.size(); ++at) {
      std::optional<Timing>& whole = records_[at].timing;
      const std::optional<Timing>& part = again[at].timing;
      if (whole && part) {
        add_repetition(*whole, *part);
        if (again[at].status == records_[at].status) continue;
        again[at].timing = whole;  // A peer went wrong this time, and is still timed.
        records_[at] = again[at];
      } else if (whole) {
        records_[at] = again[at];
      }
    }
  }
  ++repetitions_;
}

bool RepeatedTiming::is_timed() const {
  return std::any_of(records_.begin(), records_.end(),
                     [](const Record& record) { return record.timing.has_value(); });
}

bool RepeatedTiming::is_slow() const {
  return std::any_of(records_.begin(), records_.end(), [](const Record& record) {
    return record.timing && record.timing->median_s > kSlowCallSeconds;
  });
}

}  // namespace assay
