// No command loses a user's file, and files that an earlier release wrote still open.
#include <map>

#include "harness/cli/testing.h"

namespace assay {
namespace {

class Files : public Program {
 protected:
  void expect_kept(const std::string& name, const std::string& command, const std::string& said) {
    const std::string before = read(name);
    EXPECT_EQ(shell(command), 2) << command;
    EXPECT_TRUE(has(read("err"), said));
    EXPECT_EQ(read(name), before) << command;
  }

  const std::string check_ = "assay check --backend ./mine.so" + problems({2});
};

TEST_F(Files, ResultsNeverTakeTheirRunsOwnInputs) {
  write("rules.yaml", "known_failures: [{match: {m: 99}}]");
  write("space.yaml", "sweep: {op: gemm}");
  write("mine.env", "A=1");
  ASSERT_EQ(shell(check_ + " --schedule wrong --dump .; mv *.safetensors data; ln -s data link"),
            0);
  write("suite.yaml",
        "include: [rules.yaml, space.yaml]\nproblems: [{name: a, op: gemm, m: 2, n: 3,"
        " k: 5, data: data}, {name: b, op: gemm, m: 1, n: 1, k: 1}]");
  for (const std::string input : {"rules.yaml", "space.yaml", "mine.env", "mine.so", "link"}) {
    expect_kept(input, check_ + " suite.yaml --filter b --out " + input, "is an input");
  }
  expect_kept("rules.yaml", "assay sweep suite.yaml --out rules.yaml", "is an input");
  expect_kept("data", "assay sweep suite.yaml --cases 1 --out data", "is an input");
  expect_kept("new", "assay tune --db new --out ./new" + problems({2}), "is an input");
}

TEST_F(Files, ResultsNeverTakeThePlaceOfCode) {
  write("helper.py", "OFF = 0");
  fs::copy_file(folder_ / "mine.so", folder_ / "library");
  for (const std::string code : {"helper.py", "library"})
    expect_kept(code, check_ + " --out " + code, "a library or a module");
}

TEST_F(Files, ASuiteMayComeThroughAPipe) {
  write("suite.yaml", "problems: [" + problem(2) + "]");
  EXPECT_EQ(shell("cat suite.yaml | " + check_ + " /dev/stdin --out results"), 0) << read("err");
  EXPECT_EQ(column("status"), (Texts{"pass", "pass"}));
}

TEST_F(Files, ResultsInUtf16AreReadButNotResumed) {
  ASSERT_EQ(shell(check_ + " --out results && iconv -t UTF-16 results > wide"), 0);
  EXPECT_EQ(shell("assay report wide -o again.jsonl && assay report results --format jsonl | cmp - "
                  "again.jsonl"),
            0)
      << read("err");
  expect_kept("wide", check_ + " --out wide --resume", "UTF-8");
}

TEST_F(Files, AnImportNeverTakesAFileThatItIncludes) {
  write("shapes", "2x3:3x4\n");
  write("batch", "--batch=shapes\n");
  expect_kept("shapes", "assay import --from benchdnn-matmul batch -o shapes", "one of the inputs");
  expect_kept("shapes", "assay import --from benchdnn-matmul - -o shapes < shapes",
              "one of the inputs");
}

TEST_F(Files, AReportNeverTakesAFileThatItReachesByALink) {
  ASSERT_EQ(shell("mkdir parts links; " + check_ + " --out parts/1.jsonl && cp parts/1.jsonl kept" +
                  " && ln -s parts/1.jsonl latest.jsonl && ln -s ../kept links/1.jsonl"),
            0);
  expect_kept("latest.jsonl", "assay report parts --format md -o latest.jsonl", "of the inputs");
  expect_kept("kept", "assay report links --format md -o kept", "of the inputs");
}

TEST_F(Files, ALogIsNotReplacedByItsName) {
  ASSERT_EQ(shell(check_ + " --out results > results"), 0);
  write("log", "earlier\n");
  expect_kept("log", check_ + " --out log >> log", "being appended to");
  expect_kept("log", "assay report results --format md -o log >> log", "being appended to");
}

TEST_F(Files, ReadOnlyOnesStay) {
  write("batch", "2x3:3x4\n");
  write("kept.yaml", "problems: []\n");
  const std::string tune = "assay tune --seconds 0.01 --db kept.db" + problems({2});
  ASSERT_EQ(shell(check_ + " --out results && " + tune + " && chmod a-w results kept.*"), 0);
  expect_kept("results", check_ + " --out results", "read-only");
  expect_kept("results", check_ + " --out results --resume", "read-only");
  expect_kept("kept.yaml", "assay report results --format md -o kept.yaml", "read-only");
  expect_kept("kept.yaml", "assay import --from benchdnn-matmul batch -o kept.yaml", "read-only");
  expect_kept("kept.yaml", "assay sweep --cases 1 --save kept.yaml", "read-only");
  expect_kept("kept.db", tune, "read-only");
}

TEST_F(Files, ALogIsAppendedToThroughAnyDescriptor) {
  ASSERT_EQ(shell(check_ + " --out results"), 0);
  const std::string report = "assay report results --format jsonl -o ";
  for (const std::string& command :
       {report + "/dev/stdout >> log", report + "/dev/fd/7 7>> log",
        report + "/proc/thread-self/fd/1 >> log", check_ + " --out /dev/stdout >> log"}) {
    write("log", "\"earlier\"\n");
    EXPECT_EQ(shell(command), 0) << command;
    ASSERT_EQ(lines("log").size(), 3) << command;
    EXPECT_EQ(lines("log")[0], "earlier");
  }
}

TEST_F(Files, ResultsThatARunIsWritingAreNotReplaced) {
  ASSERT_EQ(shell(check_ + " --out other"), 0);
  const pid_t first = start_hanging_run().first;
  expect_kept("results", check_ + " --out results", "another run is writing");
  expect_kept("results", "assay report other --format jsonl -o results", "another run is writing");
  kill(first, SIGKILL);
  finish(first);
  EXPECT_EQ(shell(check_ + " --out results"), 0);
}

TEST_F(Files, ClosedStreamsPutNoTextInTheResults) {
  for (const std::string closing : {" >&-", " 2>&-", " <&- >&- 2>&-"}) {
    EXPECT_EQ(shell(check_ + problems({kChatters}) + " -v --out results" + closing), 0) << closing;
    EXPECT_EQ(column("status"), (Texts{"pass", "pass"}));
  }
}

// The folder released/ holds what version 0.1.0 wrote, with the host and the paths changed. Its
// results are of test_plugin.cpp and of `cpu`.
class Released : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    fs::copy(ASSAY_SOURCE_DIR "/harness/cli/released", folder_);
  }

