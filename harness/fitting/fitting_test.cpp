// Nothing here is timed: the machines are made up, and their times come from prices that the fit is
// not told.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "harness/fitting/layers.h"
#include "harness/fitting/refit.h"
#include "harness/fitting/regression.h"
#include "harness/suites/suite.h"
#include "problems/ops/fields.h"
#include "problems/ops/signature.h"

namespace assay::fitting {
namespace {

using optimized::built_in_prices;
using optimized::Event;
using optimized::Machine;
using optimized::Prices;
using optimized::Schedule;

Machine two_cores() { return {.isa = optimized::all_isas()[1], .threads = 2}; }

TEST(Fitting, NoDrawnLayerHasABenchmarksShape) {
  const auto sizes = [](const Problem& problem) {
    const ByRole<View> views = main_views(problem);
    return std::pair(views[TensorRole::src].shape, views[TensorRole::wei].shape);
  };
  std::set<std::pair<Dims, Dims>> published;
  const std::string inputs = ASSAY_SOURCE_DIR "/inputs/";
  for (const Case& one :
       load_cases({.suites = {inputs + "headline.yaml", inputs + "decode.yaml"}})) {
    published.insert(sizes(one.problem));
    const Dims result = signature(one.problem)[kResult].view.shape;
    EXPECT_TRUE(result.size() == 5 ? result[3] == result[4] : result.back() % 32 != 16)
        << "it could be drawn: " << to_string(one.problem);
  }
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const Problem problem = draw_layer(random, two_cores());
    EXPECT_FALSE(published.contains(sizes(problem))) << to_string(problem);
    const Dims source = sizes(problem).first;
    EXPECT_TRUE(problem.op == Op::gemm ? sizes(problem).second[2] % 32 == 16
                                       : source[3] != source[4]);
  }
}

TEST(Fitting, EveryAlgorithmsCyclesAreItsEventsAtTheirPricesAndEveryEventIsDrawn) {
  Random random(2);
  Prices prices = built_in_prices();
  for (double& price : prices.values) price *= std::lognormal_distribution<double>()(random);
  Prices seen;
  for (int i = 0; i < 200; ++i) {
    Machine machine = two_cores();
    if (i % 4 == 0) machine.isa = optimized::all_isas().back();
    machine.prices = &prices;
    const Problem problem = draw_layer(random, machine);
    double cheaper = 0;
    for (const Schedule& schedule : candidate_schedules(problem, machine)) {
      const optimized::Cost cost = modelled_cost(problem, machine, schedule);
      ASSERT_NEAR(cost_of(cost.events, prices).cycles / cost.cycles, 1, 1e-9);
      ASSERT_GE(cost.cycles, std::exchange(cheaper, cost.cycles)) << to_string(schedule);
      for (std::size_t k = 0; k < optimized::kEventKinds; ++k)
        seen.values[k] += cost.events.values[k];
    }
  }
  if (two_cores().isa != optimized::Isa::avx2 || !runs_natively(optimized::Isa::avx2)) return;
  for (const auto& [event, count] : by_name(seen)) EXPECT_GT(count, 0) << event;
}

TEST(Fitting, FindsPricesDespiteOutliersAndLeavesUnseenOnesAlone) {
  Prices truth = built_in_prices();
  truth[Event::tile] *= 3;
  truth[Event::call] /= 3;
  Random random(3);
  std::uniform_real_distribution<double> count(0, 1000);
  std::vector<LayerSamples> layers(100, LayerSamples(5));
  for (LayerSamples& layer : layers) {
    for (Sample& sample : layer) {
      for (const Event event : {Event::tile, Event::call, Event::finished_row})
        sample.events[event] = count(random);
      sample.seconds = cost_of(sample.events, truth).cycles * (random() % 20 == 0 ? 3e-9 : 1e-9);
    }
  }
  Prices found = fit_prices(layers, built_in_prices());
  for (const Event event : {Event::tile, Event::call}) {
    EXPECT_NEAR(
        found[event] / found[Event::finished_row] / (truth[event] / truth[Event::finished_row]), 1,
        0.15);
  }
  EXPECT_EQ(found[Event::fork], truth[Event::fork]);
}

TEST(Fitting, LearnsToChooseForAnotherMachine) {
  Prices truth = built_in_prices();
  Random random(4);
  for (double& price : truth.values) price *= std::lognormal_distribution<double>(0, 1.5)(random);
  std::set<std::string> timed;
  const Timer timer = [&](const Problem& problem, Machine machine,
                          std::span<const Schedule> schedules) {
    EXPECT_TRUE(timed.insert(to_string(problem)).second) << "a held-out layer must be a new one";
    machine.prices = &truth;
    std::vector<double> seconds;
    for (const Schedule& schedule : schedules) {
      seconds.push_back(1e-9 * modelled_cost(problem, machine, schedule).cycles *
                        std::lognormal_distribution<double>(0, 0.01)(random));
    }
    return seconds;
  };
  const Refit result =
      refit(two_cores(), 5, timer, [&] { return static_cast<double>(timed.size()) / 200; });
  EXPECT_EQ(result.layers, 140);
  EXPECT_EQ(result.held_out_layers, 60);
  EXPECT_TRUE(result.chooses_better());
  EXPECT_GT(result.built_in.error, 0.1);
  EXPECT_LT(result.fitted.error, 0.04);
  EXPECT_LT(result.fitted.slowdown, 1.02);
}

}  // namespace
}  // namespace assay::fitting
