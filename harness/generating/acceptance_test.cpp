// A sweep finds the problems that a narrow backend takes, and varies all that it can.
#include "harness/generating/acceptance.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "harness/generating/generators.h"
#include "harness/generating/siblings.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

namespace assay {
namespace {

bool is_plain(const Problem& problem) {
  return signature(problem).size() == 3 && problem.post_ops.empty();
}

bool narrow_gemm(const Problem& problem) {
  const auto* gemm = std::get_if<Gemm>(&problem.geometry);
  return gemm != nullptr && is_plain(problem) && problem.types == ByRole<DataType>{} &&
         gemm->order == Order::row && gemm->batch == 1 && !gemm->trans_a && !gemm->trans_b &&
         (gemm->n | gemm->lda | gemm->ldb | gemm->ldc) % 8 == 0;
}

bool narrow_depthwise(const Problem& problem) {
  const auto* conv = std::get_if<Convolution>(&problem.geometry);
  if (problem.op != Op::conv || problem.direction != Direction::fwd || conv->axes.size() != 2)
    return false;
  for (const ConvAxis& axis : conv->axes) {
    if (axis.kernel != 3 || axis.pad_begin != 1 || axis.pad_end != 1 || axis.dilation != 1)
      return false;
  }
  return conv->ic == conv->groups && conv->oc == conv->groups && conv->groups % 16 == 0;
}

std::vector<Problem> followed(const Accepts& accepts, const Ranges& ranges, Index count) {
  const Acceptance acceptance(ranges, 1, accepts);
  std::vector<Problem> problems;
  for (Index number = 0; number < count; ++number) {
    problems.push_back(acceptance.nearest(number, 0, accepts).value());
    EXPECT_TRUE(accepts(problems.back())) << to_string(problems.back());
  }
  EXPECT_EQ(acceptance.nearest(3, 0, accepts), problems[3]);
  return problems;
}

TEST(Acceptance, KeepsTheSizesThatANarrowGemmLeavesFree) {
  std::set<Index> remainders, columns;
  Index longest = 0;
  for (const Problem& problem : followed(narrow_gemm, {}, 100)) {
    const Gemm& gemm = std::get<Gemm>(problem.geometry);
    remainders.insert(gemm.k % 8);
    columns.insert(gemm.n);
    longest = std::max({longest, gemm.m, gemm.k});
  }
  EXPECT_EQ(remainders.size(), 8);
  EXPECT_GT(columns.size(), 10);
  EXPECT_GT(longest, 4096);
}

TEST(Acceptance, FindsAKernelWithAFixedWindow) {
  std::set<std::string> distinct;
  for (const Problem& problem : followed(narrow_depthwise, {}, 40))
    distinct.insert(to_string(problem));
  EXPECT_GT(distinct.size(), 35);
}

TEST(Acceptance, StaysWithinTheRanges) {
  const Ranges ranges = {{.key = "n", .least = 12, .most = 60, .multiple_of = 3},
                         {"k", {Value::of_integer(5)}}};
  for (const Problem& problem : followed(narrow_gemm, ranges, 20)) {
    const Gemm& gemm = std::get<Gemm>(problem.geometry);
    EXPECT_TRUE((gemm.n == 24 || gemm.n == 48) && gemm.k == 5) << to_string(problem);
  }
}

TEST(SweepCases, StretchEveryAxisOfAGemmPastSixteenBits) {
  Dims longest(4);
  for (Index number = 3; number < 2000; number += 4) {
    const Problem problem = sweep_case({}, 0, number).problem;
    const auto* gemm = std::get_if<Gemm>(&problem.geometry);
    if (gemm == nullptr) continue;
    const Dims sizes = {gemm->batch, gemm->m, gemm->n, gemm->k};
    for (std::size_t i = 0; i < sizes.size(); ++i) longest[i] = std::max(longest[i], sizes[i]);
  }
  for (const Index size : longest) EXPECT_GT(size, 1 << 16);
}

TEST(Siblings, ChangeEachKeyInTurnButNoneThatHasARange) {
  const Problem problem = parse_problem(
      std::string_view("op: conv, ic: 4, oc: 4, input: [9, 9], kernel: 3, post_ops: [{elu: 1}]"));
  const Value own = full_fields(problem);
  std::set<std::string> changed;
  for (Index number = 0; number < 600; ++number) {
    const Value other =
        full_fields(draw_sibling(problem, {{"ic", {Value::of_integer(4)}}}, 1, number).value());
    for (const std::string& key : own.keys) {
      if (other.find(key) == nullptr || *other.find(key) != *own.find(key)) changed.insert(key);
    }
  }
  for (const char* key :
       {"dilation", "pad_end", "stride", "layout", "dtype", "bias", "post_ops", "groups"}) {
    EXPECT_TRUE(changed.contains(key)) << key;
  }
  EXPECT_FALSE(changed.contains("ic"));
}

}  // namespace
}  // namespace assay
