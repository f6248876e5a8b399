#include "harness/checking/judging/sample.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "harness/checking/data/counter_random.h"

namespace assay::checking {
namespace {

Index telling_coordinate(Index extent, Draws& draws) {
  constexpr std::array<Index, 12> kBlocks = {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 256};
  const Index way = draws.below(4);
  if (way == 0) return draws.below(extent);
  if (way == 1) {
    const Index inset = draws.coin() ? 0 : draws.below(std::min<Index>(extent, 4));
    return draws.coin() ? inset : extent - 1 - inset;
  }
  // Either side of a block's end; half the time that of the last whole block.
  const Index block = kBlocks[draws.below(std::ssize(kBlocks))], whole = extent / block;
  const Index end = block * (way == 2 ? whole : draws.between(0, whole));
  return std::clamp<Index>(end - draws.below(2), 0, extent - 1);
}

template <class Coordinate>
Index position_from(const Dims& shape, Coordinate coordinate) {
  Index position = 0;
  for (const Index extent : shape) position = position * extent + coordinate(extent);
  return position;
}

}  // namespace

std::vector<Index> sample_positions(const Dims& shape, Index count, std::uint64_t key) {
  const Index total = product(shape);
  std::vector<Index> positions;
  if (count >= total) {
    positions.resize(total);
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
  }

  const auto long_axes = std::count_if(shape.begin(), shape.end(), [](Index n) { return n > 1; });
  for (Index corner = 0; corner < std::min(Index{1} << long_axes, count / 4); ++corner) {
    // Alternately counted from the first corner and from the last, in case not all of them fit.
    Index ends = corner % 2 == 0 ? corner : ~(corner - 1);
    positions.push_back(position_from(shape, [&](Index extent) {
      const bool last = (ends & 1) != 0;
      if (extent > 1) ends >>= 1;
      return last ? extent - 1 : 0;
    }));
  }
  Draws draws(key);
  while (std::ssize(positions) < count / 2) {
    positions.push_back(
        position_from(shape, [&](Index extent) { return telling_coordinate(extent, draws); }));
  }
  while (std::ssize(positions) < count) positions.push_back(draws.below(total));
  std::sort(positions.begin(), positions.end());
  positions.erase(std::unique(positions.begin(), positions.end()), positions.end());
  return positions;
}

void keep_least(std::vector<Index>& kept, const std::vector<Index>& more, std::size_t limit) {
  if (more.empty() || (kept.size() == limit && more.front() > kept.back())) return;
  const auto middle = kept.insert(kept.end(), more.begin(), more.end());
  std::inplace_merge(kept.begin(), middle, kept.end());
  kept.resize(std::min(kept.size(), limit));
}

}  // namespace assay::checking
