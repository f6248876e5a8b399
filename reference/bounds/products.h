// The definition of every operator and direction: which elements of two factors multiply into
// which element of the result. An operator ties the axes of src, wei and dst together, and a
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

// For one coordinate of the result, calls meet(first, second) with the coordinates of each pair of
// the factors' elements that multiply into it along the window.
template <class Meet>
void for_each_meeting(const Window& window, const std::array<Index, 3>& extents, Index coordinate,
                      Meet meet) {
  const std::size_t counted = window.unpadded_factor(), partner = 1 - counted;
  std::array<Index, 3> at{};  // By side.
  Index &own = at[window.sides[counted]], &other = at[window.sides[partner]];
  at[window.sides[2]] = coordinate;
  for (own = 0; own < extents[counted]; ++own) {
    if (window.sides[partner] == Window::input) {
      other = window.input_of(at[Window::output], at[Window::tap]);
    } else {
      // Only a candidate: the forward equation below has the last word.
      other = (coordinate - window.input_of(0, at[Window::tap])) / window.geometry.stride;
    }
    if (0 <= other && other < extents[partner] &&
        window.input_of(at[Window::output], at[Window::tap]) == at[Window::input]) {
      meet(at[window.sides[0]], at[window.sides[1]]);
    }
  }
}

}  // namespace assay::reference
