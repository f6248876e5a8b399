#include "harness/checking/judging/projection.h"

#include <algorithm>
#include <mutex>
#include <numeric>

#include "harness/checking/data/counter_random.h"
#include "harness/checking/data/fills.h"
#include "harness/checking/judging/sample.h"
#include "reference/parallel.h"

namespace assay::checking {
namespace {

using reference::kNoAxis;
using reference::Products;
using reference::SharedIndex;

constexpr double kLargestProjectedFactor = 0x1p23;  // Elements, held as f64.
constexpr double kMostProductsForAnElement = 32;
constexpr double kSuspectBudget = 0x1p26;  // Multiply-adds.

struct Choice {
  SharedIndex index;
  std::size_t factor = 0;
  double cost = 0;

  std::size_t result_axis() const { return static_cast<std::size_t>(index.axes[2]); }
};

std::optional<Choice> cheapest_choice(const Problem& problem, const Signature& specs,
                                      const Products& products) {
  const double total = work(problem).multiply_adds, depth = depth_of(problem, specs);
  double elements = 0;
  for (const View& view : products.views) elements += static_cast<double>(element_count(view));

  std::optional<Choice> best;
  for (const SharedIndex& index : products.shared) {
    for (const std::size_t factor : {kSecondFactor, kFirstFactor}) {
      if (index.axes[2] == kNoAxis || index.axes[factor] == kNoAxis) continue;
      if (index.extent == 0 || products.stride(1 - factor, index) != 0) continue;
      const View& view = products.views[factor];
      const auto extent = static_cast<double>(index.extent);
      const auto projected = static_cast<double>(element_count(view)) /
                             static_cast<double>(view.shape[index.axes[factor]]);
      if (projected > kLargestProjectedFactor) continue;
      // The last term keeps lines short enough to judge one that is suspect.
      const double cost = total / extent + projected * extent + extent * depth / 4;
      if (cost > kMostProductsForAnElement * elements + kSuspectBudget) continue;
      if (!best || cost < best->cost) best = {index, factor, cost};
    }
  }
  return best;
}

bool is_linear(const PostOp& post_op) {
  return (post_op.kind == PostOpKind::linear && post_op.a != 0) ||
         (post_op.kind >= PostOpKind::sum && post_op.kind <= PostOpKind::mul);
}

class ProjectedFactor : public reference::Values {
 public:
  // Sums the factor, less its zero point, along the chosen axis.
  ProjectedFactor(const reference::Reference& definition, const reference::Values& factor,
                  const Choice& choice, const std::vector<double>& weights) {
    const Products& products = definition.products();
    const View& whole = products.views[choice.factor];
    Dims shape = whole.shape;
    shape[choice.index.axes[choice.factor]] = 1;
    view_ = dense_view(shape);
    values_.resize(element_count(view_));

    // A zero point goes by the channel, so each of the factor's axes needs its step in channels.
    Dims channel_steps(shape.size(), 0);
    for (const SharedIndex& index : products.shared) {
      if (index.axes[2] == kNoAxis || index.axes[choice.factor] == kNoAxis) continue;
      Dims unit(products.views[2].shape.size(), 0);
      unit[index.axes[2]] = 1;
      channel_steps[index.axes[choice.factor]] = definition.epilogue().channel(unit);
    }
    const Index channel_step = channel_steps[choice.index.axes[choice.factor]];
    const View starts{shape, whole.strides}, channels{shape, channel_steps};
    const Index stride = products.stride(choice.factor, choice.index), extent = std::ssize(weights);

    reference::parallel_for(
        std::ssize(values_), 50 + 3 * static_cast<double>(extent), [&](Index begin, Index end) {
          std::vector<Index> offsets(weights.size());
          std::vector<double> line(weights.size());
          Index channel = -1;
          double origin = 0;
          for (Index i = begin; i < end; ++i) {
            if (const Index first = offset_of(channels, i); first != channel) {
              channel = first;
              origin = 0;
              for (Index j = 0; j < extent; ++j) {
                origin += weights[j] * definition.epilogue().zero_points(
                                           channel + j * channel_step)[choice.factor];
              }
            }
            const Index start = offset_of(starts, i);
            for (Index j = 0; j < extent; ++j) offsets[j] = start + j * stride;
            factor.read(offsets, line.data());
            values_[i] = std::inner_product(line.begin(), line.end(), weights.begin(), -origin);
          }
        });
  }

  const View& view() const { return view_; }

  void read(std::span<const Index> offsets, double* values) const override {
    for (const Index offset : offsets) *values++ = values_[offset];
  }

