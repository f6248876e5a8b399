#include "harness/generating/generators.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <future>
#include <set>

#include "harness/generating/shrinking.h"
#include "harness/suites/keys.h"
#include "harness/suites/suite.h"
#include "harness/suites/testing.h"
#include "problems/ops/extensions.h"
#include "problems/ops/signature.h"

namespace assay {
namespace {

Ranges ranges_of(const std::string& section) {
  const ScratchFolder folder;
  return load_sweeps({.suites = {folder.write("s.yaml", "sweep: " + section)}}).at(0).ranges;
}

Problem problem_of(const std::string& text) { return load_cases({.problems = {text}})[0].problem; }

TEST(Generators, ASeedAndANumberDecideACase) {
  std::set<std::string> distinct;
  for (Index number = 0; number < 50; ++number) {
    EXPECT_EQ(generate_case({}, 1, number).problem, generate_case({}, 1, number).problem);
    for (const int seed : {1, 2})
      distinct.insert(to_string(generate_case({}, seed, number).problem));
  }
  EXPECT_EQ(distinct.size(), 100);
}

TEST(Generators, EveryProblemMatchesARuleOfItsOwnKeys) {
  const Ranges ranges = ranges_of("{extensions: some}");
  for (Index number = 0; number < 500; ++number) {
    const Problem problem = generate_case(ranges, 1, number).problem;
    Value match = full_fields(problem);
    for (Value& value : match.items) value = Value::of_list({value});
    const Case subject{.problem = problem,
                       .expectations = std::make_shared<Expectations>(
                           Expectations{.known_failures = {{.match = match}}})};
    EXPECT_TRUE(find_known_failure(subject, "cpu", "avx2")) << to_string(problem);
  }
}

TEST(Generators, ThreadsDrawWhatOneWouldAlone) {
  const auto draw = [] {
    std::vector<Problem> drawn;
    for (Index number = 0; number < 1000; ++number)
      drawn.push_back(generate_case({}, 1, number).problem);
    return drawn;
  };
  auto other = std::async(std::launch::async, draw);
  const std::vector<Problem> mine = draw();
  EXPECT_EQ(other.get(), mine);
  EXPECT_EQ(draw(), mine);
}

TEST(Generators, TheDefaultSweepVariesEveryKeyAndItsProblemsReadBack) {
  std::set<std::string> keys = {"auto_pad", "preset"};  // Which are resolved to other keys.
  std::set<DataType> types;
  Index plain = 0;
  constexpr Index kCases = 2000;
  for (Index number = 0; number < kCases; ++number) {
    const Problem problem = generate_case({}, 0, number).problem;
    ASSERT_EQ(problem_of(to_string(problem)), problem);
    const Value fields = brief_fields(problem);
    keys.insert(fields.keys.begin(), fields.keys.end());
    types.insert(problem.types.dst);
    plain += fields.find("dtype") == nullptr && problem.post_ops.empty() ? 1 : 0;
  }
  EXPECT_EQ(keys.size(), problem_keys().size());
  EXPECT_EQ(types.size(), kStoredTypes.size());
  EXPECT_GT(plain, kCases / 4);
}

TEST(Generators, RangesHold) {
  const Ranges ranges = ranges_of(
      "{dtype: [bf16, 'u8:s8:u8'], ic: {min: 5, max: 9}, kernel: [1x3, [2, 2]], pad: 1, "
      "input: {min: 4, max: 6}, post_ops: [], threads: [3, 6]}");
  std::set<Index> channels;
  for (Index number = 0; number < 200; ++number) {
    const auto [problem, threads, dice] = generate_case(ranges, 0, number);
    const auto& conv = std::get<Convolution>(problem.geometry);
    channels.insert(conv.ic);
    EXPECT_TRUE(problem.types.src == DataType::bf16 || problem.types.src == DataType::u8);
    EXPECT_TRUE(problem.post_ops.empty());
    EXPECT_TRUE(threads == 3 || threads == 6);
    ASSERT_EQ(conv.axes.size(), 2);
    EXPECT_EQ(conv.axes[0].kernel + conv.axes[1].kernel, 4);
    for (const ConvAxis& axis : conv.axes) {
      EXPECT_TRUE(axis.input >= 4 && axis.input <= 6 && axis.pad_begin == 1 && axis.pad_end == 1);
    }
  }
  EXPECT_EQ(channels, (std::set<Index>{5, 6, 7, 8, 9}));
  EXPECT_THROW(generate_case(ranges_of("{op: gemm, dir: bwd_data}"), 0, 0), InputError);
}

TEST(Generators, RangesReachEveryExtensionOrNone) {
  const auto count_with_extensions = [](const std::string& section) {
    const Ranges ranges = ranges_of(section);
    int count = 0;
    for (Index number = 0; number < 100; ++number) {
      count += extensions_of(generate_case(ranges, 0, number).problem).empty() ? 0 : 1;
    }
    return count;
  };
  for (const char* section :
       {"{extensions: all}", "{extensions: all, dtype: f32}", "{preset: [awq, nvfp4]}",
        "{row_groups: [3, 0, 5]}", "{dtype: 'f16:u4:f16'}", "{pre_ops: {src: [relu]}}",
        "{scales: {wei: {per: {k: 32}}}}"}) {
    EXPECT_EQ(count_with_extensions(section), 100) << section;
  }
  EXPECT_EQ(count_with_extensions("{extensions: none}"), 0);
  EXPECT_EQ(count_with_extensions("{dtype: f32}"), 0);

  std::set<Extension> seen;
  const Ranges all = ranges_of("{extensions: all}");
  for (Index number = 0; number < 300; ++number) {
    for (const Extension used : extensions_of(generate_case(all, 0, number).problem))
      seen.insert(used);
  }
  EXPECT_EQ(seen.size(), all_extensions().size());
}

TEST(Generators, TheLargeTierSpansMoreThan32Bits) {
  for (const char* section : {"{tier: large}", "{tier: large, op: [conv, deconv, ip]}"}) {
    const Ranges ranges = ranges_of(section);
    for (Index number = 0; number < 100; ++number) {
      const Problem problem = generate_case(ranges, 0, number).problem;
      Index largest = 0;
      for (const TensorSpec& tensor : signature(problem))
        largest = std::max(largest, tensor.bytes());
      EXPECT_GT(largest, Index{1} << 32) << to_string(problem);
    }
  }
}

TEST(Shrinking, EveryPathEndsAtAProblemOfOneProduct) {
  EXPECT_TRUE(rc::check([] {
    Problem problem = *rc::gen::noShrink(problems());
    const auto turn = *rc::gen::inRange<std::size_t>(0, 8);
    for (int step = 0; !simpler_problems(problem).empty(); ++step) {
      RC_ASSERT(step < 1000);
      const std::vector<Problem> simpler = simpler_problems(problem);
      problem = simpler[turn % simpler.size()];
    }
    RC_ASSERT(work(problem).multiply_adds == 1);
  }));
}

TEST(Shrinking, NeverLeadsToAFarLargerProblem) {
  for (const char* line :
       {"{op: conv, groups: 8194, ic: 8194, oc: 8194, input: [9], kernel: 7}",
        "{op: conv, ic: 64, oc: 64, input: [100000], kernel: 3, stride: 1000}"}) {
    const Problem problem = problem_of(line);
    const std::vector<Problem> simpler = simpler_problems(problem);
    EXPECT_FALSE(simpler.empty());
    for (const Problem& next : simpler)
      EXPECT_LT(work(next).multiply_adds, 10 * work(problem).multiply_adds) << to_string(next);
  }
}

TEST(Shrinking, AProblemContainsOnlyWhatItCouldShrinkTo) {
  const Problem large = problem_of(
      "{op: conv, ic: 9, oc: 4, input: [5, 7], kernel: [1, 3], post_ops: [tanh, {sum: 1}]}");
  const auto has = [&](const std::string& keys) {
    return contains(large, problem_of("{op: conv, oc: 1, input: [3], kernel: 2, " + keys + "}"));
  };
  EXPECT_TRUE(has("ic: 9, post_ops: [{sum: 1}]"));
  EXPECT_FALSE(has("ic: 10"));
  const auto typed = [](const std::string& dtype) {
    return problem_of("{op: gemm, m: 1, n: 1, k: 1, dtype: '" + dtype + "'}");
  };
  EXPECT_TRUE(contains(typed("s8:u8:f16"), typed("u8:s8:f32")));
  EXPECT_FALSE(contains(typed("u8:s8:f32"), typed("s8:s8:f32")));
  EXPECT_FALSE(has("ic: 0"));
  EXPECT_FALSE(has("ic: 1, stride: 2"));
  EXPECT_FALSE(has("ic: 1, post_ops: [{sum: 1}, tanh]"));
  EXPECT_FALSE(has("ic: 1, post_ops: [abs]"));
}

}  // namespace
}  // namespace assay
