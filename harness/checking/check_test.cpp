// A right kernel passes, and each guard catches a kernel that is wrong in just the way it is for.
#include "harness/checking/check.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>

#include "assay/plugin.hpp"
#include "harness/abi/bridge.h"
#include "harness/checking/timed_plan.h"
#include "harness/generating/generators.h"
#include "harness/suites/data_file.h"
#include "harness/suites/suite.h"
#include "harness/suites/testing.h"
#include "reference/bounds/evaluator.h"

namespace assay {
namespace {

using Call = plugin::Call;

// What a test does to the kernels below.
struct Tampering {
  std::function<void(const Call&)> after;
  std::uint32_t behaviours = 0;
};
Tampering tampering;

struct TamperedPlan : plugin::Plan {
  explicit TamperedPlan(plugin::Problem& given)
      : problem(from_abi(given.whole(), all_extensions())), specs(signature(problem)) {
    packed_bytes = workspace_bytes = 100;
    behaviours = tampering.behaviours;
  }
  Problem problem;
  Signature specs;
};

// Any problem, by the reference.
struct RightKernel : TamperedPlan {
  RightKernel(plugin::Problem& given, const plugin::Options& /*options*/) : TamperedPlan(given) {}

  void run(const Call& call) const {
    std::deque<reference::MemoryElements> memory;
    std::vector<const reference::Elements*> tensors;
    for (std::size_t i = 0; i < specs.size(); ++i) {
      tensors.push_back(&memory.emplace_back(specs[i].type, call.tensors()[i]));
    }
    for (std::size_t i = 0; i < specs.size(); ++i) {
      if (specs[i].access == Access::read) continue;
      const auto expected = reference::Reference(problem, tensors, {.finite = true}).evaluate(i);
      for_each_element(specs[i].view, [&](Index position, Index offset) {
        store(specs[i].type, call.tensors()[i], offset, expected[position].value);
      });
    }
    if (tampering.after) tampering.after(call);
  }
};

// A row-major f32 gemm in real f32 arithmetic, whose accumulator starts from beta * C.
struct FloatKernel : TamperedPlan {
  FloatKernel(plugin::Problem& given, const plugin::Options& /*options*/) : TamperedPlan(given) {}

