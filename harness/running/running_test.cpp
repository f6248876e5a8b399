// The parts of a run that need no worker. harness/cli/program_test.cpp covers those that do.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <latch>
#include <numeric>

#include "harness/running/jobs.h"
#include "harness/running/plugin_files.h"
#include "harness/running/replay.h"
#include "harness/running/speed_limit.h"
#include "harness/running/system/control_groups.h"
#include "harness/running/system/machine.h"
#include "harness/running/workers/protocol.h"
#include "harness/running/workers/wire.h"

namespace assay {
namespace {

std::vector<Index> numbers_below(Index count) {
  std::vector<Index> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

TEST(Jobs, DeliverInOrderThoughTheFirstFinishesLast) {
  std::latch others(20);
  std::vector<Index> delivered;
  run_in_order({}, 3, 21, [&](Index number, Runner&) -> Delivery {
    number == 0 ? others.wait() : others.count_down();
    return [&delivered, number] {
      delivered.push_back(number);
      return true;
    };
  });
  EXPECT_EQ(delivered, numbers_below(21));
}

TEST(Jobs, StopWhenADeliverySaysSo) {
  std::vector<Index> delivered;
  run_in_order({}, 4, std::numeric_limits<Index>::max(), [&](Index number, Runner&) -> Delivery {
    return [&delivered, number] {
      delivered.push_back(number);
      return number < 9999;
    };
  });
  EXPECT_EQ(delivered, numbers_below(10000));
}

TEST(Jobs, ThrowOnceTheEarlierResultsAreDelivered) {
  std::vector<Index> delivered;
  const auto work = [&](Index number, Runner&) -> Delivery {
    if (number == 50) throw std::domain_error("fifty");
    return [&delivered, number] {
      delivered.push_back(number);
      return true;
    };
  };
  EXPECT_THROW(run_in_order({}, 4, 100, work), std::domain_error);
  EXPECT_EQ(delivered, numbers_below(50));
}

TEST(ShellQuote, GivesTheShellBackEveryByte) {
  std::string every_byte(255, '\0');
  std::iota(every_byte.begin(), every_byte.end(), 1);
  for (const std::string& word :
       {std::string(), std::string("=1+1<b>&| it's $(x) `y` \\ * ~ é"), every_byte}) {
    const std::string quoted = shell_quote(word);
    EXPECT_EQ(printable(quoted), quoted);
    const std::string script = "printf '[%s]' " + quoted;
    std::FILE* pipe = popen(shell_command({"bash", "-c", script}).c_str(), "r");
    std::string echoed(1000, '\0');
    echoed.resize(std::fread(echoed.data(), 1, echoed.size(), pipe));
    pclose(pipe);
    EXPECT_EQ(echoed, "[" + word + "]");
  }
}

TEST(Wire, CarriesAReplyAndRefusesEveryShorterMessage) {
  const std::string bytes = wire::encode(Reply{
      .verdict = {.mismatch = Mismatch{.where = {1, 2}, .pattern = "a border"}, .sampled = 0.5},
      .schedules = {"a", "", "c"}});
  const auto reply = wire::decode<Reply>(bytes);
  EXPECT_EQ(reply.verdict.mismatch.value().where, (Dims{1, 2}));
  EXPECT_EQ(reply.verdict.mismatch.value().pattern, "a border");
  EXPECT_EQ(reply.verdict.sampled, 0.5);
  EXPECT_EQ(reply.schedules, (std::vector<std::string>{"a", "", "c"}));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(wire::decode<Reply>(bytes.substr(0, size)), std::length_error);
  }
}

TEST(ControlGroups, GiveTheTightestLimitsOfEitherVersion) {
  namespace fs = std::filesystem;
  std::string pattern = fs::temp_directory_path() / "assay-groups-XXXXXX";
  const fs::path root = mkdtemp(pattern.data());
  const auto write = [&](const std::string& name, const std::string& text) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  };
  const auto limits = [&](const std::string& membership) {
    write("membership", membership);
    return control_group_limits(root / "membership", root);
  };
  write("job/cpu.max", "250000 100000");
  write("job/step/cpu.max", "max 100000");
  write("job/memory.max", "max");
  write("job/step/memory.max", "4096");
  EXPECT_EQ(limits("0::/job/step").cores, 3);
  EXPECT_EQ(limits("0::/job/step").memory_bytes, 4096);
  EXPECT_EQ(limits("0::/").cores, GroupLimits().cores);

