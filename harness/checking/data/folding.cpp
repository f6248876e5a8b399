#include "harness/checking/data/folding.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>

#include "reference/bounds/products.h"

namespace assay::checking {
namespace {

using reference::kNoAxis;
using reference::Products;
using reference::Window;

// 3 divides too many tile sizes.
constexpr auto kPeriods = std::to_array<Index>(
    {5, 7, 11, 17, 29, 43, 67, 101, 151, 229, 347, 521, 787, 1181, 1777, 2671});

class FoldedData final : public TensorData {
 public:
  // The view's elements do not overlap, and there is a fold for each of its axes.
  FoldedData(std::shared_ptr<const TensorData> data, Index element_size, const View& view,
             const Folds& folds)
      : data_(std::move(data)), element_size_(element_size) {
    for (std::size_t i = 0; i < folds.size(); ++i) {
      if (view.shape[i] > 1) axes_.push_back({view.strides[i], folds[i]});
    }
    std::sort(axes_.begin(), axes_.end(), [](auto& a, auto& b) { return a.stride > b.stride; });
    while (!axes_.empty() && axes_.back().fold.dropped() == 0) axes_.pop_back();
  }

  bool repeats() const { return !axes_.empty(); }

  std::uint32_t code(Index offset) const override { return data_->code(locate(offset).twin); }

  void read(std::span<const Index> offsets, double* values) const override {
    std::array<Index, 128> twins;
    for (std::size_t done = 0; done < offsets.size(); done += twins.size()) {
      const std::size_t count = std::min(twins.size(), offsets.size() - done);
      for (std::size_t i = 0; i < count; ++i) twins[i] = locate(offsets[done + i]).twin;
      data_->read({twins.data(), count}, values + done);
    }
  }

  // In stretches over which only the innermost folded axis moves, and those within it.
  void write(Index offset, Index count, void* target) const override {
    const auto& [stride, fold] = axes_.back();
    const Index cycle = fold.period * stride;
    auto* bytes = static_cast<std::byte*>(target);
    while (count > 0) {
      const auto [twin, at, inner] = locate(offset);
      const Index stop = at < fold.begin ? fold.begin : at < fold.end ? fold.end : fold.extent;
      const Index length = std::min(count, (stop - at) * stride - inner);
      if (fold.begin <= at && at < fold.end) {
        const Index into = (fold.twin(at) - fold.begin) * stride + inner;
        const Index first = std::min(length, cycle - into), whole = std::min(length, cycle);
        data_->write(twin, first, bytes);
        data_->write(twin - into, whole - first, bytes + first * element_size_);
        for (Index made = whole; made < length; made *= 2) {
          std::memcpy(bytes + made * element_size_, bytes,
                      std::min(made, length - made) * element_size_);
        }
      } else {
        data_->write(twin, length, bytes);
      }
      offset += length;
      count -= length;
      bytes += length * element_size_;
    }
  }

 private:
  struct Axis {
    Index stride;
    Fold fold;
  };
  struct Place {
    Index twin, at, inner;  // The last two along the innermost folded axis, and within it.
  };

  Place locate(Index offset) const {
    Place place{offset, 0, offset};
    for (const auto& [stride, fold] : axes_) {
      place.at = place.inner / stride;
      place.inner %= stride;
      if (place.at >= fold.begin + fold.period)
        place.twin -= (place.at - fold.twin(place.at)) * stride;
    }
    return place;
  }

  std::shared_ptr<const TensorData> data_;
  Index element_size_;
  std::vector<Axis> axes_;  // Outermost first.
};

Folds unfolded(const Dims& shape) {
  Folds folds;
  for (const Index extent : shape) folds.push_back({extent});
  return folds;
}

// The factor that a window slides over, unless the result holds the window's taps.
std::size_t sliding_factor(const Window& window) { return 1 - window.unpadded_factor(); }

// The part of an axis that can repeat, with the number that its period must be a multiple of.
struct Scope {
  Index begin = 0, end = 0, unit = 1;
};

// A window's results repeat only where every tap finds a partner.
Scope scope_of(const Window& window, const Products& products) {
  const ConvAxis& axis = window.geometry;
  const Index reach = (axis.kernel - 1) * axis.dilation + 1;
  const Index others = products.views[sliding_factor(window)].shape[window.axis];
  if (window.sides[2] == Window::output) {
    return {ceil_div(axis.pad_begin, axis.stride),
            floor_div(others + axis.pad_begin - reach, axis.stride) + 1};
  }
  return {std::max<Index>(reach - 1 - axis.pad_begin, 0), others * axis.stride - axis.pad_begin,
          axis.stride};
}

std::vector<Scope> scopes_of(const Products& products) {
  const auto& views = products.views;
  std::vector<Scope> scopes(views[2].shape.size());
  for (const reference::SharedIndex& index : products.shared) {
    const auto overlaps = [&](std::size_t factor) {
      return products.stride(factor, index) != 0 && may_overlap(views[factor]);
    };
    if (index.axes[2] != kNoAxis && !overlaps(0) && !overlaps(1))
      scopes[index.axes[2]].end = index.extent;
  }
  for (const Window& window : products.windows) {
    if (window.sides[2] == Window::tap || may_overlap(views[sliding_factor(window)])) continue;
    Scope& scope = scopes[window.axis] = scope_of(window, products);
    scope.end = std::min(scope.end, views[2].shape[window.axis]);
  }
  return scopes;
}

Folds folds_of_factor(const Products& products, std::size_t factor, const Folds& of_result) {
  const Dims& shape = products.views[factor].shape;
  Folds folds = unfolded(shape);
  for (const reference::SharedIndex& index : products.shared) {
    if (index.axes[2] == kNoAxis || products.stride(factor, index) == 0) continue;
    folds[index.axes[factor]] = of_result[index.axes[2]];
  }
  for (const Window& window : products.windows) {
    const Fold& fold = of_result[window.axis];
    if (fold.dropped() == 0 || factor != sliding_factor(window)) continue;
    const Index stride = window.geometry.stride, extent = shape[window.axis];
    const Index period =
        window.sides[2] == Window::output ? fold.period * stride : fold.period / stride;
    folds[window.axis] = {extent, 0, extent, period};
  }
  return folds;
}

// A side tensor's blocks, along its parent's axes.
View view_of_blocks(const Signature& specs, const TensorSpec& side) {
  View view{side.view.shape, side.beside->strides};
  if (view.shape.size() == view.strides.size()) return view;
  view.shape = specs[side.beside->parent].view.shape;
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.strides[axis] == 0) view.shape[axis] = 1;
  }
  return view;
}

