// The program as a user meets it: through a shell, by its exit code, its output and its files.
#include <set>

#include "harness/cli/testing.h"

namespace assay {
namespace {

TEST_F(Program, WritesAHeaderAndARecordForEachThreadCount) {
  write("net.yaml", "problems: [{name: \"a\\e[2J\", count: 3, op: gemm, m: 2, n: 3, k: 5}]");
  ASSERT_EQ(run("check net.yaml --threads 1,3 --threads 7 --seed 5 -v"), 0) << read("err");
  EXPECT_FALSE(has(read("out"), "\x1b"));
  const std::vector<Json> results = lines();
  ASSERT_EQ(results.size(), 4);
  EXPECT_EQ(results[0]["format"], 1);
  EXPECT_EQ(results[0]["seed"], 5);
  EXPECT_EQ(results[0]["backends"]["./mine.so"]["version"], "1.0");
  const Json wanted = {{"suite", "net"},        {"name", "a\x1b[2J"},   {"count", 3},
                       {"isa", "portable"},     {"threads", 7},         {"status", "pass"},
                       {"impl", "triple-loop"}, {"execution", "native"}};
  for (const auto& field : wanted.items()) EXPECT_EQ(results[3].at(field.key()), field.value());

  ASSERT_EQ(shell("assay list net.yaml --json"), 0);
  EXPECT_EQ(lines("out"), std::vector<Json>(1, results[3]["problem"]));
  EXPECT_EQ(shell("assay list -p \"$(assay list net.yaml --json)\" --json"), 0) << read("err");
  EXPECT_EQ(lines("out"), std::vector<Json>(1, results[3]["problem"]));
}

TEST_F(Program, EachMishapCostsOneCaseWhateverTheJobs) {
  const Texts statuses = {"pass",        "crash", "pass", "timeout", "fail",
                          "unsupported", "crash", "pass", "crash",   "pass"};
  for (const std::string jobs : {"1", "4"}) {
    EXPECT_EQ(run("check --timeout 1 --jobs " + jobs +
                  problems({1, kCrashes, 2, kHangs, kIsWrong, kDeclines, kExits, kChatters,
                            kOverReads, 3})),
              1);
    ASSERT_EQ(column("status"), statuses);
    EXPECT_EQ(column("signal")[1], "SIGABRT");
    EXPECT_EQ(column("impl")[1], "triple-loop");
    EXPECT_TRUE(has(column("message")[6], "exited with code 0"));
    EXPECT_TRUE(has(column("message")[8], "SIGSEGV"));
    EXPECT_TRUE(has(column("message")[8], "end of src"));
    EXPECT_TRUE(has(read("err"), "chatter"));
    EXPECT_FALSE(has(read("out"), "chatter"));
  }
}

TEST_F(Program, AVariableScalesTheDefaultTimeLimit) {
  const std::string check = " assay check --backend ./mine.so" + problems({kHangs});
  EXPECT_EQ(shell("ASSAY_TIMEOUT_SCALE=0.1" + check), 1);
  EXPECT_TRUE(has(read("out"), "timed out after 0.4 s"));
  EXPECT_EQ(shell("ASSAY_TIMEOUT_SCALE=0,1" + check), 2);
  EXPECT_TRUE(has(read("err"), "ASSAY_TIMEOUT_SCALE"));
}

TEST_F(Program, ResultsHoldAPluginsOwnName) {
  ASSERT_EQ(run("check" + problems({2})), 0);
  EXPECT_EQ(lines()[0]["backends"]["./mine.so"]["name"], "triple_loop");
}

TEST_F(Program, TheReplayCommandRepeatsAFailureFromAnyFolder) {
  ASSERT_EQ(run("check --seed 77 --schedule wrong --dump dumps" + problems({4})), 1);
  const Json first = lines()[1];
  EXPECT_EQ(first["wrong"]["where"], Json({0, 0, 1}));
  EXPECT_TRUE(has(read("out"), first["replay"]));
  EXPECT_TRUE(fs::exists(folder_ / first["dump"].get<std::string>()));
  ASSERT_EQ(shell("cd dumps; " + first["replay"].get<std::string>() + " --out ../results"), 1);
  EXPECT_EQ(lines()[1]["wrong"], first["wrong"]);
}

TEST_F(Program, BadUsageExitsWithTwoAndOverwritesNothing) {
  write("results", "precious");
  write("bad.yaml", "problems:\n  - {op: gemm, m: 2, n: 3, kk: 5}\n");
  write("torn.db", R"({"type": "tuning", "format": 1, "entr)");
  const std::string fine = problems({2});
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"check bad.yaml", "bad.yaml:2"},
      {"check absent.yaml", "absent.yaml"},
      {"check", "-p"},
      {"chekc", "'check'"},
      {"check --thread 2" + fine, "'--threads'"},
      {"check --threads 0" + fine, "--threads"},
      {"check --isa avx3" + fine, kVectorIsa},
      {"check --shard 3/2" + fine, "--shard"},
      {"check --case 2" + fine, "--case"},
      {"check --timeout nan" + fine, "--timeout"},
      {"check --memory-limit lots" + fine, "--memory-limit"},
      {"check --dump bad.yaml" + fine, "--dump"},
      {"check --db torn.db" + fine, "torn.db"},
      {"bench --cache tepid" + fine, "--cache"},
      {"bench --dtype f32,f33" + fine, "--dtype"},
      {"tune" + fine, "--db"},
      {"tune --db absent/db" + fine, "--db"}};
  for (const auto& mistake : mistakes) {
    EXPECT_EQ(run(mistake.first), 2) << mistake.first;
    EXPECT_TRUE(has(read("err"), mistake.second));
    EXPECT_EQ(read("results"), "precious") << mistake.first;
  }
  EXPECT_EQ(run("check --filter nothing" + fine), 3);
  EXPECT_EQ(read("results"), "precious");
  EXPECT_EQ(shell("assay check --out -" + fine), 2);
  const std::string suite = "problems: [" + problem(2) + "]";
  write("results", suite);
  EXPECT_EQ(run("check ./results"), 2);
  EXPECT_EQ(read("results"), suite);
}

