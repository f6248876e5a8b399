// For each key of a contract, a right kernel that needs it: it passes with the key and fails
// without.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "assay/plugin.hpp"
#include "harness/abi/bridge.h"
#include "harness/checking/check.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

namespace assay {
namespace {

using enum DataType;

// A dense row-major GEMM with a bias, in f32 but for its habit.
enum class Habit {
  none,
  aligns_down,
  reads_on,
  keeps_scratch,
  masks_by_zero,
  flushes,
  truncates,
  splits_in_bf16,
  sums_in_f16,
  adds_in_output,
  rounds_first,
  rounds_half_up,
  saturates_all,
  saturates_none,
  folds_alpha
};

struct Conduct {
  Habit habit = Habit::none;
  bool drops_a_term = false;
  plugin::Contract declared;
} setup;

float rounded(DataType type, double value, RoundTo mode = RoundTo::nearest_even) {
  return static_cast<float>(round_to(type, value, mode));
}

float product_of(float a, float b) {
  if (setup.habit != Habit::splits_in_bf16) return a * b;
  const float a_high = rounded(bf16, a), b_high = rounded(bf16, b);
  return a_high * b_high +
         (a_high * rounded(bf16, b - b_high) + rounded(bf16, a - a_high) * b_high);
}

float added(float sum, float product) {
  const double exact = double{sum} + product;
  if (setup.habit == Habit::truncates)
    return rounded(f32, exact, exact < 0 ? RoundTo::up : RoundTo::down);
  return setup.habit == Habit::sums_in_f16 ? rounded(f16, exact) : sum + product;
}

double before_store(DataType type, double y) {
  if (setup.habit == Habit::rounds_half_up) return std::floor(y + 0.5);
  if (setup.habit == Habit::saturates_all && std::isinf(y)) return std::copysign(highest(type), y);
  return setup.habit == Habit::saturates_none && std::abs(y) > 464 ? NAN : y;
}

struct Kernel : plugin::Plan {
  Kernel(plugin::Problem& given, const plugin::Options& /*options*/)
      : problem(from_abi(given.whole())), gemm(std::get<Gemm>(problem.geometry)), row(gemm.k) {
    contract = setup.declared;
  }

  float input(DataType type, const void* data, Index offset) const {
    const auto value = static_cast<float>(load(type, data, offset));
    return setup.habit == Habit::flushes && std::fpclassify(value) == FP_SUBNORMAL ? 0 : value;
  }

  float sum(const float* a, const void* b, Index column) const {
    const Index parts = setup.habit == Habit::adds_in_output ? 4 : 1;
    const Index depth = gemm.k - (setup.drops_a_term ? 1 : 0);
    float total = 0;
    for (Index part = 0; part < parts; ++part) {
      float partial = 0;
      for (Index k = depth * part / parts; k < depth * (part + 1) / parts; ++k) {
        partial =
            added(partial, product_of(a[k], input(problem.types.wei, b, k * gemm.n + column)));
      }
      total = parts == 1 ? partial
                         : rounded(problem.types.dst, total + rounded(problem.types.dst, partial));
    }
    return setup.habit == Habit::rounds_first ? rounded(problem.types.dst, total) : total;
  }

  void run(const plugin::Call& call) const {
    const auto* a = static_cast<const char*>(call.tensors()[0]);
    if (setup.habit == Habit::aligns_down) a -= reinterpret_cast<std::uintptr_t>(a) % 32;
    if (setup.habit == Habit::reads_on) {
      std::array<char, 64> text{};
      plugin::require(describe_fault_address(a + gemm.m * gemm.k * 4 + 23, text) == 0,
                      "would crash");
    }
    std::vector<float> own(gemm.k);
    float* const packed = setup.habit == Habit::keeps_scratch ? row.data() : own.data();
    const bool folds = setup.habit == Habit::folds_alpha;
    for (Index i = 0; i < gemm.m; ++i) {
      for (Index k = 0; k < gemm.k; ++k)
        packed[k] = input(problem.types.src, a, i * gemm.k + k) * (folds ? gemm.alpha : 1);
      for (Index j = 0; j < gemm.n; ++j) {
        float y = sum(packed, call.tensors()[1], j) * (folds ? 1 : gemm.alpha);
        if (setup.habit == Habit::masks_by_zero && i > 0)
          y += 0 * input(problem.types.src, a, i * gemm.k - 1);
        if (problem.bias) y += input(f32, call.tensors()[3], j);
        store(problem.types.dst, call.tensors()[2], i * gemm.n + j,
              before_store(problem.types.dst, y));
      }
    }
  }