  void run(const Call& call) const {
    const Gemm& gemm = std::get<Gemm>(problem.geometry);
    const auto* a = static_cast<const float*>(call.tensors()[0]);
    const auto* b = static_cast<const float*>(call.tensors()[1]);
    for (Index i = 0; i < gemm.m * gemm.n; ++i) {
      float& c = static_cast<float*>(call.tensors()[2])[i / gemm.n * gemm.ldc + i % gemm.n];
      float sum = gemm.beta == 0 ? 0 : gemm.beta * c;
      const float *row = a + i / gemm.n * gemm.lda, *column = b + i % gemm.n;
      for (Index k = 0; k < gemm.k; ++k) sum += gemm.alpha * (row[k] * column[k * gemm.ldb]);
      c = sum;
    }
    if (tampering.after) tampering.after(call);
  }
};

Problem problem_of(const std::string& text) { return load_cases({.problems = {text}})[0].problem; }
float* floats(const Call& call, std::size_t index) {
  return static_cast<float*>(call.tensors()[index]);
}

template <class Kernel = FloatKernel>
Verdict verdict_of(const std::string& text, Tampering how = {}, const CheckOptions& options = {}) {
  tampering = std::move(how);
  return check(plugin::make_backend<Kernel>("test"), problem_of(text), options);
}

const std::string kSmall = "{op: gemm, m: 5, n: 19, k: 7, ldc: 21}";
const std::string kLarge = "{op: gemm, m: 300, n: 400, k: 40}";

TEST(Check, PassesTheReferenceOnGeneratedProblemsWithOrWithoutAnExpectation) {
  tampering = {};
  const AssayBackend backend = plugin::make_backend<RightKernel>("test");
  for (Index number = 0; number < 150; ++number) {
    const Problem problem = generate_case({}, 7, number).problem;
    if (work(problem).multiply_adds > 2e5) continue;
    if (problem.rounding == Rounding::stochastic) continue;
    const CheckOptions options{.source = {.seed = static_cast<std::uint64_t>(number)}};
    const Expectation expectation =
        number % 2 == 0 ? expect(problem, options.source) : Expectation();
    const Verdict verdict = check(backend, problem, options, expectation);
    EXPECT_EQ(verdict.outcome, Outcome::pass) << "case " << number << ": " << verdict.message;
  }
}

TEST(Check, PassesRealF32Arithmetic) {
  for (const char* text : {"{op: gemm, m: 9, n: 9, k: 3000, beta: 1}",
                           "{op: gemm, m: 30, n: 30, k: 1, alpha: 0.3, beta: -0.7}",
                           "{op: gemm, m: 4, n: 4, k: 0, beta: 0.3}",
                           "{op: gemm, m: 3, n: 3, k: 3, lda: 3000000000, ldc: 3000000000}"}) {
    const Verdict verdict = verdict_of(text);
    EXPECT_EQ(verdict.outcome, Outcome::pass) << text << ": " << verdict.message;
    EXPECT_EQ(verdict.method, "full");
    EXPECT_FALSE(verdict.weak);
  }
}

TEST(Check, NamesTheGuardThatCaughtAFault) {
  const auto caught_by = [](std::function<void(const Call&)> fault) {
    return verdict_of(kSmall, {std::move(fault)}).check;
  };
  EXPECT_EQ(caught_by([](const Call& call) { floats(call, 2)[20] += 1; }), "canary");
  EXPECT_EQ(caught_by([](const Call& call) { static_cast<char*>(call.workspace())[100] = 0; }),
            "canary");
  EXPECT_EQ(caught_by([](const Call& call) { floats(call, 0)[9] = 0; }), "input-modified");
  EXPECT_EQ(caught_by([](const Call& call) { *static_cast<char*>(call.packed()) = 1; }),
            "packed-modified");
  EXPECT_EQ(caught_by([](const Call& call) { std::memset(floats(call, 2), 0xff, 4); }),
            "unwritten");
  EXPECT_EQ(caught_by([](const Call&) { throw std::runtime_error("no"); }), "error");
  EXPECT_EQ(caught_by([](const Call&) { std::fesetround(FE_UPWARD); }), "registers");
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}

TEST(Check, DoesNotTakeAComputedF8NanForAMissingStore) {
  const Tampering overflow_to_nan{[](const Call& call) {
    auto* const codes = static_cast<std::uint8_t*>(call.tensors()[2]);
    std::replace(codes, codes + 64, 0xfe, 0xff);
  }};
  const std::string text = "{op: gemm, m: 8, n: 8, k: 3, dtype: 'f32:f32:f8_e4m3'}";
  EXPECT_EQ(verdict_of<RightKernel>(text, overflow_to_nan).check, "extreme");
}

TEST(Check, AsksForTheSameBitsAgainOnlyWhereTheProblemIsDeterministic) {
  std::atomic<int> calls = 0;
  const Tampering jitter{[&](const Call& call) {
    if (++calls == 3) *floats(call, 2) = std::nextafter(*floats(call, 2), HUGE_VALF);
  }};
  EXPECT_EQ(verdict_of(kSmall, jitter).check, "repeat");
  calls = 0;
  EXPECT_EQ(verdict_of("{op: gemm, m: 5, n: 19, k: 7, deterministic: false}", jitter).outcome,
            Outcome::pass);
}

TEST(Check, RunsAPlanFromASecondThread) {
  const std::thread::id own = std::this_thread::get_id();
  const Tampering elsewhere{
      [&](const Call& call) { *floats(call, 2) += std::this_thread::get_id() == own ? 0 : 99; }};
  EXPECT_EQ(verdict_of(kSmall, elsewhere).check, "concurrent");
}

TEST(Check, AllowsFlushedSubnormalsOnlyWhereDeclared) {
  const auto flush = [](const Call& call) {
    if (std::fpclassify(*floats(call, 2)) == FP_SUBNORMAL) *floats(call, 2) = 0;
    if (std::fpclassify(floats(call, 2)[1]) == FP_SUBNORMAL) floats(call, 2)[1] = 0;
  };
  EXPECT_EQ(verdict_of(kSmall, {flush}).check, "extreme");
  const Verdict declared = verdict_of(kSmall, {flush, ASSAY_FLUSHES_SUBNORMALS});
  EXPECT_EQ(declared.outcome, Outcome::pass) << declared.message;
  EXPECT_EQ(declared.contract, Contract{.flushes_subnormals = true});
}

TEST(Check, SaysWhereAndInWhatPattern) {
  const Verdict tail = verdict_of(kSmall, {[](const Call& call) {
                                    for (int i = 0; i < 15; ++i)
                                      floats(call, 2)[i / 3 * 21 + 16 + i % 3] = 0;
                                  }});
  ASSERT_TRUE(tail.mismatch);
  EXPECT_EQ(tail.mismatch->where, (Dims{0, 0, 16}));
  EXPECT_EQ(tail.mismatch->pattern, "only in the last 3 of 19 columns (a tail); all zero");

  const Verdict border = verdict_of<RightKernel>(
      "{op: conv, ic: 2, oc: 1, input: [6, 6], kernel: 1}", {[](const Call& call) {
        for (int i = 0; i < 36; ++i) floats(call, 2)[i] += i / 6 % 5 == 0 || i % 6 % 5 == 0 ? 1 : 0;
      }});
  ASSERT_TRUE(border.mismatch);
  EXPECT_EQ(border.mismatch->pattern, "only in a border 1 wide");
}

TEST(Check, FindsOneWrongElementOfALargeResult) {
  const Verdict right = verdict_of(kLarge);
  EXPECT_EQ(right.outcome, Outcome::pass) << right.message;
  EXPECT_EQ(right.method, "periodic+sample");
  EXPECT_EQ(right.coverage, 1);

  const Verdict wrong =
      verdict_of(kLarge, {[](const Call& call) { floats(call, 2)[151 * 400 + 203] += 1; }});
  ASSERT_TRUE(wrong.mismatch);
  EXPECT_EQ(wrong.check, "exact");
  EXPECT_EQ(wrong.mismatch->where, (Dims{0, 151, 203}));
}

TEST(Check, JudgesEveryElementOfALargeNarrowResultWithPostOps) {
  const std::string text =
      "{op: conv, groups: 2, ic: 2, oc: 32, input: 700, kernel: 2, pad: 1, dtype: 'u8:s8:s8', "
      "bias: true, scales: {wei: channel, dst: tensor}, zero_points: {src: tensor, wei: channel}, "
      "post_ops: [{mul: channel}, {sum: 0.5}, tanh]}";
  const Verdict verdict = verdict_of<RightKernel>(text, {}, {.depth = Depth::brief});
  EXPECT_EQ(verdict.outcome, Outcome::pass) << verdict.message;
  EXPECT_EQ(verdict.method, "periodic+sample");
  EXPECT_EQ(verdict.coverage, 1);
  const Tampering one_element{
      [](const Call& call) { static_cast<char*>(call.tensors()[2])[650 * 32 + 27] ^= 64; }};
  EXPECT_EQ(verdict_of<RightKernel>(text, one_element).mismatch.value().where, (Dims{0, 27, 650}));
}

TEST(Check, SaysHowMuchOfTheBoundWasUsed) {
  const Headroom right = verdict_of("{op: gemm, m: 9, n: 9, k: 100}").headroom.value();
  EXPECT_TRUE(right.bound_used > 0.01 && right.bound_used < 0.2) << right.bound_used;
  EXPECT_TRUE(right.relative_rms > 1e-8 && right.relative_rms < 1e-6) << right.relative_rms;
  EXPECT_GT(right.max_ulps, 1);
  const Headroom best =
      verdict_of<RightKernel>("{op: gemm, m: 9, n: 9, k: 100, dtype: bf16}").headroom.value();
  EXPECT_EQ(best.bound_used, 0);
  EXPECT_LE(best.max_ulps, 0.5);
  EXPECT_GT(verdict_of(kSmall, {[](const Call& call) { *floats(call, 2) += 1; }})
                .headroom.value()
                .bound_used,
            1);
}

TEST(Check, CallsMemoryALeakOnlyIfItNeverStopsGrowing) {
  std::vector<std::vector<char>> kept;
  const auto keeping = [&](std::size_t most) {
    return Tampering{[&, most](const Call&) {
      static std::mutex mutex;
      const std::lock_guard lock(mutex);
      if (kept.size() < most) kept.emplace_back(2000);
    }};
  };
  EXPECT_EQ(verdict_of(kSmall, keeping(100)).outcome, Outcome::pass);
#ifndef __SANITIZE_ADDRESS__
  EXPECT_EQ(verdict_of(kSmall, keeping(100000)).check, "leak");
#endif
}

TEST(Check, CallsAPassWeakWhereZerosWouldHavePassedToo) {
  const std::string faint = "{op: gemm, m: 4, n: 4, k: 4, post_ops: [{linear: [0, -30]}, sigmoid]}";
  EXPECT_TRUE(verdict_of<RightKernel>(faint).weak);
  EXPECT_FALSE(verdict_of<RightKernel>("{op: gemm, m: 4, n: 4, k: 0}").weak);
}

TEST(Check, ADumpHoldsTheFailingDataAndIsJudgedByTheSameBound) {
  const ScratchFolder folder;
  const std::string file = folder.write("dump.safetensors", "");
  const Tampering one_ulp{
      [](const Call& call) { *floats(call, 2) = std::nextafter(*floats(call, 2), 0.0F); }};
  const Verdict first = verdict_of(kSmall, one_ulp, {.dump_file = file});
  const Verdict again = verdict_of(kSmall, one_ulp, {.source = {.file = file}});
  EXPECT_EQ(again.check, "data");
  EXPECT_EQ(again.message, first.message);
  EXPECT_EQ(verdict_of(kSmall, {}, {.source = {.file = file}}).outcome, Outcome::pass);

  const StoredTensor stored = read_tensor(file, "dst", signature(problem_of(kSmall))[kResult]);
  ASSERT_TRUE(first.mismatch);
  EXPECT_EQ(load(stored.type, stored.bytes.data(), 0), first.mismatch->got);
}

TEST(Check, RefusesADataFileWhoseZeroPointIsOutOfRange) {
  const ScratchFolder folder;
  const std::string file = folder.write("data.safetensors", "");
  const Problem problem =
      problem_of("{op: gemm, m: 1, n: 1, k: 1, dtype: 'u8:s8:s32', zero_points: {src: tensor}}");
  const std::int32_t value = 256;
  std::vector<StoredTensor> tensors;
  for (const TensorSpec& spec : signature(problem))
    tensors.push_back(gather(spec.name, spec, &value));
  write_data_file(file, tensors);
  EXPECT_THROW(validate_data_file(problem, file), InputError);
  dump_inputs(problem, {}, file);
  EXPECT_NO_THROW(validate_data_file(problem, file));
}

TEST(Check, PutsAGuardPageAgainstEachEndInTurn) {
  std::vector<std::string> seen;
  std::string step;
  const Tampering probe{[&](const Call& call) {
    if (step == "concurrent") return;
    for (const float* address : {floats(call, 0) + 35, floats(call, 0) - 1}) {
      std::array<char, 80> text{};
      if (describe_fault_address(address, text) > 0) seen.push_back(step + ": " + text.data());
    }
  }};
  verdict_of(kSmall, probe, {.progress = [&](std::string_view now) { step = now; }});
  ASSERT_GE(seen.size(), 2);
  EXPECT_EQ(seen[0], "guard-end: just past the end of src");
  EXPECT_EQ(seen[1], "guard-start: 4 bytes before the start of src");
}

TEST(MemoryNeeded, CountsEachLargeTensorOnceAndNoWideGap) {
  const Problem large = problem_of("{op: gemm, m: 30000, n: 30000, k: 30000}");
  EXPECT_NEAR(static_cast<double>(memory_needed(large)) / work(large).bytes, 1, 0.01);
  EXPECT_LT(memory_needed(problem_of("{op: gemm, m: 3, n: 3, k: 3, lda: 3000000000}")), 1 << 20);
}

TEST(TimedPlan, CatchesAKernelThatRemembersItsAnswer) {
  std::vector<float> remembered;
  const AssayBackend backend = plugin::make_backend<FloatKernel>("test");
  tampering = {};
  TimedPlan plan(backend, problem_of("{op: gemm, m: 4, n: 4, k: 4}"), {}, {});
  const auto wrong_after = [&](void (TimedPlan::*change)()) {
    plan.run();
    (plan.*change)();
    plan.run();
    return !plan.judge().empty();
  };
  EXPECT_FALSE(wrong_after(&TimedPlan::renew) || wrong_after(&TimedPlan::nudge));
  tampering.after = [&](const Call& call) {
    if (remembered.empty()) remembered.assign(floats(call, 2), floats(call, 2) + 16);
    std::copy(remembered.begin(), remembered.end(), floats(call, 2));
  };
  EXPECT_TRUE(wrong_after(&TimedPlan::renew));
  remembered.clear();
  EXPECT_TRUE(wrong_after(&TimedPlan::nudge));
}

// A product of two numbers, through the workspace.
struct ConvertingKernel : TamperedPlan {
  ConvertingKernel(plugin::Problem& given, const plugin::Options& /*options*/)
      : TamperedPlan(given) {}
  static float* own(const Call& call) { return static_cast<float*>(call.workspace()); }
  void convert_inputs(const Call& call) const { own(call)[0] = *floats(call, 0); }
  void run(const Call& call) const { own(call)[1] = own(call)[0] * *floats(call, 1); }
  void convert_outputs(const Call& call) const { *floats(call, 2) = own(call)[1]; }
};

TEST(TimedPlan, ConvertsActivationsOutsideTheRun) {
  const std::string text = "{op: gemm, m: 1, n: 1, k: 1}";
  EXPECT_EQ(verdict_of<ConvertingKernel>(text).outcome, Outcome::pass);
  const AssayBackend backend = plugin::make_backend<ConvertingKernel>("test");
  TimedPlan plan(backend, problem_of(text), {}, {});
  plan.renew();
  plan.nudge();
  plan.run();
  EXPECT_EQ(plan.judge(), "");
  EXPECT_GT(plan.convert_seconds(), 0);
}

TEST(TimedPlan, RunsOnAlignedOperandsAndResetsAnOutputThatAccumulates) {
  std::vector<float> results;
  tampering = {[&](const Call& call) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(floats(call, 0)) % 64, 0);
    results.push_back(*floats(call, 2));
  }};
  const AssayBackend backend = plugin::make_backend<FloatKernel>("test");
  TimedPlan plan(backend, problem_of("{op: gemm, m: 2, n: 2, k: 2, beta: 1}"), {}, {});
  EXPECT_TRUE(plan.accumulates());
  plan.run();
  plan.run();
  plan.reset_output();
  plan.run();
  EXPECT_NE(results[1], results[0]);
  EXPECT_EQ(results[2], results[0]);
}

}  // namespace
}  // namespace assay