  // Later versions may add fields, at any depth.
  static void expect_all_of(const std::vector<Json>& old, const std::vector<Json>& now) {
    ASSERT_EQ(now.size(), old.size());
    ASSERT_FALSE(old.empty());
    for (const Json& change : Json::diff(old, now)) EXPECT_EQ(change.at("op"), "add") << change;
  }
};

TEST_F(Released, ResultsKeepEveryFieldAndTheirVerdicts) {
  for (const auto& [name, verdict] : std::map<std::string, int>{
           {"check.jsonl", 1}, {"sweep.jsonl", 1}, {"bench.jsonl", 0}, {"tune.jsonl", 0}}) {
    SCOPED_TRACE(name);
    ASSERT_EQ(shell("assay report --gate --format jsonl " + name), verdict) << read("err");
    std::vector<Json> old = lines(name);
    old[0].erase("finished");  // A merged file has a count in its place.
    expect_all_of(old, lines("out"));
    EXPECT_EQ(shell("assay report -o page.html " + name), 0) << read("err");
    const int compared = name == "sweep.jsonl" ? 3 : 0;  // It holds only failures.
    EXPECT_EQ(shell("assay compare " + name + " " + name), compared) << read("err");
  }
}

TEST_F(Released, SuitesGiveTheSameProblems) {
  ASSERT_EQ(shell("assay list written.yaml saved.yaml --json"), 0) << read("err");
  expect_all_of(lines("listed.json"), lines("out"));
}

TEST_F(Released, ADumpIsJudgedAsItWas) {
  const std::string dump = " -p '{op: gemm, m: 15, n: 3, k: 2, data: dump.safetensors}'";
  EXPECT_EQ(shell("assay check --backend file" + dump), 1);
  EXPECT_TRUE(has(read("out"), "dst[0, 0, 1] is 1061, expected 1060"));
  EXPECT_EQ(shell("assay check --backend reference" + dump), 0);
}

TEST_F(Released, ATuningDatabaseKeepsItsEntriesAndItsSchedulesBuild) {
  ASSERT_EQ(shell("assay tune --db merged.db --merge tuned.db"), 0) << read("err");
  const Json entries = Json::parse(read("tuned.db")).at("entries");
  expect_all_of({entries}, {Json::parse(read("merged.db")).at("entries")});
  for (const Json& entry : entries) {
    EXPECT_EQ(shell("assay check --require-support --threads 1 --db tuned.db --isa " + kVectorIsa +
                    " -p " + shell_quote(entry.at("problem").get<std::string>()) + " --schedule " +
                    shell_quote(entry.at("schedule").get<std::string>())),
              0)
        << read("out");
  }
}

}  // namespace
}  // namespace assay