TEST_F(Program, WhatIsNotAvailableExitsWithThree) {
  fs::copy_file(ASSAY_EMPTY_PLUGIN, folder_ / "empty.so");
  write("text.so", "not a library");
  const std::string check = "assay check" + problems({2}) + " --backend ";
  const std::vector<std::pair<std::string, std::string>> wishes = {
      {check + "nonesuch", "nonesuch"},
      {check + "gpu --isa gfx000", "backend 'gpu' is not available"},
      {check + "./absent.so", "No such file"},
      {check + "text.so", "cannot load"},
      {check + "empty.so", "assay_backend"},
      {"TEST_PLUGIN_NEWER=1 " + check + "mine.so", "version 99"},
      {check + "mine.so --isa " + kVectorIsa, "it is plain C++"},
      {check + "cpu --isa " + kForeignIsa, "another kind of processor"},
      {check + "mine.so --against nonesuch", "nonesuch"},
      {"TEST_PLUGIN_EMULATED=1 assay bench --backend mine.so" + problems({2}), "never timed"}};
  for (const auto& wish : wishes) {
    EXPECT_EQ(shell(wish.first), 3) << wish.first;
    EXPECT_TRUE(has(read("err"), wish.second));
  }
  EXPECT_EQ(run("check" + problems({kDeclines})), 3);
  EXPECT_EQ(run("check --filter nothing" + problems({2})), 3);
  EXPECT_EQ(run("check --isa all" + problems({2})), 0);
  EXPECT_TRUE(has(read("out"), "not available: " + kVectorIsa));
}

TEST_F(Program, WhatIsNotBuiltIsNamedWithItsCure) {
  fs::create_directory(folder_ / "plugins");
  for (const char* file : {"assay", "plugins/assay-worker"})
    fs::copy_file(fs::path(ASSAY_BINARY_DIR) / file, folder_ / file);
  write("plugins/configured.txt", "reference\nfile\n");
  write("kernels.py", "");
  ASSERT_EQ(shell("./assay info"), 0);
  EXPECT_TRUE(has(read("out"), "To get reference, file: run `cmake --build "));
  EXPECT_TRUE(has(read("out"), "To get gpu-sim: install Boost.Context"));
  for (const std::string backend : {"reference", "kernels.py"}) {
    EXPECT_EQ(shell("./assay check --backend " + backend + problems({2})), 3);
    EXPECT_TRUE(has(read("err"), "--target assay_with_plugins"));
  }
}

