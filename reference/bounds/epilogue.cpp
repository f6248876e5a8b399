#include "reference/bounds/epilogue.h"

#include <algorithm>

#include <numeric>
#include <string>

#include "reference/bounds/activation.h"
#include "reference/integer_sums.h"
#include "reference/post_ops.h"

namespace assay::reference {
namespace {

Index dot(const Dims& at, const Dims& strides) {
  return std::inner_product(strides.begin(), strides.end(), at.begin(), Index{0});
}

// Terms that are multiples of `grain` add without rounding, in any order, while they stay within
// the accumulator's bits.
bool adds_exactly(double magnitude, double grain, const Accumulator& accumulator) {
  return magnitude * accumulator.roundoff <= grain && grain >= accumulator.underflow;
}

// What no partial sum exceeds. The worst case is plenty for an f32, and assumes the least.
double reach_of(const Sum& sum, const Assumptions& assumptions) {
  return assumptions.contract.sum_bits > 0 ? partial_reach(sum, assumptions) : sum.magnitude;
}

// Widens x by the roundings of `partial_sums`: each partial sum, and each running total of them,
// is a value of the output's type, of at most `reach`. `unit` is what 1 in that type comes to.
Interval with_partial_sums(Interval x, double reach, double grain, double count, double unit,
                           const Store& store) {
  const double parts = std::min(static_cast<double>(store.contract.partial_sums), count);
  if (parts < 2 || x.is_nan() || (!is_float(store.type) && size_of(store.type) == 1)) return x;
  if (!(reach <= unit * highest(store.type))) return kAnything;
  double step = unit * spacing(store.type, reach / unit);
  if (store.contract.flushes_subnormals)
    step = std::max(step, 2 * unit * smallest_normal(store.type));
  if (x.is_point() && grain >= step) return x;
  // Half a step for each of 2 * parts - 1 roundings, or what chance makes of them.
  return widened(x, step * std::min(parts, 4 * std::sqrt(parts)) *
                        (store.rounding == Rounding::stochastic ? 2 : 1));
}

}  // namespace

// scale * sum + addends: the part that a kernel may fold, split and reorder as it likes.
struct Epilogue::Head {
  double scale = 1;
  double dst_scale = 1;
  double gain = 1;  // The most that some of the scales can enlarge a value, or an error.
  double addends = 0, addend_magnitude = 0, addend_grain = kInfinity;
  double flushable = 0;  // The part of addend_magnitude that a flush may lose.
  bool open = false;     // Zero times NaN or infinity, which a kernel may skip.
};

double Epilogue::Operand::value(const Dims& at, double otherwise) const {
  return elements == nullptr ? otherwise : decode(type, elements->code(map.offset(at)));
}

Epilogue::Epilogue(const Problem& problem, const Signature& specs,
                   std::span<const Elements* const> tensors, const Assumptions& assumptions)
    : problem_(problem),
      assumptions_(assumptions),
      store_{specs[kResult].type, problem.rounding, assumptions.contract},
      accumulator_(accumulator_of(
          !sums_integers(problem)
              ? assumptions.contract
              : Contract{.flushes_subnormals = assumptions.contract.flushes_subnormals})),
      integer_sums_(sums_integers(problem)),
      channel_strides_(channel_strides(problem)) {
  const auto operand = [&](const std::string& name) -> Operand {
    const std::optional<std::size_t> index = find_tensor(specs, name);
    if (!index) return {};
    const TensorSpec& spec = specs[*index];
    if (spec.beside->parent == kResult) return {tensors[*index], spec.type, *spec.beside};

    // A factor's scale or zero point that is not dealt with in the sum goes by the channel at most.
    if (dequantises_terms(problem)) return {};
    if (element_count(spec.view) == 1) return {tensors[*index], spec.type};
    return {
        tensors[*index], spec.type, {kResult, Dims(channel_strides_.size(), 1), channel_strides_}};
  };
  const auto prior = [&](DataType type) {
    Dims strides = specs[kResult].view.strides;
    if (!problem.row_groups.empty()) strides[0] = 0;
    return Operand{tensors[kResult], type, {kResult, Dims(strides.size(), 1), strides}};
  };
  bias_ = operand("bias");
  wei_scale_ = operand("wei_scale");
  wei_zero_point_ = operand("wei_zero_point");
  dst_scale_ = operand("dst_scale");
  dst_zero_point_ = operand("dst_zero_point");
  src_scale_ = operand("src_scale").value({}, 1);
  src_zero_point_ = operand("src_zero_point").value({});

  if (const auto* gemm = std::get_if<Gemm>(&problem.geometry)) {
    alpha_ = gemm->alpha;
    if (gemm->beta != 0) carried_.push_back({{PostOpKind::sum, gemm->beta}, prior(store_.type)});
  }
  for (std::size_t i = 0; i < problem.post_ops.size(); ++i) {
    const PostOp& post_op = problem.post_ops[i];
    if (post_op.kind == PostOpKind::sum) {
      (i == 0 ? carried_ : steps_)
          .push_back({post_op, prior(post_op.sum_type.value_or(store_.type))});
    } else {
      steps_.push_back({post_op, operand("post" + std::to_string(i))});
    }
  }
}

Index Epilogue::channel(const Dims& at) const { return dot(at, channel_strides_); }

std::array<double, 2> Epilogue::zero_points(Index channel) const {
  const Operand& wei = wei_zero_point_;
  if (wei.elements == nullptr) return {src_zero_point_, 0};
  return {src_zero_point_,
          decode(wei.type, wei.elements->code(wei.map.strides.empty() ? 0 : channel))};
}

Epilogue::Head Epilogue::head(const Dims& at) const {
  Head head{.dst_scale = dst_scale_.value(at, 1)};
  for (const double scale : {alpha_, src_scale_, wei_scale_.value(at, 1)}) {
    head.scale *= scale;
    head.gain *= std::max(std::abs(scale), 1.0);
  }
  const auto add = [&](double factor, double value, DataType type) {
    const double term = factor * value;
    head.addends += term;
    head.addend_magnitude += std::abs(term);
    head.addend_grain = std::min(head.addend_grain, grain_of(term));
    head.open |= factor == 0 && !std::isfinite(value);
    if (store_.contract.flushes_subnormals &&
        (is_subnormal(type, value) || is_subnormal(DataType::f32, term))) {
      head.flushable += std::abs(term);
    }
  };
  if (bias_.elements != nullptr) add(1, bias_.value(at), bias_.type);
  for (const auto& [post_op, prior] : carried_) {
    add(post_op.a, prior.value(at), prior.type);
    if (post_op.sum_zero_point != 0)
      add(-post_op.a, static_cast<double>(post_op.sum_zero_point), DataType::s32);
  }
  return head;
}

Interval Epilogue::head_interval(const Head& head, const Sum& sum, double error) const {
  const double scale = std::abs(head.scale), value = head.scale * sum.value + head.addends;
  if (sum.open || head.open || !std::isfinite(error)) return kAnything;
  if (scale == 0 && !std::isfinite(sum.value)) return kAnything;

  // Whether and where a partial sum overflows depends on the order.
  const double terms = integer_sums_ ? std::abs(sum.value) : reach_of(sum, assumptions_);
  const double magnitude = scale * terms + head.addend_magnitude;
  for (const double size : {terms, scale * terms, magnitude}) {
    if (std::isfinite(size) && size > accumulator_.highest) return kAnything;
  }
  // The low piece of an infinite factor is NaN.
  if (std::isinf(sum.value) && store_.contract.product_bits > 0) return kAnything;
  if (!std::isfinite(value)) return point(value);

  // A scale that is folded into a factor may take it out of the range of f32, at either end.
  const bool folds = !integer_sums_ && (scale != 1 || head.gain != 1);
  if (folds && head.gain * sum.largest_factor > highest(DataType::f32)) return kAnything;

  const bool whole =
      integer_sums_ || (has_whole_products(sum, assumptions_) && problem_.math == Math::strict);
  const double grain =
      std::min(head.addend_grain, terms == 0 ? kInfinity : grain_of(scale) * sum.grain);
  const bool divides_exactly = grain_of(head.dst_scale) == std::abs(head.dst_scale);
  if ((whole || (terms == 0 && error == 0)) && adds_exactly(terms, sum.grain, accumulator_) &&
      adds_exactly(magnitude, grain, accumulator_) && divides_exactly && head.flushable == 0) {
    return point(value);
  }

  // A rounding for each factor and term, and for dst_scale's reciprocal, wherever it is folded in.
  const int roundings = 1 + (alpha_ != 1) + (src_scale_ != 1) + (wei_scale_.elements != nullptr) +
                        2 * (bias_.elements != nullptr) + 2 * static_cast<int>(carried_.size()) +
                        (divides_exactly ? 0 : 2);
  const double roundoff = accumulator_.roundoff;
  double radius =
      scale * error + head.flushable + (sum.count + roundings) * accumulator_.underflow * head.gain;
  if (folds) {
    const double tiny = store_.contract.flushes_subnormals ? kSmallestNormal : kSmallestSubnormal;
    radius += tiny * head.gain * sum.count * sum.largest_factor;
  }
  radius += roundings * roundoff * (scale * std::abs(sum.value) + head.addend_magnitude + radius);
  if (!integer_sums_) {
    // Added first, the addends make every partial sum larger.
    const double steps = store_.contract.truncates_sums ? 2 * sum.count : sum.count;
    radius +=
        roundoff * std::min(steps, error_growth(sum.count, assumptions_)) * head.addend_magnitude;
  }
  return widened(point(value), radius);
}

// Widens the head's interval where the contract lets a kernel use the output's type too soon.
Interval Epilogue::rounded_early(Interval x, const Head& head, const Sum& sum, double error) const {
  const Contract& contract = store_.contract;
  if (x.is_anything() || (contract.partial_sums < 2 && !contract.rounds_before_epilogue)) return x;
  if (!std::isfinite(x.low))
    return is_float(store_.type) && size_of(store_.type) > 1 ? x : kAnything;

  const double scale = std::abs(head.scale);
  const bool exact = x.is_point();
  if (contract.partial_sums > 1) {
    // The products of integers need not cancel, whatever the fill.
    const double terms = integer_sums_ ? sum.magnitude : partial_reach(sum, assumptions_);
    const double reach = scale * terms + head.addend_magnitude;
    const double grain = std::min(head.addend_grain, grain_of(scale) * sum.grain);
    const double unit = is_float(store_.type) ? 1 : head.dst_scale;
    x = with_partial_sums(x, reach, grain, sum.count, unit, store_);
  }
  if (!contract.rounds_before_epilogue || x.is_anything()) return x;

  // The sum may be rounded before its scales or after them, and again with its bias.
  const auto rounded = [&](Interval y) { return store_(y.low, y).allowed; };
  const auto take = [&](Interval y, double factor, double shift) {
    const double rest =
        exact ? 0 : 4 * kRoundoff * (scale * std::abs(sum.value) + head.addend_magnitude);
    const Interval ends = hull(point(factor * y.low + shift), factor * y.high + shift);
    const Interval wide = rounded_outward(widened(ends, rest));
    x = hull(hull(x, wide.low), wide.high);
  };
  const Interval scaled{x.low - head.addends, x.high - head.addends};
  take(rounded(scaled), 1, head.addends);
  if (head.scale != 1 && is_float(store_.type)) {
    take(rounded(widened(point(sum.value), exact ? 0 : error)), head.scale, head.addends);
  }
  if (!steps_.empty()) take(rounded(x), 1, 0);
  return x;
}

Interval Epilogue::apply(const Step& step, Interval x, const Dims& at) const {
  const PostOp& post_op = step.post_op;
  if (is_activation(post_op.kind)) return activate(post_op, x);
  const auto settle = [&](Interval y, DataType type) {
    return store_.contract.flushes_subnormals ? flushed(y, type) : y;
  };
  const double value = step.operand.value(at);
  Interval t =
      settle(rounded_outward(point(value)), step.operand.type);  // An s32 may not fit an f32.
  if (post_op.kind == PostOpKind::sum) {
    const double scale = post_op.a, zero_point = static_cast<double>(post_op.sum_zero_point);
    if (scale == 0 && !std::isfinite(value)) return kAnything;
    if (zero_point != 0 && std::isfinite(value)) {
      // It may be taken off before the scale is applied, or after it.
      const bool exact = grain_of(scale) == std::abs(scale) && std::abs(zero_point) <= 0x1p24;
      const double slip = exact ? 0 : 2 * kRoundoff * (std::abs(value) + std::abs(zero_point));
      t = rounded_outward(widened({t.low - zero_point, t.high - zero_point}, slip));
    }
    t = rounded_outward(hull(point(scale * t.low), scale * t.high));
  }
  return combine(post_op, x, settle(t, DataType::f32));
}

double Epilogue::after_head(double x, const Dims& at) const {
  for (const auto& [post_op, operand] : steps_) x = reference::apply(post_op, x, operand.value(at));
  return x / dst_scale_.value(at, 1) + dst_zero_point_.value(at);
}

Expected Epilogue::requantised(double sum, const Dims& at) const {
  const float multiplier = static_cast<float>(src_scale_) *
                           static_cast<float>(wei_scale_.value(at, 1)) /
                           static_cast<float>(dst_scale_.value(at));
  const double zero_point = dst_zero_point_.value(at);
  const float scaled = static_cast<float>(wrapped_to_s32(sum + bias_.value(at))) * multiplier;
  const double value = std::nearbyint(scaled) + zero_point;
  Expected expected = store_(value, point(value));
  expected.exact = scaled + zero_point;
  return expected;
}

Expected Epilogue::finish(const Sum& unwrapped, double error, const Dims& at) const {
  if (problem_.op == Op::qlinearconv) return requantised(unwrapped.value, at);
  Sum sum = unwrapped;
  if (integer_sums_) sum.value = wrapped_to_s32(sum.value);
  const Head terms = head(at);
  const double value = after_head(terms.scale * sum.value + terms.addends, at);

  // With nothing to apply, an integer sum has no cause to pass through f32.
  const bool bare = integer_sums_ && store_.type == DataType::s32 && alpha_ == 1 &&
                    !problem_.bias && carried_.empty() && steps_.empty() &&
                    problem_.scales == ByRole<Quantity>{} && !problem_.zero_points.dst.present();
  if (bare) return {value, point(value), value};

  const auto settle = [&](Interval x) {
    return store_.contract.flushes_subnormals ? flushed(x, DataType::f32) : x;
  };
  Interval x = settle(rounded_early(head_interval(terms, sum, error), terms, sum, error));
  for (const Step& step : steps_) x = settle(apply(step, x, at));
  if (terms.dst_scale != 1 && !x.is_anything()) {
    // Either a division or a product with the rounded reciprocal.
    const Interval reciprocal = rounded_outward(point(1 / terms.dst_scale));
    Interval y = hull(point(x.low * reciprocal.low), x.low * reciprocal.high);
    y = hull(hull(y, x.high * reciprocal.low), x.high * reciprocal.high);
    x = settle(rounded_outward(y));
  }
  if (const double shift = dst_zero_point_.value(at); shift != 0) {
    // Folded into the bias, the zero point takes part in that addition's rounding too.
    const double folded = x.is_point() ? 0 : 2 * kRoundoff * std::abs(shift);
    const Interval zero_point = rounded_outward(point(shift));
    x = rounded_outward(widened({x.low + zero_point.low, x.high + zero_point.high}, folded));
  }
  return store_(value, x);
}

Expected finish_plain_sum(const Sum& sum, DataType type, Rounding rounding,
                          const Assumptions& assumptions) {
  const Store store{type, rounding, assumptions.contract};
  const Accumulator accumulator = accumulator_of(assumptions.contract);
  const double reach = reach_of(sum, assumptions);
  if (sum.open || (std::isfinite(reach) && reach > accumulator.highest))
    return store(sum.value, kAnything);
  if (!std::isfinite(sum.value)) return store(sum.value, point(sum.value));
  const bool exact =
      has_whole_products(sum, assumptions) && adds_exactly(reach, sum.grain, accumulator);
  const Interval x = widened(point(sum.value), exact ? 0 : error_bound(sum, assumptions));
  return store(sum.value, with_partial_sums(x, partial_reach(sum, assumptions), sum.grain,
                                            sum.count, 1, store));
}

}  // namespace assay::reference
