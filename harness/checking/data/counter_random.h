// Random numbers that are a pure function of a key and a counter, so that any element of a tensor
// can be rebuilt alone, in any process and on any thread.
#pragma once

#include <cstdint>

#include "problems/tensor/index.h"

namespace assay::checking {

// SplitMix64's output for step `counter` from state `key`.
constexpr std::uint64_t random_bits(std::uint64_t key, std::uint64_t counter) {
  std::uint64_t bits = key + (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

// For the few choices that are made one after another.
class Draws {
 public:
  explicit Draws(std::uint64_t key) : key_(key) {}

  std::uint64_t bits() { return random_bits(key_, counter_++); }
  Index below(Index bound) {
    return static_cast<Index>(bits() % static_cast<std::uint64_t>(bound));
  }
  Index between(Index low, Index high) { return low + below(high - low + 1); }
  bool coin() { return below(2) == 0; }

 private:
  std::uint64_t key_, counter_ = 0;
};

}  // namespace assay::checking
