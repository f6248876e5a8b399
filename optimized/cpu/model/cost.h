// How costs combine. Each result is a weighted sum of its parts, so its cycles are still those of
// its events, and a fit can tell what each price contributed to a time.
#pragma once

#include <algorithm>

#include "optimized/cpu/machine/machine.h"
#include "optimized/cpu/model/prices.h"
#include "optimized/lowering/epilogue.h"

namespace assay::optimized {

// Roughly: that cache is shared, often with other programs.
inline constexpr Index kL2sInLastCache = 24;

Cost cost_of(const Events& events, const Machine& machine);  // At that machine's prices.
Cost fork_cost(const Machine& machine);

inline Cost operator+(const Cost& x, const Cost& y) {
  Cost sum{.cycles = x.cycles + y.cycles};
  for (std::size_t i = 0; i < kEventKinds; ++i)
    sum.events.values[i] = x.events.values[i] + y.events.values[i];
  return sum;
}

inline Cost operator*(const Cost& cost, double times) {
  Cost product{.cycles = cost.cycles * times};
  for (std::size_t i = 0; i < kEventKinds; ++i)
    product.events.values[i] = cost.events.values[i] * times;
  return product;
}

// Of two kinds of work that mostly hide each other.
Cost overlapped(const Cost& x, const Cost& y);

// Until the last thread is done, where the tasks cost `total` in all.
Cost parallel_cost(const Cost& total, Index tasks, const Cost& longest, const Machine& machine);

// The count of Event::epilogue_cycle, to apply the epilogue to one vector and store it.
double epilogue_cycles(const Epilogue& epilogue);

inline double real(Index number) { return static_cast<double>(number); }

// 0 while a block fits in half of a cache, and 1 once it is half as large again as the cache.
inline double overflow(double bytes, Index cache) {
  return std::clamp(bytes / real(cache) - 0.5, 0.0, 1.0);
}

}  // namespace assay::optimized
