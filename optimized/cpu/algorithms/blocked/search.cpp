#include "optimized/cpu/algorithms/blocked/search.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "optimized/cpu/algorithms/blocked/cost.h"
#include "optimized/cpu/machine/parallel.h"

namespace assay::optimized {
namespace {

using Priced = std::pair<Blocking, double>;

constexpr std::size_t kMostModelledNests = 4;
constexpr std::size_t kNeighbours = 24;
constexpr int kRounds = 3;
constexpr Index kFewRows = 27;
constexpr Index kTiers = 3;

Index total_extent(const std::vector<Axis>& axes) {
  Index total = 1;
  for (const Axis& axis : axes) total *= axis.extent;
  return total;
}

// Limits for a block: all of the extent, its even shares, and round sizes below it.
Dims block_limits(Index extent, Index least, Index most, Index threads) {
  Dims limits;
  for (const Index parts : {1, 2, 4}) limits.push_back(ceil_div(extent, parts));
  for (Index parts = threads; parts > 1; parts /= 2) limits.push_back(ceil_div(extent, parts));
  for (Index limit = least; limit < extent && limit <= most; limit *= 2) limits.push_back(limit);
  for (Index& limit : limits) limit = std::clamp<Index>(limit, 1, most);
  std::sort(limits.begin(), limits.end());
  limits.erase(std::unique(limits.begin(), limits.end()), limits.end());
  return limits;
}

// The deepest first. Empty unless every contraction can be arranged so.
std::vector<Nest> nests_of(const Stage& stage, const Arrangement& how) {
  std::vector<Nest> nests;
  for (const Contraction& contraction : stage.contractions) {
    auto nest = arrange(stage, contraction, how);
    if (!nest) return {};
    nests.push_back(std::move(*nest));
  }
  std::stable_sort(nests.begin(), nests.end(), [](const Nest& x, const Nest& y) {
    return total_extent(x.depth) > total_extent(y.depth);
  });
  return nests;
}

// Phases are alike, so the deepest few stand for all.
Cost sampled_cost(std::span<const Nest> nests, const Stage& stage, const Blocking& blocking,
                  const Machine& machine) {
  if (nests.size() <= kMostModelledNests)
    return blocking_cost(nests, stage.epilogue, blocking, machine);
  return blocking_cost(nests.first(kMostModelledNests), stage.epilogue, blocking, machine) *
         (real(std::ssize(nests)) / kMostModelledNests);
}

class Search {
 public:
  Search(std::vector<Nest> nests, const Stage& stage, const Machine& machine, Blocking usual)
      : nests_(std::move(nests)), stage_(stage), machine_(machine) {
    const Nest& nest = nests_[0];
    rows_ = block_limits(total_extent(nest.rows), 12, 3072, machine.threads);
    columns_ = block_limits(nest.column.extent, 16, 1024, machine.threads);
    depths_ = block_limits(total_extent(nest.depth), 48, 4096, machine.threads);
    splits_ = block_limits(machine.threads, 1, kMaxWorkers, machine.threads);
    const bool along_depth = nest.pattern == Pattern::along_depth;
    for (const Index across : {1, 2, 3, 4, 6, 8, 12}) {
      // Lanes with elements of their own gain nothing from a wide tile, and lose rows to slide
      // over.
      if (nest.group_width > 0 && across > (total_extent(nest.rows) > kFewRows ? 2 : 4)) break;
      const Index columns = along_depth ? across : across * nest.lanes();
      Index rows = nest.recipe().most_rows;
      while (rows > 0 && !tile_fits(nest, rows, columns)) --rows;
      if (rows > 0 && (tiles_.empty() || tiles_.back().second < nest.column.extent))
        tiles_.emplace_back(rows, columns);
    }
    // A wider sliding window needs more registers for its steps.
    if (nest.group_width == 1)
      tiles_.insert(tiles_.end(), {{5, 2 * nest.lanes()}, {4, 2 * nest.lanes()}});
    if (const Variant* variant = nest.variant()) {
      variant_tile_ = {variant->most_rows, variant->panel};
      tiles_.push_back(variant_tile_);
    }
    // The smallest blocks are always feasible.
    best_ = priced({.recipe = usual.recipe,
                    .swap = usual.swap,
                    .tile_rows = tiles_[0].first,
                    .tile_columns = tiles_[0].second,
                    .rows = 1,
                    .columns = 1,
                    .depth = 1,
                    .taps = 1});

    std::tie(usual.tile_rows, usual.tile_columns) =
        tiles_[std::min<std::size_t>(1, tiles_.size() - 1)];
    consider(usual);

    // Few blockings can keep such weights narrow, so a search that leaves these may not come back.
    usual.narrow_b = 1;
    if (nest.b.dequantisation) consider(usual);
  }

