// Which of a sweep's cases belong to one shard. A sweep may have no end, so the cases are assigned
// in blocks: within each, every shard gets as many cases as the others, and about as much work.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "harness/suites/ranges.h"

namespace assay {

// For any number of threads. The spaces must outlive it.
class SweepShard {
 public:
  // `shard` counts from 1. `cases` is for the whole sweep.
  SweepShard(const std::vector<SweepSpace>& spaces, std::uint64_t seed, Index cases, int shard,
             int shard_count);

  Index size() const { return size_; }

  // The sweep's number for this shard's case of that turn. Both count from 0, and rise together.
  Index number(Index turn);

 private:
  const std::vector<Index>& share_of(Index block);

  const std::vector<SweepSpace>& spaces_;
  std::uint64_t seed_;
  Index cases_, shard_, shard_count_, size_;
  std::mutex mutex_;
  std::map<Index, std::vector<Index>> recent_;  // By block.
};

}  // namespace assay
