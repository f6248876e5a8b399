// Searches a backend's schedules for the fastest that is right.
#pragma once

#include <string>
#include <vector>

#include "harness/running/benchmark.h"

namespace assay {

struct Search {
  // Of the backend's own choice; then of every schedule that failed; last, of the winner. A
  // winner that `is_default` has the timing of the backend's own choice.
  std::vector<Record> records;
  bool has_winner = false;
  Index listed = 0, tried = 0;
};

// Times the schedules briefly, likeliest first, for about half of `seconds`. The best few are then
// checked, and timed against each other in rounds. However short the time, one schedule gets that
// far. The likeliest wins unless another is clearly faster, so that noise is never stored.
Search search_schedules(Benchmark& benchmark, const Entrant& entrant, double seconds);

// The schedule that runs fastest in a few short timings, right or wrong; "" where there is no
// choice.
std::string fastest_schedule(Runner& runner, const Entrant& entrant, bool cold);

}  // namespace assay
