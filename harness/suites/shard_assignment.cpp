#include "harness/suites/shard_assignment.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>

#include "problems/ops/signature.h"

namespace assay {

double checking_cost(const Problem& problem) {
  constexpr double kCostOfAnyCase = 1e6;
  const Work amount = work(problem);
  return kCostOfAnyCase + amount.multiply_adds + amount.bytes;
}

std::vector<std::size_t> assign_to_shard(const std::vector<double>& costs, Index shard,
                                         Index shards, Index most) {
  std::vector<std::size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return costs[a] > costs[b]; });

  using Load = std::tuple<double, Index, Index>;  // Its load, its number, and how many it holds.
  std::priority_queue<Load, std::vector<Load>, std::greater<>> open;
  for (Index number = 0; number < std::min(shards, std::ssize(costs)); ++number)
    open.emplace(0, number, 0);

  std::vector<std::size_t> places;
  for (const std::size_t place : order) {
    const auto [load, number, held] = open.top();
    open.pop();
    if (number == shard) places.push_back(place);
    if (held + 1 < most) open.emplace(load + costs[place], number, held + 1);
  }
  std::sort(places.begin(), places.end());
  return places;
}

}  // namespace assay