Folds folds_of_blocks(const View& view, const BlockMap& map, const Folds& of_parent) {
  Folds folds = unfolded(view.shape);
  for (std::size_t axis = 0; axis < folds.size(); ++axis) {
    const Fold& fold = of_parent[axis];
    const Index count = view.shape[axis], block = map.blocks[axis];
    if (count == 1 || fold.dropped() == 0) continue;
    folds[axis] = block == 1 ? fold : Fold{count, 0, count, fold.period / block};
  }
  return folds;
}

// A period must be whole blocks of every side tensor. Rows whose groups may change cannot repeat.
void respect_blocks(const Signature& specs, const Products& products, std::vector<Scope>& scopes) {
  for (const TensorSpec& spec : specs) {
    if (spec.kind == TensorKind::row_offsets) scopes[1].end = 0;
    if (!spec.beside) continue;
    const auto block_along = [&](int axis) {
      return axis == kNoAxis || spec.beside->strides[axis] == 0 ? 1 : spec.beside->blocks[axis];
    };
    for (const reference::SharedIndex& index : products.shared) {
      if (index.axes[2] == kNoAxis) continue;
      Scope& scope = scopes[index.axes[2]];
      scope.unit = std::lcm(scope.unit, block_along(index.axes[spec.beside->parent]));
      if (scope.unit > index.extent) scope = {};
    }
    for (const Window& window : products.windows) {
      if (block_along(static_cast<int>(window.axis)) > 1) scopes[window.axis].end = 0;
    }
  }
}

double core_size(const Folds& folds) {
  double size = 1;
  for (const Fold& fold : folds) size *= static_cast<double>(fold.kept());
  return size;
}

}  // namespace

Folds choose_folds(const Problem& problem, const Signature& specs, double wanted, double most) {
  const Products products = reference::products_of(problem);
  std::vector<Scope> scopes = scopes_of(products);
  respect_blocks(specs, products, scopes);
  Folds folds = unfolded(specs[kResult].view.shape);
  std::vector<std::size_t> periods_left(folds.size(), kPeriods.size());
  // Each step gives a shorter period to the axis that keeps most.
  while (core_size(folds) > wanted) {
    std::size_t axis = folds.size();
    for (std::size_t i = 0; i < folds.size(); ++i) {
      if (periods_left[i] > 0 && (axis == folds.size() || folds[i].kept() > folds[axis].kept()))
        axis = i;
    }
    if (axis == folds.size()) break;
    const Scope& scope = scopes[axis];
    const Fold fold{folds[axis].extent, scope.begin, scope.end,
                    kPeriods[--periods_left[axis]] * scope.unit};
    if (fold.dropped() > 0) folds[axis] = fold;
  }
  return core_size(folds) <= most ? folds : Folds{};
}

std::vector<Index> core_positions(const Folds& folds) {
  std::vector<Index> positions = {0};
  for (const Fold& fold : folds) {
    std::vector<Index> longer;
    for (const Index outer : positions) {
      for (Index place = 0; place < fold.kept(); ++place) {
        const Index at = place < fold.begin + fold.period ? place : place + fold.dropped();
        longer.push_back(outer * fold.extent + at);
      }
    }
    positions = std::move(longer);
  }
  return positions;
}

DataSet folded(DataSet data, const Problem& problem, const Signature& specs, const Folds& folds,
               bool constants_only) {
  if (folds.empty()) return data;
  const Products products = reference::products_of(problem);
  for (std::size_t i = 0; i < specs.size(); ++i) {
    if (!data.tensors[i] || (constants_only && !specs[i].constant)) continue;
    const TensorSpec& spec = specs[i];
    if (spec.kind == TensorKind::row_offsets) continue;
    const std::size_t main = spec.beside ? spec.beside->parent : i;
    const Folds of_main = main == kResult ? folds : folds_of_factor(products, main, folds);
    const View view = spec.beside ? view_of_blocks(specs, spec) : spec.view;
    auto tensor = std::make_shared<FoldedData>(
        data.tensors[i], size_of(spec.type), view,
        spec.beside ? folds_of_blocks(view, *spec.beside, of_main) : of_main);
    if (tensor->repeats()) data.tensors[i] = std::move(tensor);
  }
  return data;
}

}  // namespace assay::checking
