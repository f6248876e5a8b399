// What changed between two builds: verdicts, support, accuracy and time. Peers' records take no
// part.
#pragma once

#include <string>
#include <vector>

#include "reports/comparing/time_change.h"
#include "reports/records/merging.h"

namespace assay {

struct Tolerance {
  double threshold = 0.05;  // A smaller change of time is no regression.
  double noise = 0.05;      // Between separate runs, where too few are given to measure it.
  bool missing = false, declined = false, less_accurate = false;  // True: that is no regression.
};

enum class Event {
  new_failure,
  newly_declined,
  missing,
  less_accurate,
  new_contract,
  still_failing,
  fixed,
  newly_supported,
  added
};

std::string_view name(Event event);

struct VerdictChange {
  Event event = Event::added;
  const Record* record = nullptr;  // The new one; of a missing problem, the old one.
  std::string why;
};

struct SpeedChange {
  const Record* record = nullptr;  // The new one; of a total, its first layer's.
  bool is_total = false;           // Over a suite's layers on one target, weighted by count.
  double old_s = 0, new_s = 0;
  TimeChange change;
  std::string type;     // Where the suite is timed in several: see SuiteTypes.
  std::string against;  // In a History: "run 2".
};

// Points into the records that were compared.
struct Changes {
  Tolerance tolerance;
  std::vector<VerdictChange> verdicts;  // Worst kind first.
  std::vector<SpeedChange> speeds;      // Each suite's layers, then their total.
  Index checked_by_both = 0;
  Index untimed = 0;  // Timed now, with no old time to compare, since that build failed on them.

  Index count(Event event) const;
  Index count(Pace pace) const;
  bool is_regression(Event event) const;
  bool regressed() const;
  bool compared_nothing() const;

  // Where nothing regressed: why a slowdown is not ruled out, or "".
  std::string doubt() const;
};

// Each side is one run, or repeats of one. Where a side has one backend that the other lacks, the
// two are taken for builds of the same plug-in.
Changes compare_runs(const std::vector<const Run*>& before, const std::vector<const Run*>& after,
                     const Tolerance& tolerance);

// The records of `bench --baseline`, where the baseline is a peer.
Changes compare_with_baseline(const std::vector<Record>& records, const std::string& baseline,
                              const Tolerance& tolerance);

// Whether one layer, of that many, has verdicts on time that more repetitions would hardly change.
bool is_settled(const std::vector<Record>& layer, const std::string& baseline,
                const Tolerance& tolerance, Index layers);

// A phrase for each difference in machine or settings that would pass for a change of the build.
std::vector<std::string> unlike_conditions(const Run& before, const Run& after);

// "2 new failures, 1 slower, 20 same"
std::string summary(const Changes& changes);

std::string label_of(const SpeedChange& speed);
std::string format_change(double ratio);                // "+10.2%"
std::string format_interval(const TimeChange& change);  // "+8.0% to +12.5%"

}  // namespace assay
