// A green must be earned: runs that checked nothing, or little, through the program.
#include <algorithm>
#include <functional>

#include "harness/cli/testing.h"

namespace assay {
namespace {

class Gate : public Program {
 protected:
  std::string last_line() const {
    const std::string out = read("out");
    return out.substr(out.rfind('\n', out.size() - 2) + 1);
  }

  // The run, and the report of its results, give one verdict.
  void expect_verdict(const std::string& arguments, int code, const std::string& said) {
    EXPECT_EQ(run(arguments), code) << arguments << read("err");
    EXPECT_TRUE(has(last_line(), said));
    EXPECT_EQ(shell("assay report results --gate"), code) << arguments;
  }
};

TEST_F(Gate, KnownFailuresAloneAreNoPass) {
  write("known.yaml", "known_failures: [{match: {n: 3}, reason: on purpose}]");
  expect_verdict("check known.yaml" + problems({kIsWrong, kCrashes}), 3, "known failures");
  expect_verdict("check known.yaml" + problems({kIsWrong, 2}), 0, "PASSED");
}

TEST_F(Gate, EmptyProblemsPassOnlyWhereNothingElseWasAskedFor) {
  expect_verdict("check" + problems({0, kDeclines}), 3, "only empty problems");
  expect_verdict("check" + problems({0}), 0, "PASSED");
}

TEST_F(Gate, EachBackendMustCheckSomething) {
  expect_verdict("check --backend reference" + problems({kDeclines}), 3,
                 "nothing was checked on ./mine.so");
}

TEST_F(Gate, ASliverIsNamedAndCanFail) {
  const std::string sliver = problems({2}) + problems(std::vector<int>(19, kDeclines));
  expect_verdict("check" + sliver, 0, "only 1 of 20 cases (5%) were checked on ./mine.so");
  expect_verdict("check --min-checked 5" + sliver, 0, "PASSED");
  expect_verdict("check --min-checked 6%" + sliver, 1, "--min-checked asks for 6%");
  EXPECT_EQ(run("check" + problems({2, kDeclines})), 0);
  EXPECT_FALSE(has(last_line(), "only"));
  EXPECT_EQ(run("check --min-checked 101" + sliver), 2);
}

TEST_F(Gate, FailFastStopsAfterTheFirstFailureAndResumes) {
  for (const std::string command : {"check --jobs 2", "bench --seconds 0.01 --threads 1"}) {
    const std::string arguments = command + problems({2, kIsWrong, 3, kCrashes});
    expect_verdict(arguments + " --fail-fast", 1, "stopped at the first failure");
    EXPECT_EQ(column("status"), (Texts{"pass", "fail"}));
    EXPECT_EQ(run(arguments + " --resume"), 1);
    EXPECT_EQ(column("status"), (Texts{"pass", "fail", "pass", "crash"}));
  }
  write("space.yaml", "sweep: {op: gemm, m: 2, n: 2, k: 2, dtype: f32}");
  expect_verdict("sweep space.yaml --schedule wrong --fail-fast --seconds 600", 1, "stopped");
  const Texts statuses = column("status");
  EXPECT_EQ(std::count(statuses.begin(), statuses.end(), "pass"), statuses.size() - 1);
}

TEST_F(Gate, AMisspeltRuleForSupportIsAnError) {
  const auto with = [this](const std::string& rules) {
    write("rules.yaml", "require_support: " + rules);
    return run("check rules.yaml" + problems({2, kDeclines}));
  };
  for (const char* slip :
       {"[mnie]", "[tripel_loop]", "[{backend: minee}]", "[{isa: portible}]", "ture"}) {
    EXPECT_EQ(with(slip), 2) << slip;
    EXPECT_TRUE(has(read("err"), "did you mean"));
  }
  EXPECT_EQ(with("[Mine]"), 1);
  EXPECT_EQ(with("[cpu, onednn]"), 0);
  EXPECT_EQ(with("[someone_elses]"), 0);
  EXPECT_TRUE(has(read("out"), "'someone_elses', which is no backend here"));
}

TEST_F(Gate, ABaselineThatCrashesIsNoComparison) {
  fs::copy_file(folder_ / "mine.so", folder_ / "old.so");
  write("old.env", "TEST_PLUGIN_CRASHES=1");
  expect_verdict("bench --baseline ./old.so --seconds 0.01 --threads 1" + problems({2}), 3,
                 "NOTHING WAS COMPARED");
  EXPECT_EQ(shell("assay compare results"), 3);
}

TEST_F(Gate, AnEmptyProblemIsNoComparisonWithABaseline) {
  fs::copy_file(folder_ / "mine.so", folder_ / "old.so");
  for (const char* fault : {"TEST_PLUGIN_ONLY_EMPTY=1", "TEST_PLUGIN_WRONG=1"}) {
    write("old.env", fault);
    expect_verdict(
        "bench --baseline ./old.so --seconds 0.01 --threads 1 --threshold 1000" + problems({2, 0}),
        3, "NOTHING WAS COMPARED");
  }
}

TEST_F(Gate, WhatEarnsNoPassEarnsNoComparison) {
  write("known.yaml", "known_failures: [{match: {n: 3}, reason: on purpose}]");
  const auto compare = [this](const std::string& arguments) {
    run("check " + arguments);
    return shell("assay compare results results");
  };
  EXPECT_EQ(compare("known.yaml" + problems({kIsWrong})), 3);
  EXPECT_EQ(compare(problems({kIsWrong})), 3);
  EXPECT_EQ(compare(problems({0, kDeclines})), 3);
  EXPECT_EQ(compare(problems({0})), 0);
  EXPECT_EQ(compare("known.yaml" + problems({kIsWrong, 2})), 0);
}

TEST_F(Gate, TwoRunsCannotRuleOutASmallSlowdownAndSaySo) {
  ASSERT_EQ(run("bench --seconds 0.01 --threads 1" + problems({2, 3})), 0);
  EXPECT_GE(lines().at(1).at("heats").size(), 7);
  EXPECT_EQ(shell("assay compare results results"), 0);
  EXPECT_TRUE(has(last_line(), "INCONCLUSIVE"));
}

TEST_F(Gate, AMendedSweepIsNoRegressionThoughASiblingHadFailed) {
  const std::string sweep = "assay sweep --backend faulty --cases 80 --set tier=small --out ";
  ASSERT_EQ(shell("ASSAY_FAULT=tail " + sweep + "old"), 1);
  ASSERT_NE(read("old").find("sibling_of"), std::string::npos);
  ASSERT_EQ(shell(sweep + "new"), 0);
  EXPECT_EQ(shell("assay compare old new"), 0) << read("out");
  EXPECT_EQ(shell("assay report old new --gate"), 0);
}

TEST_F(Gate, OnlyTheParentOfAForkIsJudged) {
  EXPECT_EQ(run("check" + problems({kForks, kForksAndIsWrong, 2, kIsWrong, kForks, 3})), 1);
  EXPECT_EQ(column("status"), (Texts{"pass", "fail", "pass", "fail", "pass", "pass"}));
}

class Stale : public Gate {
 protected:
  // Each of these is a change to what is tested, though the command stays the same.
  void for_each_change(const std::function<void(const std::string& change)>& try_it) {
    fs::copy_file(ASSAY_EMPTY_PLUGIN, folder_ / "library.so");
    fs::copy_file(ASSAY_EMPTY_PLUGIN, folder_ / "opened_later.so");
    write("mine.env",
          "LD_PRELOAD=./library.so\nASAN_OPTIONS=verify_asan_link_order=0\n"
          "TEST_PLUGIN_OPENS=./opened_later.so\n");
    ASSERT_EQ(shell("assay check --backend ./mine.so --schedule wrong --dump . " + problems({2}) +
                    "; mv *.safetensors data"),
              0);
    write("suite.yaml", "problems: [{op: gemm, m: 2, n: 3, k: 5, data: data}, " + problem(3) + "]");
    for (const char* change :
         {"echo >> mine.so", "echo >> library.so", "echo >> opened_later.so",
          "echo A=1 >> mine.env",
          "printf x | dd of=data conv=notrunc bs=1 seek=$(($(wc -c < data) - 4))"}) {
      SCOPED_TRACE(change);
      try_it(change);
    }
  }