  Problem problem;
  Gemm gemm;
  mutable std::vector<float> row;
};

Verdict verdict_of(const Conduct& how, const std::string& keys, const std::string& contract = "{}",
                   std::uint64_t seed = 1) {
  setup = how;
  return check(plugin::make_backend<Kernel>("test"),
               parse_problem(std::string_view("op: gemm, " + keys)),
               {.source = {seed}, .plan = {.contract = parse_flow(contract)}});
}

struct Need {
  Habit habit;
  const char *contract, *problem;
};

constexpr Need kNeeds[] = {
    {Habit::reads_on, "{over_read: 24}", "m: 3, n: 5, k: 7"},
    {Habit::keeps_scratch, "{reentrant: false}", "m: 8, n: 24, k: 64"},
    {Habit::masks_by_zero, "{finite_inputs: true}", "m: 30, n: 3, k: 2"},
    {Habit::flushes, "{flushes_subnormals: true}", "m: 3, n: 5, k: 7, bias: true"},
    {Habit::truncates, "{truncates_sums: true}", "m: 2, n: 3, k: 3000"},
    {Habit::splits_in_bf16, "{product_bits: 16}", "m: 9, n: 9, k: 3"},
    {Habit::splits_in_bf16, "{product_bits: 16}", "m: 5, n: 5, k: 40"},
    {Habit::sums_in_f16, "{sum_bits: 11}", "m: 4, n: 4, k: 300, dtype: f16"},
    {Habit::sums_in_f16, "{sum_bits: 11}",
     "m: 9, n: 9, k: 5, dtype: 'f16:f16:f32', alpha: 0.3, bias: true"},
    {Habit::adds_in_output, "{partial_sums: 4}", "m: 6, n: 6, k: 50, dtype: bf16"},
    {Habit::adds_in_output, "{partial_sums: 4}", "m: 6, n: 6, k: 50, dtype: f16, bias: true"},
    {Habit::rounds_first, "{rounds_before_epilogue: true}",
     "m: 9, n: 9, k: 20, dtype: bf16, bias: true"},
    {Habit::rounds_first, "{rounds_before_epilogue: true}",
     "m: 9, n: 9, k: 20, dtype: f16, alpha: 0.3"},
    {Habit::rounds_half_up, "{integer_error: 1}",
     "m: 9, n: 9, k: 4, dtype: 's8:s8:s8', alpha: 0.5"},
    {Habit::saturates_all, "{saturates: true}", "m: 40, n: 9, k: 2, dtype: 'f32:f32:f8_e4m3'"},
    {Habit::saturates_none, "{saturates: false}", "m: 9, n: 9, k: 2, dtype: 'f32:f32:f8_e4m3'"}};

TEST(Contract, EachKeyPassesTheKernelThatNeedsItAndStillCatchesADroppedTerm) {
  for (const auto& [habit, contract, problem] : kNeeds) {
    SCOPED_TRACE(std::string(contract) + " " + problem);
    EXPECT_NE(verdict_of({habit}, problem).outcome, Outcome::pass);
    for (const std::uint64_t seed : {1, 2, 3}) {
      const Verdict declared = verdict_of({habit}, problem, contract, seed);
      EXPECT_EQ(declared.outcome, Outcome::pass) << declared.message;
    }
    EXPECT_EQ(verdict_of({habit, true}, problem, contract).outcome, Outcome::fail);
  }
}

TEST(Contract, APlanDeclaresItAndASuiteHasTheLastWord) {
  const Conduct aligned{Habit::aligns_down, false, {.alignment = 32}};
  const Verdict verdict = verdict_of(aligned, "m: 3, n: 5, k: 7");
  EXPECT_EQ(verdict.outcome, Outcome::pass) << verdict.message;
  EXPECT_EQ(verdict.contract, Contract{.alignment = 32});
  EXPECT_EQ(verdict_of(aligned, "m: 3, n: 5, k: 7", "{alignment: 16}").outcome, Outcome::fail);
  EXPECT_EQ(verdict_of({.declared = {.alignment = 24}}, "m: 1, n: 1, k: 1").check, "error");
}

TEST(Contract, WithEveryKeyADroppedTermIsStillCaught) {
  const std::string every =
      "{alignment: 64, over_read: 64, reentrant: false, finite_inputs: true, flushes_subnormals: "
      "true, "
      "truncates_sums: true, product_bits: 10, sum_bits: 11, partial_sums: 8, "
      "rounds_before_epilogue: true, "
      "integer_error: 1, saturates: true}";
  for (const char* problem :
       {"m: 4, n: 4, k: 3", "m: 4, n: 4, k: 5000, bias: true", "m: 4, n: 4, k: 150, dtype: bf16",
        "m: 4, n: 4, k: 2000, dtype: f16, bias: true", "m: 4, n: 4, k: 20, dtype: s8"}) {
    const Verdict right = verdict_of({}, problem, every);
    EXPECT_EQ(right.outcome, Outcome::pass) << problem << ": " << right.message;
    EXPECT_EQ(verdict_of({.drops_a_term = true}, problem, every).outcome, Outcome::fail) << problem;
  }
}

TEST(Contract, NoKeyIsNeededToFoldASmallAlphaIntoAFactor) {
  for (const char* alpha : {"0.1", "0.001", "300"}) {
    const Verdict verdict =
        verdict_of({Habit::folds_alpha}, std::string("m: 9, n: 9, k: 5, alpha: ") + alpha);
    EXPECT_EQ(verdict.outcome, Outcome::pass) << verdict.message;
  }
}

}  // namespace
}  // namespace assay
