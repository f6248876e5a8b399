// A tensor as the naive references see it: f64 values by their logical coordinates.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "problems/tensor/view.h"

namespace assay::reference {

using At = std::array<Index, 6>;     // In the axes of signature.h; zeros after the last.
using Point = std::array<Index, 3>;  // In space.

constexpr At at(Index first, Index second, Index third, const Point& point) {
  return {first, second, third, point[0], point[1], point[2]};
}

inline std::vector<Point> points(const Point& sizes) {
  std::vector<Point> all;
  for (Index z = 0; z < sizes[0]; ++z) {
    for (Index y = 0; y < sizes[1]; ++y) {
      for (Index x = 0; x < sizes[2]; ++x) all.push_back({z, y, x});
    }
  }
  return all;
}

constexpr bool inside(const Point& point, const Point& sizes) {
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (point[i] < 0 || point[i] >= sizes[i]) return false;
  }
  return true;
}

// Along an axis of extent 1, every coordinate means its one element.
class Array {
 public:
  explicit Array(const Dims& shape) : shape_(shape), values_(product(shape)) {
    const Dims dense = dense_view(shape).strides;
    for (std::size_t i = 0; i < shape.size(); ++i) strides_[i] = shape[i] == 1 ? 0 : dense[i];
  }

  const Dims& shape() const { return shape_; }
  double& operator[](const At& place) { return values_[position(place)]; }
  double operator[](const At& place) const { return values_[position(place)]; }

  // Calls visit(place) for every element.
  template <class Visit>
  void for_each(Visit visit) const {
    At place{};
    for (std::size_t done = 0; done < values_.size(); ++done) {
      visit(place);
      for (std::size_t i = shape_.size(); i-- > 0 && ++place[i] == shape_[i];) place[i] = 0;
    }
  }

 private:
  std::size_t position(const At& p) const {
    const At& s = strides_;
    return p[0] * s[0] + p[1] * s[1] + p[2] * s[2] + p[3] * s[3] + p[4] * s[4] + p[5] * s[5];
  }

  Dims shape_;
  At strides_{};
  std::vector<double> values_;
};

}  // namespace assay::reference
