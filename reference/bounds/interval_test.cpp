// The intervals admit what a right kernel may give, and no more than they must.
#include "reference/bounds/interval.h"

#include <gtest/gtest.h>

#include <vector>

#include "reference/bounds/activation.h"
#include "reference/bounds/evaluator.h"
#include "reference/post_ops.h"

namespace assay::reference {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr Assumptions kExact{.random_signs = true, .whole_numbers = true};

Problem dot_product(Index depth, DataType output = DataType::f32) {
  Problem problem{.op = Op::ip, .geometry = InnerProduct{.ic = depth, .oc = 1}};
  problem.types.dst = output;
  return problem;
}

std::vector<Expected> answers(const Problem& problem, const std::vector<float>& src,
                              const std::vector<float>& wei, const Assumptions& assumptions = {}) {
  const MemoryElements first(DataType::f32, src.data()), second(DataType::f32, wei.data());
  return Reference(problem, {&first, &second, nullptr}, assumptions).evaluate(kResult);
}

Interval allowed(const Problem& problem, const std::vector<float>& src,
                 const std::vector<float>& wei, const Assumptions& assumptions = {}) {
  return answers(problem, src, wei, assumptions).front().allowed;
}

double radius(Interval interval) { return (interval.high - interval.low) / 2; }

TEST(Interval, ExactSumsAllowOneValueAndATieGoesToEven) {
  const Interval tie = allowed(dot_product(2, DataType::bf16), {16, 1}, {16, 1}, kExact);
  EXPECT_EQ(tie.low, 256);
  EXPECT_EQ(tie.high, 256);
  EXPECT_TRUE(allowed(dot_product(2), {3, -3}, {1, 1}, kExact).admits(-0.0));
}

TEST(Interval, RoundsOutwardToTheNeighbouringF32Values) {
  for (const double size : {0.0, 1e-46, 1e-40, 0x1p-126, 0.1, 1.0, 2 - 1e-12, 3e38, 1e39}) {
    for (const double value : {size, -size}) {
      const Interval interval = rounded_outward(point(value));
      EXPECT_EQ(interval.low, round_to(DataType::f32, value, RoundTo::down));
      EXPECT_EQ(interval.high, round_to(DataType::f32, value, RoundTo::up));
    }
  }
}

TEST(Interval, AnS32MaySaturateAtTheLastF32InRange) {
  const Interval interval = allowed(dot_product(1, DataType::s32), {0x1p20F}, {0x1p20F});
  EXPECT_EQ(interval.low, 2147483520);
  EXPECT_EQ(interval.high, 2147483647);
}

TEST(Interval, StochasticRoundingAllowsBothNeighboursOnly) {
  Problem problem = dot_product(2, DataType::bf16);
  problem.rounding = Rounding::stochastic;
  const Interval between = allowed(problem, {16, 1}, {16, 1}, kExact);
  EXPECT_EQ(between.low, 256);
  EXPECT_EQ(between.high, 258);
  EXPECT_TRUE(allowed(problem, {16, 2}, {16, 1}, kExact).is_point());
}

TEST(Interval, TheBoundGoesByTheDataSource) {
  std::vector<float> alternating(256, 1.5F);
  for (std::size_t i = 0; i < alternating.size(); i += 2) alternating[i] = -1.5F;
  const std::vector<float> ones(256, 1);
  const double own = radius(allowed(dot_product(256), alternating, ones, {.random_signs = true}));
  EXPECT_NEAR(own / kRoundoff, 8 * 16 * 24, 1);
  EXPECT_NEAR(radius(allowed(dot_product(256), alternating, ones)) / kRoundoff, 256 * 384, 1);
}

TEST(Interval, ComputeAdmitsInputsRoundedEitherWay) {
  Problem problem = dot_product(1);
  const float input = 1 + 0x1p-9F;
  EXPECT_FALSE(allowed(problem, {input}, {1}).admits(1));
  problem.compute = Compute{DataType::bf16, DataType::bf16};
  const Interval interval = allowed(problem, {input}, {1});
  EXPECT_TRUE(interval.admits(1) && interval.admits(1 + 0x1p-7));
  EXPECT_FALSE(interval.admits(1 + 0x1p-6));
}

TEST(Interval, SubnormalsMayVanishOnlyWhereDeclared) {
  EXPECT_FALSE(allowed(dot_product(1), {0x1p-130F}, {0x1p100F}).admits(0));
  EXPECT_TRUE(
      allowed(dot_product(1), {0x1p-130F}, {0x1p100F}, {.contract = {.flushes_subnormals = true}})
          .admits(0));
}

TEST(Interval, FastMathGivesAChannelSixteenTimesItsWidestBound) {
  Problem problem{.op = Op::ip, .geometry = InnerProduct{.batch = 2, .ic = 1, .oc = 1}};
  problem.math = Math::fast;
  EXPECT_NEAR(radius(answers(problem, {0, 1000}, {1}, {.finite = true})[0].allowed) / kRoundoff,
              16 * 8 * 1000, 1);
}

TEST(Interval, SpecialValuesFollowIeeeUnlessTheyMeetPaddingOrAComparison) {
  const float infinity = HUGE_VALF;
  EXPECT_EQ(allowed(dot_product(2), {infinity, 1}, {-2, 1}).high, -kInfinity);
  EXPECT_TRUE(allowed(dot_product(2), {infinity, infinity}, {-2, 1}).is_nan());
  EXPECT_TRUE(allowed(dot_product(1, DataType::s8), {NAN}, {1}).is_anything());
  EXPECT_TRUE(activate({PostOpKind::relu}, point(kNan)).is_anything());
  EXPECT_TRUE(activate({PostOpKind::tanh}, point(kNan)).is_nan());

  const Problem padded{.geometry = Convolution{
                           .ic = 1, .oc = 1, .axes = {{.input = 2, .kernel = 2, .pad_begin = 1}}}};
  const std::vector<Expected> outputs = answers(padded, {1, 1}, {infinity, 1});
  EXPECT_TRUE(outputs[0].allowed.is_anything());
  EXPECT_EQ(outputs[1].allowed.low, kInfinity);
}

TEST(Interval, AnActivationsIntervalHoldsTheImageOfEveryPointAndLittleElse) {
  for (const PostOpTraits& row : kPostOps) {
    if (!is_activation(row.kind)) continue;
    const PostOp post_op{row.kind, -0.5F, 1.5F};
    for (double low = -4; low < 4; low += 0.75) {
      const Interval image = activate(post_op, Interval{low, low + 1});
      Interval seen = point(apply(post_op, low));
      for (int step = 0; step <= 4096; ++step)
        seen = hull(seen, apply(post_op, low + step / 4096.0));
      SCOPED_TRACE(name(post_op.kind));
      EXPECT_TRUE(image.admits(seen.low) && image.admits(seen.high));
      if (!std::isfinite(radius(seen))) continue;  // Outside the function's domain.
      EXPECT_LT(radius(image) - radius(seen), 4e-6 * std::max(1.0, std::abs(seen.high) / 2));
    }
  }
}

}  // namespace
}  // namespace assay::reference
