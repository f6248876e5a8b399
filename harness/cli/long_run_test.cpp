// Runs that are cut, resumed, sharded, merged and compared, through the program.
#include "harness/cli/testing.h"

namespace assay {
namespace {

class LongRun : public Program {
 protected:
  std::string records(const std::string& name) const {
    const std::string text = read(name);
    return text.substr(text.find('\n'));
  }

  // A kill leaves a beginning of the unbroken run's file.
  void expect_to_resume(const std::string& command, int code) {
    ASSERT_EQ(shell(command + " --out whole"), code) << read("err");
    const std::string whole = read("whole");
    const std::size_t header = whole.find('\n');
    for (const std::size_t size : {std::size_t{0}, header, header + 9, whole.size() / 2,
                                   whole.size() - 9, whole.size() - 1, whole.size()}) {
      write("cut", whole.substr(0, size));
      ASSERT_EQ(shell(command + " --out cut --resume"), code) << size << read("err");
      EXPECT_EQ(records("cut"), records("whole")) << size;
    }
  }

  void expect_to_merge(const std::string& command) {
    shell(command + " --out whole; mkdir -p parts; for i in 1 2 3; do " + command +
          " --shard $i/3 --out parts/$i.jsonl; done");
    ASSERT_EQ(shell("assay report parts -o merged.jsonl"), 0) << read("err");
    EXPECT_EQ(records("merged.jsonl"), records("whole"));
  }

  const std::string check_ =
      "assay check --backend ./mine.so --threads 1,2" + problems({2, kIsWrong, 30, kDeclines, 4});
  const std::string sweep_ = "assay sweep space.yaml --backend ./mine.so --jobs 2 --threads 1 ";
};

TEST_F(LongRun, ACheckResumesAndMergesToTheSameRecords) {
  expect_to_resume(check_, 1);
  expect_to_merge(check_);

  EXPECT_EQ(shell("assay report parts/1.jsonl parts/3.jsonl"), 3);
  EXPECT_TRUE(has(read("err"), "shard 2/3 is missing"));
  EXPECT_EQ(shell("assay report parts parts/2.jsonl -o page.html"), 2);
  EXPECT_TRUE(has(read("err"), "shard 2/3 is doubled"));
  EXPECT_FALSE(fs::exists(folder_ / "page.html"));
  EXPECT_EQ(shell("assay report parts -o parts/1.jsonl"), 2);
  EXPECT_EQ(shell("assay report parts --gate"), 1);
  EXPECT_EQ(shell("assay report parts --format html -o /dev/full"), 2);
}

TEST_F(LongRun, ASweepResumesAndMergesToTheSameRecords) {
  expect_to_merge(
      "assay sweep --backend reference --op gemm --set m=3 --set n=4 --set tier=small --cases 200");
  // The plug-in ignores alpha and much else, so most of these fail, and are shrunk.
  write("space.yaml", "sweep: {op: gemm, m: {min: 1, max: 4}, n: 2, k: 2, dtype: f32}");
  expect_to_resume(sweep_ + "--cases 8 --schedule right", 1);
}

TEST_F(LongRun, AKilledRunIsNeverGreenAndResumes) {
  const auto [process, worker] = start_hanging_run();
  kill(process, SIGKILL);
  finish(process);
  EXPECT_TRUE(goes_away(worker));
  EXPECT_EQ(shell("assay report results --gate"), 3);
  EXPECT_TRUE(has(read("err"), "it holds 1 of 3 records"));

  const std::string left = read("results");
  EXPECT_EQ(run("check --resume" + problems({2, 3})), 2);
  EXPECT_EQ(read("results"), left);
  EXPECT_EQ(run("check --resume --timeout 0.3" + problems({2, kHangs, 3})), 1);
  EXPECT_EQ(column("status"), (Texts{"pass", "timeout", "pass"}));
}

TEST_F(LongRun, ASweepByTheClockSaysWhetherItFinished) {
  ASSERT_EQ(shell("assay sweep --backend reference --op gemm --seconds 0.05 --out results"), 0);
  EXPECT_EQ(lines().at(0).at("finished"), true);
  EXPECT_EQ(
      shell("ulimit -f 8; assay sweep --backend reference --op gemm --seconds 60 --out results"),
      1);
  EXPECT_EQ(shell("assay report results"), 3);
}

TEST_F(LongRun, ABenchmarkKeepsItsTimings) {
  const std::string bench = "bench --seconds 0.01 --threads 1" + problems({2, 3});
  ASSERT_EQ(run(bench), 0);
  const Json first = lines().at(1);
  fs::resize_file(folder_ / "results", fs::file_size(folder_ / "results") - 20);
  ASSERT_EQ(run(bench + " --resume"), 0);
  EXPECT_EQ(lines().at(1), first);
  EXPECT_TRUE(lines().at(2).contains("median_s"));
}

TEST_F(LongRun, CompareFindsANewFailureAndRefusesUnlikeRuns) {
  const std::string check = "assay check --backend ./mine.so" + problems({2, 3});
  shell(check + " --threads 1 --out old;" + check + " --threads 1 --schedule wrong --out new;" +
        check + " --threads 2 --out unlike");
  EXPECT_EQ(shell("assay compare old old"), 0);
  EXPECT_EQ(shell("assay compare new old"), 0);
  EXPECT_EQ(shell("assay compare old new"), 1);
  EXPECT_TRUE(has(read("out"), "REGRESSED: 2 new failures"));
  EXPECT_EQ(shell("assay compare old unlike"), 2);
  EXPECT_TRUE(has(read("err"), "threads (1, then 2)"));
  EXPECT_EQ(shell("assay compare old unlike --force"), 0) << read("out");
}

TEST_F(LongRun, ABaselineIsTimedInRepetitionsAndJudgedAsCompareDoes) {
  const std::string bench =
      "bench --baseline reference --threads 1 --seconds 0.01 --threshold 1000000";
  ASSERT_EQ(run(bench + problems({2, kDeclines})), 1) << read("err");
  EXPECT_TRUE(has(read("out"), "REGRESSED: 1 newly declined"));
  EXPECT_GE(lines().at(1).at("heats").size(), 5);
  EXPECT_EQ(lines().at(1).at("heats"), lines().at(2).at("heats"));
  EXPECT_EQ(shell("assay report results --gate"), 1);
  EXPECT_EQ(shell("assay compare results"), 1);
  EXPECT_EQ(shell("assay compare results --allow-declined"), 0);
}

}  // namespace
}  // namespace assay
