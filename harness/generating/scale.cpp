#include "harness/generating/scale.h"

#include <algorithm>
#include <iterator>

#include "harness/generating/drawing.h"

namespace assay::drawing {
namespace {

constexpr double kWideEffort = 4e7, kBigEffort = 1e8;

Index* any_of(const std::vector<Index*>& sizes) { return sizes[between(0, std::ssize(sizes) - 1)]; }

// Draws one size after another again, smaller, until the effort is within the limit or no more can
// be done.
void trim(const std::vector<Index*>& sizes, const std::function<double()>& effort, double limit) {
  while (effort() > limit) {
    std::vector<Index*> large;
    std::copy_if(sizes.begin(), sizes.end(), std::back_inserter(large),
                 [](const Index* size) { return *size > 1; });
    if (large.empty()) return;
    // The larger of two, so that sizes stay of a kind and not all of them become 1.
    Index* const first = any_of(large);
    Index* const second = any_of(large);
    Index& size = *first > *second ? *first : *second;
    const Index edge = edge_size(size - 1);
    size = 3 * edge >= size ? edge : size / 2;
  }
}

// At the power, just past it, or well into the next block.
Index around_power(Index exponent) {
  const Index power = Index{1} << exponent;
  const Index beyond = between(2, power / 4);
  return power + weighted<Index>({{16, 0}, {4, -1}, {25, 1}, {15, 8}, {10, 64}, {30, beyond}});
}

// The chosen sizes give way only where nothing else can.
void trim_around(const std::vector<Index*>& chosen, std::vector<Index*> others,
                 const std::function<double()>& effort, double limit) {
  std::erase_if(others,
                [&](Index* size) { return std::count(chosen.begin(), chosen.end(), size) > 0; });
  trim(others, effort, limit);
  while (effort() > 2 * limit) {
    Index& largest = **std::max_element(chosen.begin(), chosen.end(),
                                        [](Index* a, Index* b) { return *a < *b; });
    if (largest <= 64) return;
    largest /= 2;
  }
}

// A size past a high power is also past every lower one, so the highest come most often.
void stretch_one(const Sizes& sizes, const std::function<double()>& effort) {
  const bool is_free = sizes.only_stretched.empty() || percent(82);
  Index* const size = any_of(is_free ? sizes.free : sizes.only_stretched);
  const Index exponent = !is_free ? between(4, 10) : percent(22) ? between(16, 17) : between(7, 15);
  *size = around_power(exponent);
  const double for_each = one_of({150.0, 400.0, 1000.0});
  trim_around({size}, sizes.free, effort,
              std::clamp(static_cast<double>(*size) * for_each, 2e6, 2.5e7));
}

void stretch_two(const Sizes& sizes, const std::function<double()>& effort) {
  std::vector<Index*> left;
  for (const auto& [size, proportion] : sizes.growing) left.push_back(size);
  std::vector<Index*> chosen;
  Index exponent = between(8, 12);
  while (chosen.size() < 2 && !left.empty()) {
    Index* const size = chosen.emplace_back(any_of(left));
    std::erase(left, size);
    *size = around_power(exponent);
    exponent = std::min<Index>(20 - exponent, between(8, 10));
  }
  trim_around(chosen, sizes.free, effort, kWideEffort);
}

void grow_all(const Sizes& sizes, const std::function<double()>& effort) {
  for (Index* size : sizes.free) *size = std::min<Index>(*size, 4);
  // Each size gets its own share of the growth. Pinned ones take none, hence the count.
  std::vector<Index> shares;
  for (const auto& [size, proportion] : sizes.growing)
    shares.push_back(proportion * between(4, 12));
  for (Index step = 8; step < 1000 && effort() < kBigEffort; step += 1 + step / 8) {
    for (std::size_t i = 0; i < shares.size(); ++i)
      *sizes.growing[i].first = 1 + shares[i] * step / 256;
  }
  for (const auto& [size, proportion] : sizes.growing) {
    if (*size > 64 && percent(35)) *size -= *size % 32;
  }
  trim(sizes.free, effort, 2 * kBigEffort);
}

}  // namespace

void fit(const Scale& scale, const Sizes& sizes, const std::function<double()>& effort) {
  switch (scale.tier) {
    case Tier::small:
      return trim(sizes.free, effort, scale.effort);
    case Tier::stretched:
      return stretch_one(sizes, effort);
    case Tier::wide:
      return stretch_two(sizes, effort);
    case Tier::big:
      return grow_all(sizes, effort);
  }
}

}  // namespace assay::drawing