#ifdef __x86_64__

class Emulation : public Program {
  void SetUp() override {
    Program::SetUp();
    if (shell("assay info --backend cpu") != 0) GTEST_SKIP() << read("out");
  }
};

// --emulate makes these the same on every machine.
const std::string kEmulated = problems({2}) + " --emulate --isa avx512_core";

TEST_F(Emulation, EmulatedRecordsSaySoAndTheirReplaysStayEmulated) {
  ASSERT_EQ(shell("assay check --out results --isa portable,avx2" + kEmulated), 0);
  EXPECT_EQ(column("isa"), (Texts{"portable", "avx2", "avx512_core"}));
  EXPECT_EQ(column("execution"), (Texts{"native", "emulated", "emulated"}));

  ASSERT_EQ(shell("assay check --out results --require-support --schedule none" + kEmulated), 1);
  EXPECT_TRUE(has(column("replay")[0], " --emulate"));
}

TEST_F(Emulation, AllIsasMeansAllOrAnError) {
  ASSERT_EQ(shell("assay check --out results --isa all" + problems({2})), 0);
  const bool has_old_llvm = read("out").find("not available: avx2_vnni_2") != std::string::npos;
  EXPECT_GE(column("status").size(), has_old_llvm ? 8 : 10);

  EXPECT_EQ(shell("ASSAY_LLVM=./absent.so assay check --emulate --isa all" + problems({2})), 3);
  EXPECT_TRUE(has(read("err"), "libllvm22"));
  EXPECT_EQ(shell("ASSAY_LLVM=./absent.so assay check" + problems({2})), 0);
}

TEST_F(Emulation, DisassemblesForAnyIsa) {
  const std::string command = "assay disassemble -p '{op: gemm, m: 32, n: 32, k: 64}' ";
  ASSERT_EQ(shell(command + "--isa avx512_core"), 0);
  EXPECT_TRUE(has(read("out"), "vfmadd231ps zmm"));
  EXPECT_TRUE(has(read("out"), "  ret\n"));

  EXPECT_EQ(shell(command + "--isa avx2 --schedule none"), 3);
  EXPECT_TRUE(has(read("err"), "none"));
  EXPECT_EQ(shell(command + "--backend ./mine.so"), 3);
  EXPECT_TRUE(has(read("err"), "no `disassemble` function"));
}

#endif

TEST_F(Program, AProblemOverTheMemoryLimitIsNeverGreen) {
  const std::string huge = " -p '{op: gemm, m: 3000000, n: 3000000, k: 3000000}'";
  for (const std::string command : {"check", "bench --seconds 0.01"}) {
    EXPECT_EQ(run(command + huge + problems({2})), 3);
    EXPECT_EQ(column("status"), (Texts{"unsupported", "pass"}));
    EXPECT_TRUE(has(read("out"), "TiB"));
  }
  EXPECT_EQ(run("check --memory-limit 1M -p '{op: gemm, m: 1000, n: 1000, k: 1}'"), 3);
}

TEST_F(Program, AppliesKnownFailuresAndRequiredSupport) {
  write("known.yaml",
        "known_failures: [{backend: triple_loop, match: {n: 3}, reason: on purpose}]\n"
        "problems: [" +
            problem(kIsWrong) + "," + problem(kCrashes) + "," + problem(2) + "]");
  EXPECT_EQ(run("check known.yaml"), 0);
  EXPECT_EQ(column("status"), (Texts{"known_failure", "known_failure", "pass"}));
  EXPECT_TRUE(has(read("out"), "now passes"));

  write("required.yaml", "require_support: true\nproblems: [" + problem(kDeclines) + "]");
  EXPECT_EQ(run("check required.yaml"), 1);
  EXPECT_EQ(column("check"), Texts{"required-support"});
  EXPECT_EQ(shell(column("replay")[0]), 1);
}

