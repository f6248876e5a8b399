#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/wait.h>

#include "harness/running/replay.h"
#include "harness/suites/suite.h"
#include "harness/suites/testing.h"
#include "harness/sweeping/failures.h"
#include "harness/sweeping/regressions.h"
#include "harness/sweeping/shrink.h"
#include "problems/ops/fields.h"

namespace assay {
namespace {

using testing::HasSubstr;
using Judge = std::function<Status(const Problem&, const Target&)>;

Trial trial_of(const std::string& problem, Status status = Status::fail,
               const Target& target = {}) {
  const Case subject = load_cases({.problems = {problem}}).at(0);
  return {subject, target, {.problem = full_fields(subject.problem), .status = status}};
}

// Stands in for a backend, whose schedules depend on the problem.
Trial shrunk(const Trial& failure, const Judge& judge) {
  const auto check = [&](const Case& subject, const Target& target) {
    return Record{.problem = full_fields(subject.problem),
                  .status = judge(subject.problem, target)};
  };
  const auto schedules = [](const Case& subject, const Target&) {
    return std::vector<std::string>{"plain",
                                    "tiled " + to_flow(*full_fields(subject.problem).find("oc"))};
  };
  return shrink(failure, {check, schedules});
}

const Convolution& conv_of(const Problem& problem) {
  return std::get<Convolution>(problem.geometry);
}

const std::string kElaborate =
    "{op: deconv, batch: 3, groups: 2, ic: 86, oc: 50, input: [9, 8, 7], kernel: [2, 3, 5], "
    "stride: 2, pad: 1, layout: nchw, dtype: f16, bias: true, post_ops: [tanh, {sum: 2}]}";

TEST(Shrink, KeepsJustWhatTheFaultNeeds) {
  const Trial result =
      shrunk(trial_of(kElaborate, Status::fail, {.threads = 7, .schedule = "tiled 50"}),
             [](const Problem& problem, const Target& target) {
               const Convolution& conv = conv_of(problem);
               const bool fires = conv.ic / conv.groups > 16 && conv.ic / conv.groups % 8 == 3 &&
                                  !problem.post_ops.empty() && target.threads > 2 &&
                                  target.schedule == fmt::format("tiled {}", conv.oc);
               return fires ? Status::fail : Status::pass;
             });
  EXPECT_EQ(to_string(result.subject),
            "{op: conv, ic: 19, oc: 1, input: [1], kernel: 1, post_ops: [relu]}");
  EXPECT_EQ(result.target.threads, 3);
  EXPECT_EQ(result.target.schedule, "tiled 1");
}

TEST(Shrink, DoesNotSlipIntoAnotherKindOfFailure) {
  for (const Status other : {Status::fail, Status::timeout, Status::known_failure}) {
    const Trial result =
        shrunk(trial_of(kElaborate, Status::crash), [&](const Problem& problem, const Target&) {
          return conv_of(problem).batch > 1 ? Status::crash : other;
        });
    EXPECT_EQ(conv_of(result.subject.problem).batch, 2);
    EXPECT_EQ(result.record.status, Status::crash);
  }
}

TEST(Shrink, WaitsForABoundedNumberOfHangs) {
  const Trial failure = trial_of(kElaborate, Status::crash);
  int hangs = 0;
  const Trial result = shrunk(failure, [&](const Problem&, const Target&) {
    ++hangs;
    return Status::timeout;
  });
  EXPECT_EQ(hangs, kShrinkTimeouts);
  EXPECT_EQ(result.subject.problem, failure.subject.problem);
}

TEST(Failures, AThousandAlikeAreShrunkOnceAndAnotherFaultStaysApart) {
  int shrinks = 0;
  Failures failures([&](const Trial& failure) {
    ++shrinks;
    return shrunk(failure, [](const Problem& problem, const Target&) {
      const Gemm& gemm = std::get<Gemm>(problem.geometry);
      return gemm.k > 8 || gemm.trans_a ? Status::fail : Status::pass;
    });
  });
  for (int i = 0; i < 1000; ++i) {
    const Trial trial = trial_of(fmt::format("{{op: gemm, m: {}, n: 5, k: 20}}", i + 1));
    const Failures::Filed filed = failures.add(trial);
    ASSERT_EQ(filed.opens_group, i == 0);
    ASSERT_EQ(filed.record.original, trial.record.problem);
    ASSERT_EQ(to_string(parse_problem(filed.record.problem)), "{op: gemm, m: 1, n: 1, k: 9}");
  }
  EXPECT_EQ(shrinks, 1);
  EXPECT_TRUE(failures.add(trial_of("{op: gemm, m: 4, n: 5, k: 6, trans_a: true}")).opens_group);
  EXPECT_EQ(failures.groups().at(0).count, 1000);
}

TEST(Regressions, OnlyGainLinesWhateverTheLayout) {
  const ScratchFolder folder;
  const Trial failure = trial_of("{op: ip, ic: 2, oc: 3}");
  const std::string old = "{op: ip, ic: 1, oc: 1}";
  for (const std::string& text : std::vector<std::string>{
           "", "# mine", "problems: []\nname: a\n",
           "problems:\n- " + old + " # why\n\n# last\nname: a",
           "problems:\n    - op: ip\n      ic: 1\n      oc: 1\nname: a\n",
           "defaults: {batch: 2}\nmatrix: {dtype: [f16, bf16]}\nproblems:\n  - " + old}) {
    const std::string path = folder.write("suite.yaml", text);
    EXPECT_TRUE(save_regression(path, failure, 1)) << text;
    EXPECT_FALSE(save_regression(path, failure, 1)) << text;
    EXPECT_EQ(load_cases({.suites = {path}}).back().problem, failure.subject.problem) << text;
    for (const char* kept : {"# mine", "# why", "# last", "name: a", "ic: 1"}) {
      if (text.find(kept) == std::string::npos) continue;
      EXPECT_THAT(folder.read("suite.yaml"), HasSubstr(kept));
    }
  }
  for (const std::string& text : {"problems: [" + old + "]\n", std::string("some notes\n")}) {
    EXPECT_THROW(check_regression_suite(folder.write("suite.yaml", text)), InputError);
    EXPECT_EQ(folder.read("suite.yaml"), text);
  }
}

class SweepCommand : public testing::Test {
 protected:
  int run(const std::string& fault, const std::string& arguments) {
    const std::string command = fmt::format(
        "cd {} && ASSAY_FAULT={} {} {} --backend faulty --out results >out 2>&1",
        shell_quote(folder.path("")), fault, shell_quote(ASSAY_BINARY_DIR "/assay"), arguments);
    const int status = std::system(command.c_str());
    return WEXITSTATUS(status);
  }

