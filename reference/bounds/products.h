// The definition of every operator and direction: which elements of two factors multiply into
// which element of the result. An operator joins the axes of src, wei and dst, and a
// direction only chooses which of the three is the result.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "problems/ops/problem.h"
#include "problems/tensor/view.h"

namespace assay::reference {

inline constexpr int kNoAxis = -1;

// Arrays of three go by the signature's order: first factor, second factor, result.
using Axes = std::array<int, 3>;

// One index that several tensors share. Without an axis in the result, it is summed over.
struct SharedIndex {
  Index extent = 0;
  Axes axes{};
};

// Three indices, one in each tensor, that meet where
//   input = output * stride - pad_begin + tap * dilation.
struct Window {
  enum Side { input, tap, output };

  ConvAxis geometry;
  std::size_t axis = 0;  // The same in all three tensors.
  std::array<Side, 3> sides{};

  Index input_of(Index at_output, Index at_tap) const {
    return at_output * geometry.stride - geometry.pad_begin + at_tap * geometry.dilation;
  }

  // The factor whose elements may find no partner: the weights, unless they are the result. A
  // kernel may well multiply such an element by a zero of its own.
  std::size_t unpadded_factor() const {
    return sides[0] == (sides[2] == tap ? output : tap) ? 0 : 1;
  }
};

struct Products {
  std::array<View, 3> views;
  std::vector<SharedIndex> shared;
  std::vector<Window> windows;

  // How far a tensor's offset moves with the index: 0 where it lacks the axis or is broadcast.
  Index stride(std::size_t tensor, const SharedIndex& index) const;
};

Products products_of(const Problem& problem);

// The bias gradient: diff_dst times a second factor that is the single number 1. Its result has
// the shape (groups, channels of a group), or (channels).
Products bias_gradient_products(const Problem& problem, const View& gradient);

// For one coordinate of the result, calls visit(first, second) with the coordinates of each pair of
// the factors' elements that multiply into it along the window.
template <class Visit>
void for_each_pair(const Window& window, const std::array<Index, 3>& extents, Index coordinate,
                   Visit visit) {
  // An input has a pair for each tap at most, and for each output at most.
  const std::size_t shorter = extents[0] < extents[1] ? 0 : 1;
  const std::size_t counted = window.sides[2] == Window::input ? shorter : window.unpadded_factor();
  const std::size_t partner = 1 - counted;
  const Index step =
      window.sides[partner] == Window::tap ? window.geometry.dilation : window.geometry.stride;
  std::array<Index, 3> at{};  // By side.
  Index &own = at[window.sides[counted]], &other = at[window.sides[partner]];
  at[window.sides[2]] = coordinate;
  for (own = 0; own < extents[counted]; ++own) {
    other = 0;
    const Index reached = window.input_of(at[Window::output], at[Window::tap]);
    // A quotient is only a candidate: the forward equation below has the last word.
    other = window.sides[partner] == Window::input ? reached : (coordinate - reached) / step;
    if (0 <= other && other < extents[partner] &&
        window.input_of(at[Window::output], at[Window::tap]) == at[Window::input]) {
      visit(at[window.sides[0]], at[window.sides[1]]);
    }
  }
}

}  // namespace assay::reference