TEST_F(Program, ShardsCoverEachCaseOnce) {
  std::multiset<int> rows;
  for (const std::string shard : {"1/3", "2/3", "3/3"}) {
    ASSERT_EQ(shell("assay list --json --shard " + shard + problems({1, 2, 3, 4, 5, 6, 7})), 0);
    EXPECT_GE(lines("out").size(), 2);
    for (const Json& line : lines("out")) rows.insert(line["m"].get<int>());
  }
  EXPECT_EQ(rows, (std::multiset<int>{1, 2, 3, 4, 5, 6, 7}));
  ASSERT_EQ(shell("assay list --json --case 2" + problems({7, 8, 9})), 0);
  EXPECT_EQ(Json::parse(read("out"))["m"], 8);
}

TEST_F(Program, AFullDiskIsAnErrorAndLeavesWholeRecords) {
  const std::string check = "assay check --backend mine.so" + problems({1, 2, 3, 4, 5, 6, 7, 8, 9});
  EXPECT_EQ(shell(check + " --out /dev/full"), 2);
  EXPECT_EQ(shell(check + " >/dev/full"), 1);
  EXPECT_EQ(shell("ulimit -f 8; " + check + " --out results"), 1);
  EXPECT_TRUE(has(read("err"), "cannot write the results"));
  EXPECT_TRUE(read("results").ends_with("}\n"));
  EXPECT_LT(column("status").size(), 9);
}

TEST_F(Program, CtrlCKeepsWhatFinishedAndLeavesNoWorker) {
  const auto [run, worker] = start_hanging_run();
  kill(run, SIGINT);
  EXPECT_EQ(finish(run), 130);
  EXPECT_EQ(column("status"), Texts{"pass"});
  EXPECT_TRUE(has(read("out"), "INTERRUPTED"));
  EXPECT_TRUE(goes_away(worker));
}

TEST_F(Program, AWorkerDiesWithAKilledSupervisor) {
  const auto [run, worker] = start_hanging_run();
  kill(run, SIGKILL);
  EXPECT_EQ(finish(run), -SIGKILL);
  EXPECT_EQ(column("status"), Texts{"pass"});
  EXPECT_TRUE(goes_away(worker));
}

TEST_F(Program, APluginsChildrenDieWithAKilledSupervisor) {
  for (const char* options : {"", " --in-process"}) {
    write("err", "");
    const auto [run, child] = start_hanging_run(kLeavesAChild, options);
    kill(run, SIGKILL);
    finish(run);
    EXPECT_TRUE(goes_away(child)) << options;
  }
}

TEST_F(Program, ACrashNamesItsFunctionAndLine) {
  ASSERT_EQ(run("check" + problems({kCrashes, kOverReads})), 1);
  for (const Json& crash : {lines().at(1), lines().at(2)}) {
    EXPECT_TRUE(has(crash.at("message"),
                    "; in run(void*, AssayCall const*, AssayText*) at test_plugin.cpp:"));
    EXPECT_TRUE(has(crash.at("backtrace").back(), "test_plugin.cpp:"));
    EXPECT_TRUE(has(read("out"), crash.at("backtrace").front()));
  }
  // Without the tool, the place in the file is still known.
  ASSERT_EQ(shell("PATH=" + shell_quote(ASSAY_BINARY_DIR) + " assay check --backend ./mine.so" +
                  problems({kOverReads})),
            1);
  EXPECT_TRUE(has(read("out"), "(mine.so+0x"));
}

TEST_F(Program, InProcessRunsTheKernelInTheProgramItself) {
  write("mine.env", "TEST_PLUGIN_VERSION=from the file");
  EXPECT_EQ(run("check --in-process --isa portable --jobs 2" + problems({2, kIsWrong, 3})), 1);
  EXPECT_EQ(column("status"), (Texts{"pass", "fail", "pass"}));
  EXPECT_EQ(lines().at(0)["backends"]["./mine.so"]["version"], "from the file");
  EXPECT_EQ(shell("ulimit -c 0; exec assay check --in-process --backend ./mine.so" +
                  problems({kOverReads})),
            -SIGSEGV);
  write("mine.env", "TEST_PLUGIN_RUNS_EXIT_HANDLERS=1");
  EXPECT_EQ(run("check --in-process" + problems({kExits})), 1);
  EXPECT_TRUE(has(read("err"), "the backend ended the process"));
  EXPECT_EQ(run("check --in-process --backend cpu" + problems({2})), 2);
}

