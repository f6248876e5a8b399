#include "optimized/lowering/lower.h"

#include <gtest/gtest.h>

#include <set>
#include <string>
#include <tuple>

#include "optimized/lowering/phase.h"
#include "problems/ops/signature.h"
#include "problems/ops/testing.h"

namespace assay::optimized {
namespace {

TEST(Phase, FormsExactlyTheProductsOfTheForwardPass) {
  for (Index code = 0; code < 10800; ++code) {
    const ConvAxis axis{.input = Dims{13, 12, 5, 3, 1}[code / 2160],
                        .kernel = 1 + code % 6,
                        .stride = 1 + code / 6 % 12,
                        .dilation = 1 + code / 72 % 6,
                        .pad_begin = code / 432 % 5,
                        .pad_end = 30};
    const Index outputs = output_extent(Op::conv, axis);
    std::multiset<std::tuple<Index, Index, Index>> forward, phased;
    for (Index narrow = 0; narrow < outputs; ++narrow) {
      for (Index tap = 0; tap < axis.kernel; ++tap) {
        const Index wide = narrow * axis.stride + tap * axis.dilation - axis.pad_begin;
        if (0 <= wide && wide < axis.input) forward.emplace(wide, tap, narrow);
      }
    }
    Dims visits(axis.input);
    for (const PhaseRun& run : phase_runs(axis, axis.input)) {
      for (Index n = 0; n < run.phases * run.positions * run.width; ++n) {
        const Index p = n / run.width % run.phases, q = n / run.width / run.phases;
        const Index wide = run.remainder + p * run.remainder_step + q * axis.stride + n % run.width;
        ++visits.at(wide);
        for (Index j = 0; j < run.taps; ++j) {
          const Index narrow = run.first_narrow + q - j * run.narrow_step;
          if (0 <= narrow && narrow < outputs)
            phased.emplace(wide, run.first_tap + p + j * run.tap_step, narrow);
        }
      }
    }
    ASSERT_EQ(visits, Dims(axis.input, 1)) << code;
    ASSERT_EQ(phased, forward) << code;
  }
}

TEST(Lower, APointwiseConvolutionIsAPlainGemm) {
  const Contraction contraction =
      lower(problem_from("{op: conv, batch: 2, ic: 5, oc: 7, input: [3, 4], kernel: 1}"))[0]
          .contractions.at(0);
  EXPECT_TRUE(contraction.windows.empty());
  EXPECT_EQ(contraction.axes.size(), 3U);
  EXPECT_EQ(extent_of(contraction, Role::row), 24);
  EXPECT_EQ(extent_of(contraction, Role::column), 7);
  EXPECT_EQ(extent_of(contraction, Role::depth), 5);
}

TEST(Lower, BatchesThatShareTheirWeightsAreRows) {
  const Stage stage = lower(problem_from("{op: gemm, batch: 5, m: 3, n: 4, k: 2, stride_b: 0}"))[0];
  EXPECT_EQ(extent_of(stage.contractions.at(0), Role::batch), 1);
  EXPECT_EQ(extent_of(stage.contractions.at(0), Role::row), 15);
}

TEST(Lower, PhasesWithoutTapsStillCoverTheirOutputs) {
  const Stage stage =
      lower(problem_from("{op: deconv, ic: 3, oc: 2, input: [4], kernel: 1, stride: 3}"))[0];
  Dims rows, depths;
  for (const Contraction& contraction : stage.contractions) {
    rows.push_back(extent_of(contraction, Role::row));
    depths.push_back(extent_of(contraction, Role::depth));
  }
  EXPECT_EQ(rows, (Dims{4, 6}));
  EXPECT_EQ(depths, (Dims{3, 0}));
}

TEST(Lower, PhasesNeverMakeTooManyAxes) {
  for (const char* input : {"[3]", "[3, 2]", "[3, 2, 4]"}) {
    const Problem problem = problem_from(
        std::string("{op: deconv, batch: 3, groups: 2, ic: 4, oc: 6, kernel: 3, stride: 11, "
                    "dilation: 3, input: ") +
        input + "}");
    const Stage stage = lower(problem)[0];
    Index outputs = 0;
    for (const Contraction& part : stage.contractions) {
      EXPECT_LE(part.axes.size() - axes_of(part, Role::depth).size(), kMaxTensorAxes) << input;
      EXPECT_LE(part.axes.size() - axes_of(part, Role::row).size(), kMaxTensorAxes) << input;
      for (const Role role : {Role::batch, Role::row})
        EXPECT_LE(axes_of(part, role).size(), kMaxAxes) << input;
      outputs +=
          extent_of(part, Role::batch) * extent_of(part, Role::row) * extent_of(part, Role::column);
    }
    EXPECT_EQ(outputs, product(signature(problem)[kResult].view.shape)) << input;
  }
}

TEST(Lower, LargeStridesGiveFewContractions) {
  for (const char* line :
       {"{op: deconv, ic: 1, oc: 1, input: [2, 2], kernel: 1, stride: 1000}",
        "{op: deconv, ic: 1, oc: 1, input: [2, 2], kernel: 1000, stride: 1000}",
        "{op: deconv, ic: 1, oc: 1, input: [2, 2], kernel: 1500, stride: 1000, pad: 7}",
        "{op: deconv, ic: 1, oc: 1, input: [2, 2, 2], kernel: 2, stride: 200, dilation: 50}",
        "{op: deconv, ic: 1, oc: 1, input: [2, 2], kernel: 300, stride: 1000, dilation: 3}",
        "{op: deconv, batch: 2, groups: 2, ic: 4, oc: 4, input: [2, 2, 2], kernel: 40, stride: 40}",
        "{op: conv, dir: bwd_data, ic: 1, oc: 1, input: [2500, 2500], kernel: 3, stride: 1000}"}) {
    const Problem problem = problem_from(line);
    const Stage stage = lower(problem)[0];
    Index outputs = 0;
    for (const Contraction& part : stage.contractions) {
      outputs +=
          extent_of(part, Role::batch) * extent_of(part, Role::row) * extent_of(part, Role::column);
    }
    EXPECT_LE(stage.contractions.size(), 16U) << line;
    EXPECT_EQ(outputs, product(signature(problem)[kResult].view.shape)) << line;
  }
}

}  // namespace
}  // namespace assay::optimized
