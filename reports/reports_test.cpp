#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "reports/records/environment.h"
#include "reports/records/json.h"
#include "reports/summaries/speed.h"
#include "reports/summaries/speed_table.h"
#include "reports/summaries/statistics.h"
#include "reports/summaries/tally.h"

namespace assay {
namespace {

testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

Record timed(const std::string& suite, const std::string& layer, Index count, double seconds,
             const std::string& type = "f32") {
  return {.suite = suite,
          .name = layer,
          .count = count,
          .problem = Value().set("name", Value::of_text(layer)).set("dtype", Value::of_text(type)),
          .backend = "cpu",
          .isa = "avx2",
          .timing = Timing{.samples_s = {seconds}, .median_s = seconds, .flops = 1e9}};
}

// A time of 0 is a layer that the peer declined.
void add_with_peer(std::vector<Record>& records, Record record, double peer_seconds) {
  records.push_back(record);
  record.backend = "rival";
  record.peer = true;
  record.timing = Timing{.samples_s = {peer_seconds}, .median_s = peer_seconds};
  if (peer_seconds == 0) {
    record.timing.reset();
    record.status = Status::unsupported;
  }
  records.push_back(record);
}

// The ranks are those of the sign test's tables, counted from 1.
TEST(Statistics, TheMediansIntervalHasTheTextbookRanks) {
  for (const auto& [count, rank] : {std::pair{1, 1}, {5, 1}, {6, 1}, {9, 2}, {20, 6}, {100, 40}}) {
    std::vector<double> samples(count);
    std::iota(samples.rbegin(), samples.rend(), 1);
    const Estimate estimate = estimate_median(samples);
    EXPECT_EQ(estimate.median, (count + 1) / 2.0);
    EXPECT_EQ(estimate.low, rank);
    EXPECT_EQ(estimate.high, count + 1 - rank);
  }
}

TEST(Statistics, ARatioIgnoresWhatSlowsBothSides) {
  const Estimate ratio = estimate_ratio({2, 20, 6, 2}, {1, 10, 3, 1});
  EXPECT_EQ(ratio.median, 2);
  EXPECT_EQ(ratio.spread(), 0);
}

TEST(Speed, ARatioWeighsByCountAndTakesOnlyLayersThatBothTimed) {
  std::vector<Record> records;
  add_with_peer(records, timed("net", "a", 3, 1), 2);
  add_with_peer(records, timed("net", "b", 1, 5), 4);
  add_with_peer(records, timed("net", "c", 1, 100), 0);
  const Speed total = suite_speeds(records).at(0).totals.at(0);
  EXPECT_EQ(total.seconds, 108);
  EXPECT_EQ(total.flops, 5e9);
  EXPECT_EQ(total.peers.at(0).ratio(), (3 * 2 + 4) / (3 * 1 + 5.0));
  EXPECT_TRUE(has(layer_tables(records, {}), "rival on 2 of 3 layers"));
}

TEST(Speed, OneLayerInSeveralTypesMakesANetworkOfEach) {
  std::vector<Record> records = {timed("net", "a", 2, 3), timed("net", "a", 2, 1, "bf16"),
                                 timed("net", "b", 1, 2), timed("net", "b", 1, 2, "bf16")};
  const std::vector<Speed> totals = suite_speeds(records).at(0).totals;
  ASSERT_EQ(totals.size(), 2);
  EXPECT_EQ(totals[0].seconds, 8);
  EXPECT_EQ(totals[1].seconds, 4);
  EXPECT_EQ(totals[1].over_first.ratio(), 2);
  EXPECT_TRUE(has(layer_tables(records, {}), "3.00x"));

  records = {records[0], records[3]};  // A network of mixed precision.
  EXPECT_EQ(suite_speeds(records).at(0).totals.size(), 1);
  EXPECT_EQ(suite_speeds(records).at(0).kinds.size(), 2);
}

TEST(SpeedTable, ShowsTheShareOfPeakAndTheGeometricMean) {
  std::vector<Record> records;
  add_with_peer(records, timed("one", "a", 1, 0.05), 0.1);
  add_with_peer(records, timed("two", "a", 1, 0.5), 4);
  const std::vector<Peak> peaks = {{.isa = "avx2", .flops_per_s = 80e9}};
  EXPECT_TRUE(has(layer_tables(records, peaks), "20.0   25%"));
  EXPECT_TRUE(has(speed_summary(records, peaks), "4.00x"));
  EXPECT_FALSE(has(speed_summary(records, peaks), "WARNING"));
  records.back().timing->waiting = 0.4;
  EXPECT_TRUE(has(speed_summary(records, peaks), "WARNING: in 1 timing,"));
}

TEST(Json, KeepsAnyTextAndAnyNumberOnOneValidLine) {
  const std::string line = to_json(
      Record{.name = "a\"\n\xff", .wrong = Mismatch{.got = std::nan(""), .high = HUGE_VAL}});
  EXPECT_TRUE(has(line, R"("name":"a\"\n\ufffd")"));
  EXPECT_TRUE(has(line, R"("got":"nan","interval":[0.0,"inf"])"));
}

TEST(Environment, KeepsWhatSteersKernelsAndNoSecret) {
  const std::vector<const char*> all = {
      "OMP_PROC_BIND=close", "HOME=/root", "MY_GEMM_UNROLL=4", "MY_GEMM_TOKEN=x", "ASSAY_FAULT=key",
      "CI_JOB_TOKEN=x",      nullptr};
  EXPECT_EQ(
      relevant_environment(all.data(), {{.name = "build/libmy-gemm.so"}}),
      (std::vector<std::string>{"ASSAY_FAULT=key", "MY_GEMM_UNROLL=4", "OMP_PROC_BIND=close"}));
}

TEST(Environment, KeepsWhatSteersFrameworksAndGpuLibraries) {
  for (const char* setting : {"ATEN_CPU_CAPABILITY=avx2", "TRITON_INTERPRET=1", "PYTHONPATH=lib",
                              "MIOPEN_FIND_MODE=1", "CUDNN_CONV_WSCAP_DBG=0", "XLA_FLAGS=x"}) {
    const std::vector<const char*> all = {setting, "TRITON_AUTH_TOKEN=x", nullptr};
    EXPECT_EQ(relevant_environment(all.data(), {}), std::vector<std::string>{setting});
  }
}

TEST(Tally, OrdersEachBackendsRowsByThreads) {
  Tally tally;
  for (const int threads : {3, 1, 16, 3}) {
    for (const char* backend : {"z", "a"}) tally.add({.backend = backend, .threads = threads});
  }
  std::string order;
  for (const auto& row : tally.verdicts().rows) order += row[0] + row[2] + " ";
  EXPECT_EQ(order, "z1 z3 z16 a1 a3 a16 ");
}

TEST(Tally, CountsAFailureUnderTheThreadsDrawnAndShowsTheHeadroomOfPasses) {
  Tally tally;
  tally.add({.backend = "cpu",
             .threads = 4,
             .behaviours = {"truncates_sums"},
             .headroom = Headroom{0.5, 2, 0}});
  tally.add({.original_threads = 4,
             .backend = "cpu",
             .status = Status::fail,
             .headroom = Headroom{9, 9, 9}});
  using Rows = std::vector<std::vector<std::string>>;
  EXPECT_EQ(tally.verdicts().rows,
            (Rows{{"cpu", "", "4", "1", "1", "", "", "", "", "", "50%", "2.0", "0"}}));
  EXPECT_EQ(tally.contracts().rows, (Rows{{"cpu", "1", "truncates_sums: true"}}));
}

TEST(Tally, LeavesPeersOutOfTheTotalAndBoundsItsReasons) {
  Tally tally;
  tally.add({.backend = "rival", .peer = true, .status = Status::crash});
  for (int at = 0; at < 1000; ++at) {
    tally.add({.backend = "cpu", .status = Status::unsupported, .message = std::to_string(at)});
  }
  EXPECT_EQ(tally.total().checked(), 0);
  EXPECT_FALSE(tally.by_backend().contains("rival"));
  const Table declines = tally.declines();
  EXPECT_EQ(declines.rows.size(), 9);
  EXPECT_EQ(declines.rows.back().at(1), "992");
}

TEST(Table, AlignsByCharactersAndDropsEmptyColumns) {
  EXPECT_EQ(
      to_string(Table{{{"a"}, {"gone"}, {"n", true}}, {{"été", "", "1"}, {}, {"x", "", "22"}}}),
      "a     n\nété   1\n-------\nx    22\n");
  EXPECT_EQ(format_seconds(0.99999e-3), "1.00 ms");
  EXPECT_EQ(format_bytes(1536), "1.50 KiB");
}

}  // namespace
}  // namespace assay