TEST_F(Program, ABackendsOwnAllocationsCountAgainstTheMemoryLimit) {
  EXPECT_EQ(run("check --memory-limit 64M --require-support --timeout 60" + problems({kHoards, 2})),
            3);
  EXPECT_EQ(column("status"), (Texts{"unsupported", "pass"}));
  EXPECT_TRUE(has(read("out"), "the backend's own allocations"));
}

TEST_F(Program, AChildsAllocationsCountButNotWhatItInherits) {
  EXPECT_EQ(run("check --memory-limit 64M --timeout 60" + problems({kChildHoards, kChildrenShare})),
            3);
  EXPECT_EQ(column("status"), (Texts{"unsupported", "pass"}));
}

TEST_F(Program, ASweepEndsThoughAllThatIsTakenIsOverTheMemoryLimit) {
  write("space.yaml", "sweep: {op: gemm, m: [" + std::to_string(kDeclines) + ", " +
                          std::to_string(kHoards) + "], n: 3, k: 5, dtype: f32}");
  write("mine.env", "TEST_PLUGIN_SOUND=1");
  EXPECT_EQ(shell("timeout 120 assay sweep space.yaml --backend ./mine.so --cases 6 --jobs 1"
                  " --memory-limit 32M --timeout 60"),
            3);
  EXPECT_TRUE(has(read("out"), "the backend's own allocations"));
}

// The quota is a file in a mount namespace of the test's own.
TEST_F(Program, TheDefaultThreadCountFollowsACpuQuota) {
  write("limited", R"(mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && mkdir cpu &&
echo 50000 100000 | tee cpu.max > cpu/cpu.max && cd "$OLDPWD" && exec "$@")");
  const std::string limited = "unshare --map-root-user --mount sh limited ";
  if (shell(limited + "true") != 0) GTEST_SKIP() << "needs user namespaces";
  ASSERT_EQ(shell(limited + "assay check --backend ./mine.so --out results" + problems({2})), 0);
  EXPECT_EQ(lines().at(1).at("threads"), 1);
}

#ifndef __SANITIZE_ADDRESS__  // It reserves terabytes.
TEST_F(Program, ThreadsThatFindNoRoomAreNotTheKernelsFault) {
  const std::string sweep =
      "assay sweep --op gemm --set m=128 --set n=128 --set k=128 --set dtype=f32 --cases 4"
      " --threads 16 --jobs 1 --save found.yaml";
  const std::string check = "assay check -p '{op: gemm, m: 128, n: 128, k: 128}' --threads 2";
  for (const std::string& command :
       {"ulimit -v 60000; " + sweep, "ulimit -d 40000; " + sweep, "ulimit -v 30000; " + check}) {
    EXPECT_EQ(shell(command), 3) << command << read("out") << read("err");
    EXPECT_FALSE(fs::exists(folder_ / "found.yaml"));
  }
}

TEST_F(Program, ACrashUnderARoomyLimitStaysACrash) {
  EXPECT_EQ(shell("ulimit -v 1000000; assay check --backend ./mine.so --out results" +
                  problems({kCrashes, kExits, kOverReads, 2})),
            1);
  EXPECT_EQ(column("status"), (Texts{"crash", "crash", "crash", "pass"}));
}

TEST_F(Program, PeaksThatFindNoRoomEndTheBenchmark) {
  for (const std::string threads : {"1", "16"}) {
    EXPECT_EQ(shell("ulimit -v 40000; timeout 60 assay bench --backend ./mine.so --seconds 0.01" +
                    problems({2}) + " --threads " + threads),
              3)
        << read("err");
  }
}