  const std::string check_ = "assay check suite.yaml --backend ./mine.so ";
};

TEST_F(Stale, ResultsAreNotResumedAfterAChange) {
  for_each_change([this](const std::string& change) {
    ASSERT_EQ(shell(check_ + "--out results && " + check_ + "--out results --resume"), 0);
    const std::string results = read("results");
    EXPECT_EQ(shell(change + "; " + check_ + "--out results --resume"), 2);
    EXPECT_EQ(read("results"), results);
  });
}

TEST_F(Stale, ShardsOfTwoBuildsDoNotMerge) {
  for_each_change([this](const std::string& change) {
    ASSERT_EQ(shell(check_ + "--shard 1/2 --out a && " + check_ + "--shard 2/2 --out b"), 0);
    EXPECT_EQ(shell("assay report a b --gate"), 0);
    ASSERT_EQ(shell(change + "; " + check_ + "--shard 2/2 --out b"), 0);
    EXPECT_EQ(shell("assay report a b --gate"), 2);
  });
}

TEST_F(Stale, ShardsOfTwoVersionsOfALibraryDoNotMerge) {
  fs::copy_file(ASSAY_EMPTY_PLUGIN, folder_ / "libv.so.1.0");
  write("mine.env", "LD_PRELOAD=./libv.so.1\nASAN_OPTIONS=verify_asan_link_order=0\n");
  write("suite.yaml", "problems: [" + problem(2) + "," + problem(3) + "]");
  ASSERT_EQ(shell("ln -s libv.so.1.0 libv.so.1; " + check_ + "--shard 1/2 --out a"), 0);
  const std::string second = check_ + "--shard 2/2 --out b; ";
  const std::string elsewhere = R"(sed -i 's/"cpu":"/&another /' b; )";
  const std::string merge = "assay report a b --gate";

  // One that only a shard on another kind of CPU loads is no difference.
  const std::string without = "mv libv.so.1 away; " + second + "mv away libv.so.1; ";
  EXPECT_EQ(shell(without + elsewhere + merge), 0) << read("err");
  EXPECT_EQ(shell(without + merge), 2);

  ASSERT_EQ(shell("cp libv.so.1.0 libv.so.1.2; echo >> libv.so.1.2; ln -sf libv.so.1.2 libv.so.1"),
            0);
  EXPECT_EQ(shell(second + elsewhere + merge), 2);
  EXPECT_TRUE(has(read("err"), "depends on libv.so.1, which has changed"));
}

TEST_F(Stale, AnotherSearchPathMayLeadToAnotherBuild) {
  for (const char* build : {"a", "b"}) {
    fs::create_directory(folder_ / build);
    fs::copy_file(ASSAY_EMPTY_PLUGIN, folder_ / build / "libk.so");
  }
  write("mine.env", "TEST_PLUGIN_OPENS=libk.so");
  write("suite.yaml", "problems: [" + problem(2) + "," + problem(3) + "]");
  const auto with = [this](const std::string& build, const std::string& options) {
    return shell("LD_LIBRARY_PATH=" + build + " " + check_ + options);
  };
  ASSERT_EQ(with("a", "--shard 1/2 --out 1"), 0);
  EXPECT_EQ(with("b", "--shard 1/2 --out 1 --resume"), 2);
  ASSERT_EQ(with("b", "--shard 2/2 --out 2"), 0);
  EXPECT_EQ(shell("assay report 1 2 --gate"), 0);

  // A file server's clock may be ahead.
  ASSERT_EQ(shell("echo >> b/libk.so; touch -d '+1 hour' b/libk.so"), 0);
  ASSERT_EQ(with("b", "--shard 2/2 --out 2"), 0);
  EXPECT_EQ(shell("assay report 1 2 --gate"), 2);
}

TEST_F(Stale, ARunStopsWhereItsPlugInIsRebuilt) {
  for (const std::string bytes : {"", "x"}) {
    write("mine.env", "TEST_PLUGIN_GROWS_BY=" + bytes);
    EXPECT_EQ(shell("touch -d '-1 hour' mine.so"), 0);
    EXPECT_EQ(run("bench --seconds 0.01 --threads 1" + problems({2})), bytes.empty() ? 0 : 3);
  }
  EXPECT_TRUE(has(read("err"), "has been rebuilt during this run"));
}

TEST_F(Stale, ResultsAreNotResumedUnderAVariableThatChoosesOtherCode) {
  const std::string check =
      " assay check --backend ./mine.so --out results --resume" + problems({2});
  ASSERT_EQ(shell("MINE_UNROLL=2" + check), 0);
  EXPECT_EQ(shell("MINE_UNROLL=2 CUDA_VISIBLE_DEVICES=3 MINE_CACHE=/elsewhere OTHER=1 "
                  "MIOPEN_LOG_LEVEL=5 OMP_PROC_BIND=false" +
                  check),
            0);
  for (const char* variables : {"MINE_UNROLL=4", "", "MINE_UNROLL=2 DNNL_MAX_CPU_ISA=SSE41"}) {
    EXPECT_EQ(shell(variables + check), 2) << variables;
    EXPECT_TRUE(has(read("err"), "the variable"));
  }
}

TEST_F(Stale, ResultsAreNotResumedUnderAnotherShareToCheck) {
  const std::string check = "check --resume" + problems({2, kDeclines});
  ASSERT_EQ(run(check + " --min-checked 10"), 0);
  EXPECT_EQ(run(check + " --min-checked 10"), 0);
  EXPECT_EQ(run(check + " --min-checked 90"), 2);
}

TEST_F(Stale, AFinishedSweepByTheClockGoesOn) {
  const std::string sweep =
      "assay sweep --backend reference --op gemm --set m=2 --set n=2 --set k=2"
      " --seconds 0.05 --out results --resume";
  ASSERT_EQ(shell(sweep), 0);
  const std::size_t first = lines().size();
  ASSERT_EQ(shell(sweep), 0);
  EXPECT_GT(lines().size(), first);
  EXPECT_EQ(lines().at(0).at("finished"), true);
}

TEST_F(Stale, AClusterRunDoesNotPassOnAnEarlierOnesShards) {
  // A stand-in that runs each job at once.
  write("sbatch", R"(#!/bin/sh
tasks=1
while case $1 in --array=*) tasks=${1##*-} ;; --*) ;; *) false ;; esac; do shift; done
for task in $(seq "$tasks"); do SLURM_ARRAY_TASK_ID=$task "$@" >&2; status=$?; done
[ "$tasks" = 1 ] && exit $status
echo 1
)");
  const std::string suite = "problems: [" + problem(2) + "," + problem(3) + "]";
  write("suite.yaml", suite);
  const std::string submit = "chmod +x sbatch; PATH=.:$PATH " +
                             shell_quote(ASSAY_SOURCE_DIR "/ci/slurm/submit") +
                             " --assay assay --folder run --shards 2 --wait -- check suite.yaml"
                             " --backend ./mine.so";
  EXPECT_EQ(shell(submit), 0) << read("err");
  EXPECT_EQ(shell(submit), 0) << read("err");
  EXPECT_EQ(shell("chmod a-w run/results.jsonl; " + submit), 2);
  EXPECT_EQ(shell("chmod u+w run/results.jsonl"), 0);
  EXPECT_EQ(shell(submit + " --min-checked 90"), 3);
  EXPECT_EQ(shell("rm suite.yaml; " + submit), 3);
  write("suite.yaml", suite);
  EXPECT_EQ(shell("echo >> mine.so; " + submit), 3);
  EXPECT_FALSE(fs::exists(folder_ / "run/junit.xml"));
}

}  // namespace
}  // namespace assay