 private:
  View view_;
  std::vector<double> values_;
};

// Undoes a linear epilogue, to give the sums that an output claims.
class ClaimedSums {
 public:
  ClaimedSums(const Problem& problem, const reference::Epilogue& epilogue,
              const TensorBuffer& result, std::size_t axis)
      : epilogue_(epilogue), result_(result), axis_(axis), value_of_(result.spec().type) {
    const Dims steps = channel_strides(problem);
    channel_step_ = steps[axis];
    const bool has_full = std::any_of(
        problem.post_ops.begin(), problem.post_ops.end(),
        [](const PostOp& op) { return is_binary(op.kind) && op.broadcast == Broadcast::full; });
    if (has_full || result.spec().access == Access::read_write) return;

    // The epilogue then differs by channel only.
    View channels{result.spec().view.shape, steps};
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (steps[i] == 0) channels.shape[i] = 1;
    }
    by_channel_.resize(element_count(channels));
    for_each_element(channels, [&](Index position, Index channel) {
      by_channel_[channel] = inverse_at(coordinates_of(channels.shape, position));
    });
  }

  // For the line that starts at `at`.
  double weighted_total(Dims at, const std::vector<double>& weights) const {
    const View& view = result_.spec().view;
    const Index start = std::inner_product(at.begin(), at.end(), view.strides.begin(), Index{0});
    const Index stride = view.strides[axis_], channel = epilogue_.channel(at);
    double total = 0;
    reference::with_code_type(result_.spec().type, [&]<class Code>(Code) {
      const Code* const codes = reinterpret_cast<const Code*>(result_.data()) + start;
      double sum = 0;
      for (Index j = 0; j < std::ssize(weights); ++j) {
        at[axis_] = j;
        const Inverse inverse =
            by_channel_.empty() ? inverse_at(at) : by_channel_[channel + j * channel_step_];
        sum += weights[j] * ((value_of_(codes[j * stride]) - inverse.at_zero) / inverse.slope);
      }
      total = sum;
    });
    return total;
  }

 private:
  struct Inverse {
    double at_zero, slope;
  };

  Inverse inverse_at(const Dims& at) const {
    const double at_zero = epilogue_.unrounded(0, at);
    return {at_zero, epilogue_.unrounded(1, at) - at_zero};
  }

  const reference::Epilogue& epilogue_;
  const TensorBuffer& result_;
  std::size_t axis_;
  reference::Decoder value_of_;
  Index channel_step_ = 0;
  std::vector<Inverse> by_channel_;
};

}  // namespace

bool can_project(const Problem& problem, const Signature& specs) {
  const auto* gemm = std::get_if<Gemm>(&problem.geometry);
  const bool strict = problem.math == Math::strict || !is_float(specs[kFirstFactor].type);
  return strict && size_of(specs[kResult].type) > 1 && (gemm == nullptr || gemm->alpha != 0) &&
         std::all_of(problem.post_ops.begin(), problem.post_ops.end(), is_linear) &&
         cheapest_choice(problem, specs, reference::products_of(problem));
}

Projection project(const Problem& problem, const Signature& specs, const DataSet& data,
                   const reference::Reference& definition, const TensorBuffer& result,
                   std::uint64_t key) {
  const Choice choice = *cheapest_choice(problem, specs, definition.products());
  const std::size_t axis = choice.result_axis();
  const Index extent = choice.index.extent;
  std::vector<double> weights(extent);
  Draws draws(key);
  for (double& weight : weights) weight = static_cast<double>(2 * draws.between(-4096, 4095) + 1);

  const ProjectedFactor projected(definition, *data.tensors[choice.factor], choice, weights);
  Products products = definition.products();
  products.views[choice.factor] = projected.view();
  std::array<reference::Factor, 2> factors = {{{data.tensors[0].get()}, {data.tensors[1].get()}}};
  factors[choice.factor].values = &projected;
  const ClaimedSums claimed(problem, definition.epilogue(), result, axis);

  const View positions = dense_view(result.spec().view.shape);
  View lines = positions;
  lines.shape[axis] = 1;
  const double depth = depth_of(problem, specs);
  const double line_cost = static_cast<double>(extent) * std::max(depth, 64.0);
  const auto affordable = static_cast<std::size_t>(1 + kSuspectBudget / line_cost);

  std::mutex mutex;
  std::vector<Index> suspect_lines;
  Index suspect_count = 0;
  reference::parallel_for(
      element_count(lines), 100 + 4 * depth + 2 * static_cast<double>(extent),
      [&](Index begin, Index end) {
        reference::Summer summer(products, factors, true);
        reference::Locator locator(lines.shape);
        std::vector<Index> found;
        for (Index line = begin; line < end; ++line) {
          const Dims& at = locator(line);
          auto zero_points = definition.epilogue().zero_points(definition.epilogue().channel(at));
          zero_points[choice.factor] = 0;
          if (summer.sum(at, zero_points).value != claimed.weighted_total(at, weights))
            found.push_back(line);
        }
        if (found.empty()) return;
        const std::lock_guard lock(mutex);
        suspect_count += std::ssize(found);
        keep_least(suspect_lines, found, affordable);
      });

  Projection projection;
  for (const Index line : suspect_lines) {
    const Index start = offset_of(lines, line);
    for (Index j = 0; j < extent; ++j)
      projection.suspects.push_back(start + j * positions.strides[axis]);
  }
  std::sort(projection.suspects.begin(), projection.suspects.end());
  projection.coverage -= static_cast<double>(suspect_count - std::ssize(suspect_lines)) /
                         static_cast<double>(element_count(lines));
  return projection;
}

}  // namespace assay::checking