TEST_F(Program, MemoryThatTheHarnessCannotReserveIsNotTheKernelsFault) {
  write("space.yaml",
        "sweep: {op: gemm, m: 2, n: 3, k: 5, batch: 1, order: row, trans_a: false,"
        " lda: 400000000, dtype: f32}");
  EXPECT_EQ(shell("ulimit -v 1000000; assay sweep space.yaml --backend reference --cases 3 --jobs 1"
                  " --save found.yaml"),
            3)
      << read("out") << read("err");
  EXPECT_TRUE(has(read("out"), "cannot reserve"));
  EXPECT_FALSE(fs::exists(folder_ / "found.yaml"));
}
#endif

TEST_F(Program, ADumpThatDoesNotFitLeavesTheFailuresMessage) {
  ASSERT_EQ(shell("ulimit -f 16; assay check --backend ./mine.so --schedule wrong --dump dumps"
                  " --out results -p '{op: gemm, m: 64, n: 64, k: 64}'"),
            1);
  EXPECT_TRUE(lines().at(1).contains("wrong"));
  EXPECT_TRUE(has(read("out"), "the tensors were not dumped"));
  EXPECT_TRUE(fs::is_empty(folder_ / "dumps"));
}

TEST_F(Program, APluginsEnvFileReachesItsWorker) {
  write("mine.env", "# A comment\r\nTEST_PLUGIN_VERSION=from the file\r\n");
  EXPECT_EQ(shell("assay info --backend mine.so"), 0);
  EXPECT_TRUE(has(read("out"), "from the file\n"));
}

TEST_F(Program, BenchTimesAWrongPeerButNotAWrongBackend) {
  EXPECT_EQ(run("bench --against mine.so --seconds 0.01 --threads 1" + problems({2, kIsWrong})), 1);
  ASSERT_EQ(column("status"), (Texts{"pass", "pass", "fail", "fail"}));
  const std::vector<Json> results = lines();
  EXPECT_GT(results[0]["peaks"][0]["flops_per_s"], 0);
  EXPECT_EQ(results[1]["flops"], 2 * 2 * 3 * 5);
  EXPECT_EQ(results[1]["bytes"], 4 * (2 * 5 + 5 * 3 + 2 * 3));
  EXPECT_EQ(results[1]["samples_s"].size(), results[2]["samples_s"].size());
  EXPECT_FALSE(results[3].contains("median_s"));
  EXPECT_GT(results[4]["median_s"], 0);
}

TEST_F(Program, ATunedPeerRunsItsFastestScheduleThatDoesNotCrash) {
  write("mine.env", "TEST_PLUGIN_SLEEPY=1\n");
  EXPECT_EQ(run("bench --against mine.so --tune-peers --seconds 0.01 --threads 1" + problems({2})),
            0);
  EXPECT_EQ(column("schedule"), (Texts{"", "right"}));
  EXPECT_EQ(column("status"), (Texts{"pass", "pass"}));
}

TEST_F(Program, APeersCrashLeavesTheExitCodeAlone) {
  EXPECT_EQ(
      run("bench --against mine.so --schedule right --cache cold --seconds 0.01" + problems({2})),
      0);
  EXPECT_EQ(column("schedule"), (Texts{"right", ""}));
  EXPECT_EQ(column("cache"), (Texts{"cold", "cold"}));
  EXPECT_EQ(shell("assay bench --backend reference --against mine.so --isa portable --seconds 0.01"
                  " --out results" +
                  problems({kCrashes})),
            0);
  EXPECT_EQ(column("status"), (Texts{"pass", "crash"}));
}

TEST_F(Program, TuneStoresOnlyACheckedWinnerAndMerges) {
  EXPECT_EQ(run("tune --db one.db --threads 1" + problems({2})), 1);
  EXPECT_EQ(column("schedule"), (Texts{"", "crashing", "wrong", "right"}));
  EXPECT_EQ(column("status"), (Texts{"pass", "crash", "fail", "pass"}));
  Json database = Json::parse(read("one.db"));
  ASSERT_EQ(database["entries"].size(), 1);
  EXPECT_EQ(database["entries"][0]["schedule"], "right");

  database["entries"][0]["threads"] = 2;
  write("two.db", database.dump());
  EXPECT_EQ(shell("assay tune --db all.db --merge one.db --merge two.db"), 0);
  EXPECT_EQ(Json::parse(read("all.db"))["entries"].size(), 2);
}