  std::vector<Priced> run() {
    for (int round = 0; round < kRounds; ++round) {
      const Blocking before = best_.first;
      vary_together(&Blocking::rows, rows_, &Blocking::columns, columns_);
      for_each_neighbour([&](const Blocking& neighbour) { consider(neighbour); });
      vary_together(&Blocking::depth, depths_, &Blocking::splits, splits_);
      vary_together(&Blocking::depth, depths_, &Blocking::columns, columns_);
      if (best_.first == before) break;
    }
    std::vector<Priced> found;
    for_each_neighbour([&](const Blocking& neighbour) {
      // One that costs exactly the same differs in a choice that does not apply.
      const Priced other = priced(neighbour);
      if (other.second != best_.second && std::isfinite(other.second) && runs_all(neighbour))
        found.push_back(other);
    });
    std::stable_sort(found.begin(), found.end(),
                     [](const Priced& x, const Priced& y) { return x.second < y.second; });
    found.resize(std::min(found.size(), kNeighbours));
    found.insert(found.begin(), best_);
    return found;
  }

 private:
  bool runs_all(const Blocking& blocking) const {
    return std::all_of(nests_.begin(), nests_.end(),
                       [&](const Nest& nest) { return is_feasible(nest, blocking); });
  }

  Priced priced(const Blocking& blocking) const {
    return {blocking, sampled_cost(nests_, stage_, blocking, machine_).cycles};
  }

  void consider(const Blocking& blocking) {
    const Priced candidate = priced(blocking);
    if (candidate.second < best_.second && runs_all(blocking)) best_ = candidate;
  }

  void vary_together(Index Blocking::*first, const Dims& first_values, Index Blocking::*second,
                     const Dims& second_values) {
    Blocking blocking = best_.first;
    for (const Index x : first_values) {
      for (const Index y : second_values) {
        blocking.*first = x;
        blocking.*second = y;
        consider(blocking);
      }
    }
  }

  // Calls visit(blocking) for each that differs in one choice from the best at that moment.
  template <class Visit>
  void for_each_neighbour(Visit visit) {
    const auto vary = [&](Index Blocking::*member, const Dims& values) {
      for (const Index value : values) {
        Blocking blocking = best_.first;
        if (std::exchange(blocking.*member, value) != value) visit(blocking);
      }
    };
    for (const auto& tile : tiles_) {
      Blocking blocking = best_.first;
      std::tie(blocking.tile_rows, blocking.tile_columns) = tile;
      blocking.variant = tile == variant_tile_ ? 1 : 0;
      visit(blocking);
    }
    for (const auto flag :
         {&Blocking::hold_b, &Blocking::stage_a, &Blocking::pack_b, &Blocking::narrow_b})
      vary(flag, {0, 1});
    vary(&Blocking::taps, {1, 9, 64});
    vary(&Blocking::rows, rows_);
    vary(&Blocking::columns, columns_);
    vary(&Blocking::depth, depths_);
    vary(&Blocking::splits, splits_);
  }

  std::vector<Nest> nests_;
  const Stage& stage_;
  const Machine& machine_;
  Dims rows_, columns_, depths_, splits_;
  std::vector<std::pair<Index, Index>> tiles_;
  std::pair<Index, Index> variant_tile_;
  Priced best_;
};

}  // namespace

std::vector<Priced> search_blockings(const Stage& stage, const Machine& machine, Pattern pattern) {
  if (stage.contractions.empty()) return std::vector<Priced>(pattern == Pattern::shared ? 1 : 0);
  std::vector<Priced> found;
  for (Index i = 0; i < 2 * kTiers; ++i) {
    const Blocking usual{.recipe = i / 2, .swap = i % 2};
    std::vector<Nest> nests = nests_of(stage, usual.arrangement(machine.isa, pattern));
    if (nests.empty()) continue;
    for (const Priced& one : Search(std::move(nests), stage, machine, usual).run())
      found.push_back(one);
  }
  return found;
}

Cost searched_cost(const Stage& stage, const Machine& machine, Pattern pattern,
                   const Blocking& blocking) {
  return sampled_cost(nests_of(stage, blocking.arrangement(machine.isa, pattern)), stage, blocking,
                      machine);
}

}  // namespace assay::optimized
