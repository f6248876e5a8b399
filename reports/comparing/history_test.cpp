#include "reports/comparing/history.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "reports/testing.h"

namespace assay {
namespace {

// A network of five layers that all take this long.
Run timed(double seconds, double scatter = 0.002) {
  std::vector<Record> records;
  for (const char* name : {"a", "b", "c", "d", "e"})
    records.push_back(
        timed_record(name, {seconds / (1 + scatter), seconds, seconds * (1 + scatter)}));
  return run_of(records);
}

Run built(Run run, const std::string& digest) {
  run.header.backends = {{.name = "cpu", .digest = digest}};
  return run;
}

Run filed(Run run, const std::string& folder) {
  run.paths = {folder + "/run.jsonl"};
  return run;
}

Run plugin(double seconds, const std::string& path, const std::string& own_name = "") {
  Run run = timed(seconds);
  for (Record& record : run.records) record.backend = path;
  run.header.backends = {{.name = path, .own_name = own_name}};
  return run;
}

bool regressed(const std::vector<Run>& runs) { return history_of(runs).changes.regressed(); }

TEST(History, ANoisyOrFailedRunHidesNoSlowdown) {
  EXPECT_FALSE(regressed({timed(1), timed(2, 0.6)}));
  EXPECT_TRUE(regressed({timed(1), timed(2, 0.6), timed(2)}));
  EXPECT_TRUE(regressed({timed(1, 0.6), timed(1), timed(2)}));
  EXPECT_TRUE(regressed({timed(2), timed(1), timed(2, 0.6), timed(2)}));
  auto failed = timed(1);
  for (Record& record : failed.records) record = gemm_record(record.name, Status::crash);
  EXPECT_TRUE(regressed({timed(1), failed, timed(2)}));
}

TEST(History, SmallStepsAddUp) {
  EXPECT_FALSE(regressed({timed(1), timed(1.15)}));
  EXPECT_TRUE(regressed({timed(1), timed(1.15), timed(1.32), timed(1.52)}));
  EXPECT_FALSE(regressed({timed(1), timed(1.15), timed(1.32), timed(1)}));

  const auto with_error = [](double relative_rms) {
    Record record = gemm_record("a");
    record.headroom = {0.5, 1000, relative_rms};
    return run_of({record});
  };
  EXPECT_FALSE(regressed({with_error(1e-4), with_error(3e-4)}));
  EXPECT_TRUE(regressed({with_error(1e-4), with_error(3e-4), with_error(9e-4)}));
}

TEST(History, ABuildIsAlsoHeldAgainstTheOneBefore) {
  std::vector runs = {built(timed(1), "1"), built(timed(0.87), "2"), built(timed(1.15), "3")};
  EXPECT_TRUE(regressed(runs));
  runs.push_back(built(timed(1.15), "4"));
  EXPECT_TRUE(regressed(runs));
  runs.push_back(built(timed(0.9), "5"));
  EXPECT_FALSE(regressed(runs));
}

TEST(History, PoolsTheRepeatsOfABuildOrOfAFolder) {
  for (const auto mark : {built, filed}) {
    const auto old = mark(timed(1), "old"), slow = mark(timed(1.12), "new");
    EXPECT_FALSE(regressed({old, slow}));
    EXPECT_TRUE(regressed({old, slow, old, slow, old, slow}));
    std::vector runs = {old, old, old, slow, slow, slow};
    EXPECT_EQ(history_of(runs).changes.speeds.at(0).against, "runs 1, 2, 3");
    runs.push_back(mark(timed(1.12), "newer"));
    EXPECT_TRUE(regressed(runs));
    runs.push_back(mark(timed(1), "mended"));
    EXPECT_FALSE(regressed(runs));
  }
}

TEST(History, OnlyARunOfAllItsLayersMendsATotal) {
  const auto slower_totals = [](const std::vector<assay::Run>& runs) {
    return std::ranges::count_if(history_of(runs).changes.speeds, [](const SpeedChange& speed) {
      return speed.is_total && speed.change.pace == Pace::slower;
    });
  };
  auto fewer = timed(1), more = timed(1);
  fewer.records.resize(2);
  fewer.header.command = "assay bench net --filter 'a|b'";
  more.records.push_back(timed_record("f", {1}));
  EXPECT_EQ(slower_totals({timed(1), timed(2), fewer}), 1);
  EXPECT_EQ(slower_totals({timed(1), timed(2), more}), 0);
  EXPECT_EQ(slower_totals({fewer, timed(2)}), 1);
}

TEST(History, RepeatsOfOneBuildRaiseFewAlarms) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, Tolerance{}.noise / std::sqrt(2));
  int alarms = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<assay::Run> runs;
    for (int night = 0; night < 10; ++night) {
      const double mood = normal(random);
      auto run = filed(timed(1), std::to_string(night));
      for (Record& record : run.records)
        record = timed_record(record.name, {std::exp(mood + normal(random))});
      runs.push_back(run);
    }
    alarms += regressed(runs) ? 1 : 0;
  }
  EXPECT_LE(alarms, 8);
}