TEST_F(Program, FitStoresPricesJustWhenItSaysSo) {
  for (const std::string bad : {"", "--db absent/db", "--db db --isa all", "--db db --threads 1,2"})
    EXPECT_EQ(shell("assay fit " + bad), 2) << bad;
  EXPECT_EQ(shell("assay fit --db fit.db --isa portable"), 3);
  ASSERT_EQ(shell("assay fit --db fit.db --threads 1 --seconds 0.5"), 0) << read("err");
  EXPECT_TRUE(has(read("out"), "choice over fastest"));
  const bool stored = has(read("out"), "Stored the fitted prices");
  ASSERT_EQ(fs::exists(folder_ / "fit.db"), stored);
  if (!stored) return;
  EXPECT_GT(Json::parse(read("fit.db")).at("prices").at(0).at("cycles").at("tile"), 0);
}

TEST_F(Program, CheckAndTuneChooseByTheDatabasesPrices) {
  const std::string layer = " --threads 1 --out results -p '{op: gemm, m: 48, n: 64, k: 64}'";
  ASSERT_EQ(shell("assay tune --seconds 0.01 --db plain.db" + layer), 0) << read("err");
  const std::string usual = column("impl").at(0);
  const Json entry = Json::parse(read("plain.db")).at("entries").at(0);
  const Json prices = {{"machine", entry.at("machine")},
                       {"isa", entry.at("isa")},
                       {"cycles", {{"tile", 1e6}, {"shared_load", 1e6}, {"retired", 1}}}};
  write("priced.db",
        R"({"type": "tuning", "format": 1, "entries": [], "prices": [)" + prices.dump() + "]}");
  ASSERT_EQ(shell("assay check --db priced.db" + layer), 0) << read("err");
  const std::string priced = column("impl").at(0);
  EXPECT_NE(priced, usual);

  ASSERT_EQ(shell("assay tune --seconds 0.01 --db priced.db" + layer), 0) << read("err");
  EXPECT_EQ(column("impl").at(0), priced);
  EXPECT_EQ(Json::parse(read("priced.db")).at("prices").size(), 1);
  EXPECT_NE(shell("ls priced.db.*"), 0);
}

TEST_F(Program, TuneReportsNoGainForTheDefault) {
  ASSERT_EQ(shell("TEST_PLUGIN_SOUND=1 assay tune --backend ./mine.so --db one.db --threads 1"
                  " --seconds 0.1 --out results" +
                  problems({2})),
            0);
  EXPECT_TRUE(has(read("out"), "default  right"));
  const Json entry = Json::parse(read("one.db"))["entries"].at(0);
  EXPECT_EQ(entry.at("seconds"), entry.at("default_seconds"));
  EXPECT_EQ(lines().at(1).at("median_s"), lines().at(2).at("median_s"));
}

TEST_F(Program, ImportWritesASuiteOrLeavesTheOldOne) {
  write("batch", "--dt=f32,f64 2x3:3x4\n");
  ASSERT_EQ(shell("assay import - -o suite.yaml < batch"), 0);
  EXPECT_TRUE(has(read("err"), "there is no type 'f64'"));
  const std::string suite = read("suite.yaml");
  EXPECT_TRUE(has(suite, "{op: gemm, m: 2, n: 4, k: 3, constant_weights: true}"));
  EXPECT_EQ(shell("assay import --strict batch -o suite.yaml"), 2);
  EXPECT_EQ(shell("echo nothing | assay import - -o suite.yaml"), 2);
  EXPECT_EQ(shell("echo --dt=f64 2x3:3x4 | assay import - -o suite.yaml"), 3);
  EXPECT_EQ(shell("assay import batch -o ./batch"), 2);
  EXPECT_EQ(read("suite.yaml"), suite);

  EXPECT_EQ(shell("assay export --to miopen suite.yaml"), 0);
  EXPECT_TRUE(has(read("out"), "MIOpenDriver gemm -m 2 -n 4 -k 3"));
  EXPECT_EQ(shell("assay export --to miopen suite.yaml --set post_ops=relu"), 3);
}

}  // namespace
}  // namespace assay