  std::string records() const {
    const std::string text = folder.read("results");
    return text.substr(text.find('\n') + 1);
  }

  ScratchFolder folder;
};

TEST_F(SweepCommand, TheFaultyBackendIsCorrectWithNoFault) {
  EXPECT_EQ(run("", "sweep --cases 300 --set tier=small --require-support"), 0)
      << folder.read("out");
  EXPECT_THAT(folder.read("out"), HasSubstr("300 passed"));
}

TEST_F(SweepCommand, RecordsAreTheSameWhateverTheJobs) {
  ASSERT_EQ(run("tail", "sweep --cases 40 --seed 3 --jobs 1"), 1);
  const std::string alone = records();
  EXPECT_THAT(alone, HasSubstr("\"original\""));
  ASSERT_EQ(run("tail", "sweep --cases 40 --seed 3 --jobs 3"), 1);
  EXPECT_EQ(records(), alone);
}

TEST_F(SweepCommand, ACrashIsShrunkSavedAndDumped) {
  ASSERT_EQ(
      run("under-read", "sweep --op conv --set dir=fwd --cases 8 --save found.yaml --dump tensors"),
      1);
  const std::vector<Case> saved = load_cases({.suites = {folder.path("found.yaml")}});
  ASSERT_EQ(saved.size(), 1);
  EXPECT_EQ(to_string(saved[0].problem),
            "{op: conv, ic: 1, oc: 1, input: [1], kernel: 1, pad_begin: 1}");
  EXPECT_FALSE(std::filesystem::is_empty(folder.path("tensors")));
  EXPECT_EQ(run("under-read", "check found.yaml"), 1);
  EXPECT_EQ(run("", "check found.yaml"), 0);
}

TEST_F(SweepCommand, AGroupIsDumpedOnceAndItsReplayPlantsTheFault) {
  folder.write("s.yaml", "sweep: {op: conv, dir: [fwd, bwd_data], dtype: f32, compute: none}");
  ASSERT_EQ(run("silent-tf32", "sweep s.yaml --cases 30 --dump tensors"), 1);
  const std::string out = folder.read("out");
  int printed = 0;
  for (auto at = out.find("dump:"); at != std::string::npos; at = out.find("dump:", at + 1)) {
    ++printed;
  }
  EXPECT_GT(printed, 0);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path("tensors")), {}),
            printed);
  EXPECT_THAT(out, HasSubstr("replay: env ASSAY_FAULT=silent-tf32 "));
}

TEST_F(SweepCommand, CasesCountProblemsThatANarrowBackendTakesWhateverTheJobs) {
  const std::string sweep = "sweep --cases 40 --set tier=small --set k=8 --jobs ";
  ASSERT_EQ(run("few-problems", sweep + "1"), 0) << folder.read("out");
  EXPECT_THAT(folder.read("out"), HasSubstr("40 passed"));
  EXPECT_THAT(folder.read("out"), HasSubstr("only plain row-major f32"));
  const std::string alone = records();
  ASSERT_EQ(run("few-problems", sweep + "3"), 0);
  EXPECT_EQ(records(), alone);
}

