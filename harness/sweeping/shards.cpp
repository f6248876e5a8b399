#include "harness/sweeping/shards.h"

#include <algorithm>

#include "harness/generating/generators.h"
#include "harness/suites/shard_assignment.h"

namespace assay {
namespace {

constexpr Index kCasesInAShare = 64;

// Records are written some way behind the work, and ask for their numbers again.
constexpr std::size_t kBlocksKept = 64;

}  // namespace

SweepShard::SweepShard(const std::vector<SweepSpace>& spaces, std::uint64_t seed, Index cases,
                       int shard, int shard_count)
    : spaces_(spaces),
      seed_(seed),
      cases_(spaces.empty() ? 0 : cases),
      shard_(shard - 1),
      shard_count_(shard_count),
      size_(cases_) {
  if (shard_count_ == 1) return;
  const Index whole_blocks = cases_ / (kCasesInAShare * shard_count_);
  size_ = whole_blocks * kCasesInAShare + std::ssize(share_of(whole_blocks));
}

Index SweepShard::number(Index turn) {
  if (shard_count_ == 1) return turn;
  const std::lock_guard lock(mutex_);
  return share_of(turn / kCasesInAShare).at(turn % kCasesInAShare);
}

const std::vector<Index>& SweepShard::share_of(Index block) {
  if (recent_.contains(block)) return recent_.at(block);
  const Index first = block * kCasesInAShare * shard_count_;
  std::vector<double> costs;
  for (Index number = first; number < std::min(cases_, first + kCasesInAShare * shard_count_);
       ++number) {
    const SweepSpace& space = spaces_[number % spaces_.size()];
    costs.push_back(checking_cost(sweep_case(space.ranges, seed_, number).problem));
  }
  // The first hand gets the costliest case, so it goes round.
  std::vector<Index> numbers;
  for (const std::size_t place :
       assign_to_shard(costs, (shard_ + block) % shard_count_, shard_count_, kCasesInAShare)) {
    numbers.push_back(first + static_cast<Index>(place));
  }
  if (recent_.size() == kBlocksKept) recent_.erase(recent_.begin());
  return recent_[block] = std::move(numbers);
}

}  // namespace assay
