// Results files read back, merged and resumed.
#include "reports/records/merging.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "reports/records/json.h"
#include "reports/records/resuming.h"
#include "reports/testing.h"

namespace assay {
namespace {

class Files : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  Results read(const std::string& text) {
    std::ofstream(path_) << text;
    return read_results(path_);
  }

  template <class Action>
  static testing::AssertionResult refuses(Action action, const std::string& cause) {
    try {
      action();
      return testing::AssertionFailure() << "it was accepted";
    } catch (const ResultsError& error) {
      const bool says_why = std::string(error.what()).find(cause) != std::string::npos;
      return testing::AssertionResult(says_why) << error.what();
    }
  }

  const std::string path_ = testing::TempDir() + "assay-merging-" + std::to_string(getpid());
};

Results shard(int number, int count, const std::vector<Index>& cases) {
  Results file{.path = "s" + std::to_string(number),
               .header = {.shard = number, .shard_count = count}};
  for (const Index one : cases) file.records.emplace_back(gemm_record("a")).case_number = one;
  return file;
}

TEST_F(Files, EveryFieldReadsBack) {
  Record record = timed_record("a\n\"é", {0.1, 1e-7, 3});
  record.case_number = 7;
  record.original = record.problem;
  record.original->set("alpha", Value::of_real(0.1F));
  record.schedule = record.impl = record.message = record.replay = record.check = "text";
  record.signal = record.fill = record.method = record.dump = "more";
  record.emulated = record.peer = record.weak = record.timing->cold = true;
  record.notices = record.behaviours = {"x", "y"};
  record.wrong = {"dst", {1, 2}, NAN, -INFINITY, 0.5, INFINITY, 3, 4, "rows"};
  record.coverage = record.sampled = record.timing->create_s = record.timing->prepare_s = 0.25;
  record.count = record.packed_bytes = record.workspace_bytes = Index{1} << 40;
  record.timing->repetitions = {2, 1};
  record.original_threads = 3;
  record.backtrace = {"f", "main"};
  record.excused_by = "words";
  record.contract.set("sum_bits", Value::of_integer(11));
  record.headroom = {0.5, INFINITY, 1e-7};
  auto run = run_of({record, gemm_record("b", Status::known_failure)});
  run.header.seed = ~std::uint64_t{0};
  run.header.selection = run.header.database = run.header.baseline = "word";
  run.header.threshold = 0.2;
  run.header.environment = {"OMP_PLACES=cores"};
  run.header.backends = {{"cpu", "/cpu.so", "1.0", "abc", {{"libm.so", "def"}}}};
  run.header.peaks = {{"avx2", 2, 1e11, 1e10}};

  const Results back = read(to_json_lines(run));
  EXPECT_EQ(to_json_lines({.header = back.header, .records = back.records}), to_json_lines(run));
  EXPECT_NE(
      to_json(back.records[0]).find(R"("bound_used":0.5,"max_ulps":"inf","relative_rms":1e-07)"),
      std::string::npos);
  EXPECT_EQ(back.records[0].contract, record.contract);
  EXPECT_FALSE(back.records[1].headroom);
}

TEST_F(Files, ACutAnywhereKeepsTheWholeCasesAndIsNoticed) {
  auto run = run_of({gemm_record("a"), gemm_record("b"), gemm_record("c"), gemm_record("d")});
  run.header.records = 4;
  const std::string text = to_json_lines(run);
  for (std::size_t size = text.find('\n'); size <= text.size(); ++size) {
    const std::string cut = text.substr(0, size);
    const auto lines =
        std::count(text.begin(), text.begin() + std::min(size + 1, text.size()), '\n');
    const Results results = read(cut);
    ASSERT_EQ(results.records.size(), lines - 1) << size;
    ASSERT_EQ(why_unfinished(results).empty(), lines == 5) << size;
    const Results kept = *resumable_results(path_, run.header, 2);
    ASSERT_EQ(kept.records.size(), (lines - 1) / 2 * 2) << size;
    ASSERT_TRUE(text.substr(0, kept.ends.back()).ends_with("}\n") ||
                kept.ends.back() == std::ssize(cut));
  }
}

TEST_F(Files, BadOnesAreRefusedWithTheirLine) {
  const std::string header = to_json(RunHeader{}) + '\n', record = to_json(gemm_record("a")) + '\n';
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is empty"},
      {"version: 1\n", ":1: this is not a results file"},
      {record, ":1: this is not a results file"},
      {R"({"type":"run","format":2})", "format 2"},
      {R"({"type":"run","format":1,"shard":[3,2]})", "'shard'"},
      {header + "{\"type\n" + record, ":2: this line is damaged"},
      {header + std::string(100000, '[') + '\n' + record, ":2: this line is damaged"},
      {header + record + header, ":3: a second run"},
      {header + R"({"type":"result","problem":{}})", ":2: 'backend' is missing"},
      {header + R"({"type":"result","problem":{},"backend":"b","status":"fine"})", "'fine'"},
      {header + R"({"type":"result","problem":{},"backend":"b","status":"pass","median_s":0})",
       "'median_s'"}};
  for (const auto& bad : cases) EXPECT_TRUE(refuses([&] { read(bad.first); }, bad.second));
  EXPECT_EQ(read(header + "{\"type\":\"later\"}\r\n\n" + record).records.size(), 1);
}

TEST_F(Files, OnlyTheSameRunResumes) {
  const RunHeader header{.backends = {{"cpu", "", "1.0", "abc", {{"libm.so", "def"}}}}};
  EXPECT_FALSE(resumable_results(path_, header, 1));
  read(to_json(header));
  std::vector<RunHeader> others(4, header);
  others[0].seed = 1;
  others[1].selection = "other";
  others[2].machine.cores = 64;
  others[3].backends[0].digest = "def";
  for (const RunHeader& other : others) {
    EXPECT_TRUE(refuses([&] { resumable_results(path_, other, 1); }, "cannot be resumed"));
  }
}

TEST_F(Files, ShardsMergeInOrderAndFaultsAreNamed) {
  const auto whole = merge_shards({shard(3, 3, {2}), shard(1, 3, {3, 4}), shard(2, 3, {1})});
  ASSERT_EQ(whole.size(), 1);
  EXPECT_TRUE(whole[0].gaps.empty());
  for (Index at = 0; at < 4; ++at) EXPECT_EQ(whole[0].records.at(at).case_number, at + 1);

  const auto partial = merge_shards({shard(1, 3, {1}), shard(3, 3, {2})}).at(0);
  EXPECT_EQ(partial.gaps, std::vector<std::string>{"shard 2/3 is missing from the run of s1"});
  EXPECT_NE(why_unfinished(read(to_json_lines(partial))), "");

  EXPECT_TRUE(refuses([] { merge_shards({shard(2, 3, {}), shard(2, 3, {})}); }, "2/3 is doubled"));
  EXPECT_TRUE(refuses([] { merge_shards({shard(1, 1, {1}), shard(1, 1, {1})}); }, "given twice"));
  Results stranger = shard(2, 2, {});
  stranger.header.seed = 9;
  EXPECT_TRUE(refuses(
      [&] {
        merge_shards({shard(1, 2, {}), stranger});
      },
      "seeds differ (0 and 9)"));
}

}  // namespace
}  // namespace assay
