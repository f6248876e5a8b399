// Times two builds against each other. A process keeps its luck in memory placement for life, so
// more rounds would only measure that luck more exactly: each repetition gets fresh workers.
#pragma once

#include <functional>
#include <vector>

#include "harness/running/benchmark.h"

namespace assay {

// Like Benchmark::run, with every timing made of several repetitions. After the first few it stops
// once `settled` says so.
std::vector<Record> run_in_repetitions(
    Benchmark& benchmark, const std::vector<Entrant>& entrants, const RoundSettings& rounds,
    const std::function<bool(const std::vector<Record>&)>& settled);

}  // namespace assay