TEST_F(SweepCommand, AFailureThatNeedsAnEarlierProblemHasAReplayThatFails) {
  const std::string conv = " -p '{op: conv, ic: 1, oc: 1, input: 5, kernel: 2, ";
  const std::string first = conv + "pad_begin: 1}'", second = conv + "pad_end: 1}'";
  ASSERT_EQ(run("stale-plan", "check" + second), 0);
  for (const std::string& command : {"check -p '{op: gemm, m: 1, n: 1, k: 1}'" + first + second,
                                     std::string("sweep --op conv --set tier=small --fail-fast")}) {
    ASSERT_EQ(run("stale-plan", command), 1);
    const std::string out = folder.read("out");
    EXPECT_THAT(out, HasSubstr("it fails only after {op: conv"));
    const std::size_t replay = out.find(" check -p", out.find("replay: "));
    const std::string arguments = out.substr(replay, out.find('\n', replay) - replay);
    EXPECT_EQ(run("stale-plan", arguments), 1) << arguments;
    EXPECT_EQ(run("", arguments), 0) << arguments;
  }
}

TEST_F(SweepCommand, AFailureNamesTheContractThatASuiteOrAnOptionThenDeclares) {
  const std::string problem = " -p '{op: gemm, m: 4, n: 3, k: 5}'";
  ASSERT_EQ(run("over-read", "check" + problem), 1);
  EXPECT_THAT(records(), HasSubstr(R"("excused_by":"over_read: 16)"));
  EXPECT_EQ(run("over-read", "check --contract 'over_read: 12'" + problem), 0);
  folder.write("s.yaml", "contracts: [{backend: faulty, match: {op: gemm}, over_read: 8}]");
  ASSERT_EQ(run("over-read", "check s.yaml" + problem), 1);
  EXPECT_THAT(folder.read("out"), HasSubstr("--contract '{over_read: 8}'"));
  folder.write("s.yaml",
               "contracts: [{backend: faulty, over_read: 12}, {over_read: 4, alignment: 4}]");
  ASSERT_EQ(run("over-read", "check s.yaml" + problem), 0);
  EXPECT_THAT(records(), HasSubstr(R"("contract":{"alignment":4,"over_read":12})"));

  ASSERT_EQ(run("tail", "check -p '{op: gemm, m: 4, n: 3, k: 19}'"), 1);
  EXPECT_THAT(records(), testing::Not(HasSubstr("excused_by")));
  for (const char* bad : {"alignment: 24", "alignmnet: 32", "backend: faulty"}) {
    folder.write("s.yaml", fmt::format("contracts:\n- {{{}}}", bad));
    EXPECT_EQ(run("", "check s.yaml" + problem), 2);
    EXPECT_THAT(folder.read("out"), HasSubstr("s.yaml:2: "));
  }
}

TEST_F(SweepCommand, AKnownFailureOfOneCheckExcusesNoOther) {
  folder.write("s.yaml",
               "known_failures: [{check: leak}]\nproblems:\n- {op: gemm, m: 1, n: 1, k: 1}\n"
               "- {op: gemm, m: 1, n: 1, k: 19, post_ops: [abs]}");
  EXPECT_EQ(run("plan-leak", "check s.yaml"), 0) << folder.read("out");
  EXPECT_EQ(run("tail", "check s.yaml"), 1);
  folder.write("s.yaml", "known_failures: [{match: {check: laek}}]");
  EXPECT_EQ(run("", "check s.yaml"), 2);
  EXPECT_THAT(folder.read("out"), HasSubstr("did you mean 'leak'"));
}

TEST_F(SweepCommand, AFilterIsNeverIgnored) {
  folder.write("s.yaml", "sweep: {op: gemm}");
  EXPECT_EQ(run("", "sweep s.yaml --cases 2 --filter other"), 3);
  EXPECT_THAT(folder.read("out"), HasSubstr("No case was selected"));
  EXPECT_EQ(run("", "sweep --cases 2 --filter conv"), 2);
}

TEST_F(SweepCommand, ImpossibleRangesAreBadInputAndReplaceNothing) {
  folder.write("results", "precious");
  folder.write("s.yaml", "sweep:\n  op: gemm\n  dir: bwd_data\n");
  EXPECT_EQ(run("", "sweep s.yaml"), 2);
  EXPECT_THAT(folder.read("out"), HasSubstr("s.yaml:3: "));
  EXPECT_EQ(folder.read("results"), "precious");
}

}  // namespace
}  // namespace assay