TEST(History, AnotherPlugInClearsNoRegression) {
  const auto old = plugin(1, "old.so"), slow = plugin(2, "new.so");
  EXPECT_TRUE(regressed({old, slow, plugin(1, "unrelated.so")}));
  EXPECT_FALSE(regressed({old, slow, plugin(1, "mended/new.so")}));

  const auto named = plugin(1, "old.so", "mine"), named_slow = plugin(2, "new.so", "mine");
  EXPECT_TRUE(regressed({named, named_slow, plugin(1, "other/new.so", "theirs")}));
  EXPECT_TRUE(regressed({named, plugin(2, "other.so", "theirs"), named_slow}));
  EXPECT_TRUE(regressed({old, named_slow}));
  EXPECT_FALSE(regressed({named, named_slow, plugin(1, "mended.so", "mine")}));
  EXPECT_FALSE(regressed({named, plugin(2, "other.so", "theirs")}));
}

TEST(History, AShippedBackendIsContinuedOnlyByAPlugInOfItsName) {
  EXPECT_TRUE(regressed({timed(1), plugin(2, "new.so", "cpu")}));
  auto both = plugin(1, "new.so", "cpu");
  for (const Record& record : timed(2).records) both.records.push_back(record);
  EXPECT_FALSE(regressed({both, timed(2)}));
  EXPECT_FALSE(regressed({plugin(1, "new.so", "cpu"), timed(2), both}));
  EXPECT_FALSE(regressed({timed(2), both, plugin(1, "new.so", "cpu")}));
  EXPECT_FALSE(regressed({timed(1), plugin(2, "mine.py")}));
  EXPECT_FALSE(regressed({plugin(1, "mine.py"), timed(2)}));
}

TEST(History, SaysWhichRunsOfTheSameProblemsItDidNotCompare) {
  using Texts = std::vector<std::string>;
  auto larger = timed(2), unrelated = timed(2);
  larger.header.machine.cores = 8;
  for (Record& record : unrelated.records) record = with_field(record, "m", "9");
  EXPECT_EQ(history_of({timed(1), unrelated, timed(1)}).uncompared, Texts{});
  EXPECT_EQ(
      history_of({timed(1), unrelated, larger}).uncompared,
      Texts{"Run 3 was not compared with run 1. They differ in number of cores (1, then 8)."});
  EXPECT_EQ(history_of({plugin(1, "a/k.so", "k-1"), plugin(2, "b/k.so", "k-2")}).uncompared.size(),
            1U);
}

TEST(History, PythonFilesAreBuildsOfOnePlugIn) {
  EXPECT_TRUE(regressed({plugin(1, "old.py", "old"), plugin(2, "new.py", "new")}));
  EXPECT_TRUE(regressed({plugin(1, "old.py:gemm"), plugin(2, "new.py:gemm")}));
  EXPECT_FALSE(regressed({plugin(1, "mine.py:tiled"), plugin(2, "mine.py:plain")}));
}

}  // namespace
}  // namespace assay
