// The parts of the problem generator. They draw from the stream that generate_case has seeded for
// this thread. Each draw is a statement of its own, or an item in braces: the order of a call's
// arguments differs between compilers, and what a seed means must not.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/generating/scale.h"
#include "harness/suites/ranges.h"
#include "problems/ops/problem.h"

namespace assay::drawing {

Index between(Index least, Index most);  // Both included.
inline bool percent(Index chance) { return between(1, 100) <= chance; }

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[between(0, std::ssize(choices) - 1)];
}

template <class T>
T weighted(std::initializer_list<std::pair<Index, T>> choices) {
  Index total = 0;
  for (const auto& choice : choices) total += choice.first;
  const auto* choice = choices.begin();
  for (Index left = between(1, total); left > choice->first; ++choice) left -= choice->first;
  return choice->second;
}

// From 1 to `most`, favouring 1, primes, and vector and tile widths give or take one.
Index edge_size(Index most);

// The values that the ranges dictate for one problem. They are laid over whatever is drawn; the
// drawing reads them only so that the rest fits.
class Pins {
 public:
  explicit Pins(const Ranges& ranges);

  const Value* find(std::string_view key) const { return values_.find(key); }
  Index size(std::string_view key, Index otherwise, std::size_t axis = 0) const;
  std::size_t rank(std::size_t otherwise) const;

  void lay_over(Value& fields, Op op, std::size_t rank) const;

 private:
  Value values_;
  std::optional<std::size_t> rank_;
  std::vector<std::string> per_axis_;  // Keys that hold a number for each axis that there may be.
};

Convolution draw_convolution(Op op, const Pins& pins, Scale scale);
InnerProduct draw_inner_product(const Pins& pins, const Scale& scale);
Gemm draw_gemm(const Pins& pins, const Scale& scale);

std::size_t rank_of(const Problem& problem);  // Its spatial axes.

// Makes one tensor span more than 2^32 bytes.
void enlarge(Problem& problem);

// Types, bias, post-ops, quantisation and the rest, for the problem's operator and direction.
void draw_arithmetic(const Pins& pins, Problem& problem);

// Drawn once for a case, so that the share does not depend on how often an attempt is invalid.
bool wants_extensions(const Pins& pins);

// Pinned types that are an extension get scales to suit them, `wanted` or not.
void draw_extensions(const Pins& pins, Problem& problem, bool wanted);

}  // namespace assay::drawing
