#include "reference/bounds/evaluator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "problems/ops/extensions.h"
#include "reference/integer_sums.h"
#include "reference/parallel.h"

namespace assay::reference {
namespace {

// Transforms such as Winograd's mix the errors of neighbouring outputs, and enlarge them.
constexpr double kFastMathFactor = 16;

constexpr double kNanosecondsOfProduct = 3, kNanosecondsOfEpilogue = 150;

class One : public Values {
 public:
  void read(std::span<const Index> offsets, double* values) const override {
    std::fill_n(values, offsets.size(), 1.0);
  }
};

// A batch that is summed into one C while it shares both A and B repeats the same products, and
// their errors with them.
Assumptions warranted(Assumptions assumptions, const Problem& problem) {
  // A transform's error goes by its inputs' neighbours, which a survey of one sum does not see.
  assumptions.surveyed &= problem.math == Math::strict && !sums_integers(problem);

  // A pre-op may make NaN of a number. It may also leave a factor of one sign and few values, and
  // then only the other factor's signs make errors cancel.
  const auto [first, second, result] = roles_in(problem.direction);
  const auto has_steps = [&](TensorRole role) { return !problem.pre_ops[role].empty(); };
  assumptions.finite &= !has_steps(first) && !has_steps(second);
  assumptions.random_signs &=
      !has_steps(first) || (!has_steps(second) && is_float(problem.types[second]));
  const auto* gemm = std::get_if<Gemm>(&problem.geometry);
  if (gemm != nullptr && gemm->batch > 1 && gemm->stride_c == 0 && gemm->stride_a == 0 &&
      gemm->stride_b == 0) {
    assumptions.random_signs = false;
  }
  // So do a convolution's factors that both overlap themselves, and the one of a bias gradient.
  if (const Extensions used = extensions_of(problem);
      std::ranges::count(used, Extension::strides) > 0) {
    const ByRole<View> views = main_views(problem);
    const bool sums_bias = problem.direction == Direction::bwd_weights && problem.bias;
    if (may_overlap(views[second]) && (sums_bias || may_overlap(views[first])))
      assumptions.random_signs = false;
  }
  return assumptions;
}

}  // namespace

const Dims& Locator::operator()(Index position) {
  const bool next = position == position_ + 1;
  position_ = position;
  for (std::size_t axis = shape_.size(); axis-- > 0;) {
    if (next) {
      if (++at_[axis] < shape_[axis]) break;
      at_[axis] = 0;
    } else {
      at_[axis] = position % shape_[axis];
      position /= shape_[axis];
    }
  }
  return at_;
}

Reference::Reference(const Problem& problem, std::vector<const Elements*> tensors,
                     const Assumptions& assumptions)
    : problem_(problem),
      specs_(signature(problem)),
      tensors_(std::move(tensors)),
      assumptions_(warranted(assumptions, problem)),
      products_(products_of(problem)),
      epilogue_(problem, specs_, tensors_, assumptions_) {
  if (dequantises_terms(problem)) {
    for (const std::size_t i : {kFirstFactor, kSecondFactor}) {
      products_.views[i] = coordinate_view(problem, products_.views[i]);
    }
  }
  if (const auto index = find_tensor(specs_, "row_offsets")) {
    for (Index i = 0; i < element_count(specs_[*index].view); ++i) {
      row_offsets_.push_back(tensors_[*index]->code(i));
    }
  }
}

Reference::Reader Reference::reader(std::size_t factor) const {
  const bool flushes = assumptions_.contract.flushes_subnormals;
  Reader reader{.factor = {tensors_[factor]}};
  if (dequantises_terms(problem_)) {
    reader.dequantiser = std::make_unique<Dequantiser>(problem_, specs_, tensors_, factor, flushes);
    reader.factor.values = reader.factor.dequantiser = reader.dequantiser.get();
    return reader;
  }
  if (const auto& compute = problem_.compute) {
    reader.factor.narrowed_to = factor == kFirstFactor ? compute->src : compute->wei;
  }
  if (flushes) reader.factor.flushed_in = specs_[factor].type;
  return reader;
}

// An element's coordinates. In a grouped gemm, the first is its row's group.
const Dims& Reference::place(Locator& locator, Index position, Dims& scratch) const {
  if (row_offsets_.empty()) return locator(position);
  scratch = locator(position);
  scratch[0] = std::ranges::upper_bound(row_offsets_, scratch[1]) - row_offsets_.begin() - 1;
  return scratch;
}

std::vector<Expected> Reference::evaluate_result(std::span<const Index> positions) const {
  if (positions.empty()) return {};
  const View& result = specs_[kResult].view;
  const auto count = static_cast<Index>(positions.size());
  const bool floats = !sums_integers(problem_);
  const double depth = work(problem_).multiply_adds / static_cast<double>(element_count(result));

  std::vector<Sum> sums(positions.size());
  std::vector<Index> channels(positions.size());
  parallel_for(count, kNanosecondsOfProduct * (depth + 10), [&](Index begin, Index end) {
    const Reader first = reader(kFirstFactor), second = reader(kSecondFactor);
    Dims scratch;
    Summer summer(products_, {first.factor, second.factor}, assumptions_.finite || !floats,
                  assumptions_.surveyed);
    Locator locator(result.shape);
    for (Index i = begin; i < end; ++i) {
      const Dims& at = place(locator, positions[i], scratch);
      channels[i] = epilogue_.channel(at);
      sums[i] = summer.sum(at, epilogue_.zero_points(channels[i]));
    }
  });

  // A sum that is not finite is exact in its way, but a transform spreads it: Winograd's to its
  // neighbours, and Strassen's to other channels.
  const bool fast = floats && problem_.math == Math::fast;
  const auto own_error = [&](const Sum& sum) {
    if (fast && (!assumptions_.finite || sum.open || !std::isfinite(sum.value))) return kInfinity;
    return floats && std::isfinite(sum.value) ? error_bound(sum, assumptions_) : 0;
  };
  std::vector<double> widest;
  if (fast) {
    const bool by_channel = count == element_count(result);
    if (!by_channel) channels.assign(channels.size(), 0);
    widest.resize(by_channel ? channel_count(problem_) : 1);
    for (Index i = 0; i < count; ++i) {
      widest[channels[i]] = std::max(widest[channels[i]], own_error(sums[i]));
    }
  }

  std::vector<Expected> expected(positions.size());
  parallel_for(count, kNanosecondsOfEpilogue, [&](Index begin, Index end) {
    Dims scratch;
    Locator locator(result.shape);
    for (Index i = begin; i < end; ++i) {
      const Dims& at = place(locator, positions[i], scratch);
      const double error = fast ? kFastMathFactor * widest[channels[i]] : own_error(sums[i]);
      expected[i] = epilogue_.finish(sums[i], error, at);
      if (!floats || assumptions_.random_signs || !std::isfinite(sums[i].value)) continue;
      const double likely = fast ? error : likely_error(sums[i], assumptions_);
      if (likely < error) expected[i].likely_slack = epilogue_.finish(sums[i], likely, at).slack;
      expected[i].hides_a_term =
          sums[i].squares > 0 && likely * likely * sums[i].count > sums[i].squares;
    }
  });
  return expected;
}

std::vector<Expected> Reference::evaluate_bias_gradient(DataType type,
                                                        std::span<const Index> positions) const {
  if (positions.empty()) return {};
  const Products products = bias_gradient_products(problem_, products_.views[kSecondFactor]);
  Assumptions assumptions = assumptions_;
  assumptions.random_signs &= problem_.pre_ops.dst.empty();
  const Dims& shape = products.views[2].shape;
  const One one;
  const auto depth =
      static_cast<double>(element_count(products.views[0])) / static_cast<double>(product(shape));

  std::vector<Expected> expected(positions.size());
  parallel_for(
      static_cast<Index>(positions.size()), kNanosecondsOfProduct * (depth + 10),
      [&](Index begin, Index end) {
        const Reader gradient = reader(kSecondFactor);
        Summer summer(products, {gradient.factor, Factor{&one}}, true, assumptions_.surveyed);
        for (Index i = begin; i < end; ++i) {
          const Sum sum = summer.sum(coordinates_of(shape, positions[i]), {0, 0});
          expected[i] = finish_plain_sum(sum, type, problem_.rounding, assumptions);
        }
      });
  return expected;
}

std::vector<Expected> Reference::evaluate(std::size_t output,
                                          std::span<const Index> positions) const {
  return output == kResult ? evaluate_result(positions)
                           : evaluate_bias_gradient(specs_[output].type, positions);
}

std::vector<Expected> Reference::evaluate(std::size_t output) const {
  std::vector<Index> positions(element_count(specs_[output].view));
  std::iota(positions.begin(), positions.end(), 0);
  return evaluate(output, positions);
}

}  // namespace assay::reference