  write("cpu/cpu.cfs_quota_us", "-1");
  write("cpu/cpu.cfs_period_us", "100000");
  write("cpu/box/cpu.cfs_quota_us", "50000");
  write("cpu/box/cpu.cfs_period_us", "100000");
  write("memory/box/memory.limit_in_bytes", "8192");
  EXPECT_EQ(limits("2:cpu,cpuacct:/box\n1:memory:/box").cores, 1);
  EXPECT_EQ(limits("2:cpu,cpuacct:/box\n1:memory:/box").memory_bytes, 8192);
  EXPECT_EQ(limits("2:cpu,cpuacct:/").cores, GroupLimits().cores);
  fs::remove_all(root);
}

TEST(SpeedLimit, WarnsOnlyOfWhatNothingExplains) {
  const auto warns = [](const Problem& problem, double times_the_peak,
                        const std::string& impl = "") {
    Record record{.isa = "avx2", .impl = impl};
    record.timing = {.median_s = 1, .flops = times_the_peak * 1e9, .peak_flops_per_s = 1e9};
    warn_past_peak(record, problem);
    return !record.notices.empty();
  };
  const Problem plain{.geometry =
                          Convolution{.ic = 8, .oc = 8, .axes = {{.input = 9, .kernel = 3}}}};
  EXPECT_FALSE(warns(plain, 1.1));
  EXPECT_TRUE(warns(plain, 2.39));
  EXPECT_FALSE(warns(plain, 2.39, "Winograd F(4,3)"));
  EXPECT_TRUE(warns(plain, 25, "Winograd F(4,3)"));

  Problem fast = plain, narrow = plain, padded = plain;
  fast.math = Math::fast;
  narrow.types.src = DataType::u8;
  // One tap in three meets the input.
  std::get<Convolution>(padded.geometry).axes = {{.kernel = 3, .pad_begin = 1, .pad_end = 1}};
  for (const Problem& explained : {fast, narrow, padded}) {
    EXPECT_FALSE(warns(explained, 3));
    EXPECT_TRUE(warns(explained, 25));
  }
  EXPECT_TRUE(warns(padded, 4));
}

TEST(WorkerEnvironment, PrependsToTheLibraryPathAndReplacesTheRest) {
  setenv("LD_LIBRARY_PATH", "/users", 1);
  setenv("ASSAY_TEST_KEY", "old", 1);
  const auto environment =
      worker_environment("absent.so", {"LD_LIBRARY_PATH=/peers", "ASSAY_TEST_KEY=new"});
  const auto count = [&](const char* setting) {
    return std::count(environment.begin(), environment.end(), setting);
  };
  EXPECT_EQ(count("LD_LIBRARY_PATH=/peers:/users"), 1);
  EXPECT_EQ(count("ASSAY_TEST_KEY=new"), 1);
  EXPECT_EQ(count("ASSAY_TEST_KEY=old"), 0);
}

#if defined(__x86_64__)
TEST(NativeIsas, AgreeWithTheCompilersRuntime) {
  const std::vector<std::string> isas = native_isas();
  const auto has = [&](const char* isa) { return std::count(isas.begin(), isas.end(), isa) == 1; };
  EXPECT_TRUE(has("portable"));
  EXPECT_EQ(has("avx2"), __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));
  EXPECT_EQ(has("avx512_core"), __builtin_cpu_supports("avx512bw") != 0);
}
#endif

}  // namespace
}  // namespace assay
