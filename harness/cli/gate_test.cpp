// A green must be earned: runs that checked nothing, or little, through the program.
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

}  // namespace
}  // namespace assay
