// Long sums in data files: a fault fails, a right sum passes, and a pass that proves little is
// weak.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "assay/plugin.hpp"
#include "harness/checking/check.h"
#include "harness/suites/data_file.h"
#include "harness/suites/testing.h"
#include "problems/ops/fields.h"

namespace assay {
namespace {

constexpr Index kSide = 6, kDepth = 16384;

struct Way {
  Index lanes = 1, dropped = 0;
  DataType inputs = DataType::f32;
} way;

struct Kernel : plugin::Plan {
  Kernel(plugin::Problem& problem, const plugin::Options& /*options*/) { problem.whole(); }

  void run(const plugin::Call& call) const {
    const auto input = [&](int factor, Index offset) {
      const float value = static_cast<const float*>(call.tensors()[factor])[offset];
      return way.inputs == DataType::f32 ? value : static_cast<float>(round_to(way.inputs, value));
    };
    for (Index i = 0; i < kSide * kSide; ++i) {
      std::vector<float> lanes(way.lanes);
      for (Index k = way.dropped; k < kDepth; ++k) {
        lanes[k % way.lanes] += input(0, i / kSide * kDepth + k) * input(1, i % kSide * kDepth + k);
      }
      float sum = 0;
      for (const float lane : lanes) sum += lane;
      static_cast<float*>(call.tensors()[2])[i] = sum;
    }
  }
};

// `draw` is given the factor and the place along the sum.
Verdict verdict_of(const Way& how, const std::function<float(int, Index)>& draw) {
  const Problem problem = parse_problem(std::string_view("op: ip, batch: 6, oc: 6, ic: 16384"));
  std::vector<StoredTensor> tensors;
  for (const int factor : {0, 1}) {
    std::vector<float> values(kSide * kDepth);
    for (Index i = 0; i < std::ssize(values); ++i) values[i] = draw(factor, i % kDepth);
    const TensorSpec spec = signature(problem)[factor];
    tensors.push_back(gather(spec.name, spec, values.data()));
  }
  const ScratchFolder folder;
  const std::string file = folder.write("data.safetensors", "");
  write_data_file(file, tensors);
  way = how;
  return check(plugin::make_backend<Kernel>("test"), problem,
               {.source = {.file = file}, .depth = Depth::brief});
}

TEST(LongSums, OfMixedSignsShowADroppedTermAndCutInputs) {
  std::mt19937 engine(1);
  std::normal_distribution<float> normal;
  const auto draw = [&](int /*factor*/, Index /*k*/) { return normal(engine); };
  const Verdict right = verdict_of({}, draw);
  EXPECT_EQ(right.outcome, Outcome::pass) << right.message;
  EXPECT_FALSE(right.weak);
  EXPECT_LT(right.headroom.value().bound_used, 0.1);
  EXPECT_EQ(verdict_of({.dropped = 1}, draw).outcome, Outcome::fail);
  EXPECT_EQ(verdict_of({.inputs = DataType::bf16}, draw).outcome, Outcome::fail);
  EXPECT_EQ(verdict_of({.inputs = DataType::tf32}, draw).outcome, Outcome::fail);
}

TEST(LongSums, PassInAnyOrderHoweverTheDataCancels) {
  std::mt19937 engine(2);
  std::uniform_real_distribution<float> uniform;
  const std::vector<std::function<float(int, Index)>> draws = {
      [](int, Index) { return 0.1F; },
      [&](int, Index) { return uniform(engine); },
      [](int factor, Index k) { return factor == 0  ? 0.7F
                                       : k % 2 == 0 ? 0.1F
                                                    : -0.11F; },
      [](int factor, Index k) { return factor == 0      ? 0.7F
                                       : k < kDepth / 2 ? 0.1F
                                                        : -0.1F; },
      [](int factor, Index k) { return static_cast<float>(k % (factor == 0 ? 12 : 7) - 3) / 10; },
      [&](int factor, Index) { return factor == 0              ? 1
                                      : uniform(engine) < 0.9F ? 0.1F
                                                               : -0.9F; }};
  for (std::size_t i = 0; i < draws.size(); ++i) {
    for (const Index lanes : {1, 8, 24}) {
      const Verdict verdict = verdict_of({lanes}, draws[i]);
      EXPECT_EQ(verdict.outcome, Outcome::pass) << i << ", " << lanes << ": " << verdict.message;
      EXPECT_TRUE(verdict.weak || i > 1) << i;
    }
  }
}

}  // namespace
}  // namespace assay
