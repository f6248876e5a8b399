// A timing made of several short ones. A process keeps its luck in memory placement for life, and a
// disturbance of the machine may last a second, so more rounds in a row would only measure that
// luck more exactly. Each repetition is meant to come at another moment, in fresh workers.
#pragma once

#include <vector>

#include "harness/running/benchmark.h"

namespace assay {

class RepeatedTiming {
 public:
  // Each repetition gets that part of `rounds.seconds`.
  RepeatedTiming(std::vector<Entrant> entrants, const RoundSettings& rounds, int parts);

  // The first time, this also checks the entrants. A later failure takes the place of the timing.
  void repeat(Benchmark& benchmark);

  int repetitions() const { return repetitions_; }
  double seconds() const { return seconds_; }  // That all but the first took, with their set-up.
  bool is_timed() const;                       // Any of the entrants.
  bool is_slow() const;  // A call of one takes so long that disturbances average out within it.

  const std::vector<Entrant>& entrants() const { return entrants_; }
  const std::vector<Record>& records() const { return records_; }

 private:
  std::vector<Entrant> entrants_;
  RoundSettings rounds_;
  std::vector<Record> records_;
  int repetitions_ = 0;
  double seconds_ = 0;
};

}  // namespace assay
