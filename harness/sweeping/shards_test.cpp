#include "harness/sweeping/shards.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "harness/generating/generators.h"
#include "harness/suites/shard_assignment.h"

namespace assay {
namespace {

TEST(ShardAssignment, EvensOutTheCostWithinTheLimitOfAShard) {
  using Places = std::vector<std::size_t>;
  const std::vector<double> costs = {1, 9, 2, 3, 1, 2};
  EXPECT_EQ(assign_to_shard(costs, 0, 2), (Places{1}));
  EXPECT_EQ(assign_to_shard(costs, 1, 2), (Places{0, 2, 3, 4, 5}));
  EXPECT_EQ(assign_to_shard(costs, 0, 2, 3), (Places{0, 1, 4}));
  EXPECT_EQ(assign_to_shard(costs, 7, 9), Places{});
}

TEST(SweepShard, ShardsHoldEachCaseOnceAndLikeAmountsOfWork) {
  constexpr Index kCases = 1000;
  const std::vector<SweepSpace> spaces(1);
  std::vector<Index> numbers, all(kCases);
  std::vector<double> loads;
  double costliest = 0;
  for (const int which : {1, 2, 3}) {
    SweepShard shard(spaces, 5, kCases, which, 3);
    double& load = loads.emplace_back(0);
    for (Index turn = 0; turn < shard.size(); ++turn) {
      numbers.push_back(shard.number(turn));
      const double cost = checking_cost(sweep_case({}, 5, numbers.back()).problem);
      load += cost;
      costliest = std::max(costliest, cost);
    }
  }
  std::sort(numbers.begin(), numbers.end());
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(numbers, all);
  std::sort(loads.begin(), loads.end());
  EXPECT_LT(loads.back() - loads.front(), costliest);  // No division can promise better.
}

}  // namespace
}  // namespace assay
