#include "harness/checking/data/recipe.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "harness/checking/data/counter_random.h"
#include "harness/checking/data/data_set_file.h"
#include "reference/bounds/interval.h"

namespace assay::checking {
namespace {

using reference::smallest_normal;

constexpr double kActivationSize = 2;  // Where tanh and its kin are neither linear nor flat.

bool is_exact(Fill fill) { return fill == Fill::exact || fill == Fill::tiny_integers; }
bool is_subnormal(Fill fill) {
  return fill == Fill::subnormal_first || fill == Fill::subnormal_second;
}
bool is_drawn(const Quantity& quantity) { return quantity.kind >= Quantity::Kind::tensor; }
double given(const Quantity& scale) {
  return scale.kind == Quantity::Kind::number ? scale.number : 1;
}
double whole_numbers_up_to(DataType type) { return 2 << float_format(type).mantissa_bits; }

// The size that a typical stored result should have.
double result_size(Fill fill, DataType type, double depth) {
  const bool wide = highest(type) > 0x1p30;
  if (fill == Fill::ends) return std::min(highest(type), 0x1p34);
  if (is_exact(fill)) {
    if (size_of(type) == 4) return 512 * std::sqrt(depth);
    return is_float(type) ? whole_numbers_up_to(type) : 48;
  }
  if (!is_float(type)) return wide ? 4096 : 40;
  return is_subnormal(fill) ? smallest_normal(type) : kActivationSize;
}

// Where the contract narrows the sum, the size at which no partial sum is likely to be rounded.
std::optional<double> size_held_by(const Contract& contract, DataType result) {
  double whole =
      contract.sum_bits > 0 ? std::ldexp(1.0, static_cast<int>(contract.sum_bits)) : 0x1p24;
  if (contract.partial_sums > 1 && is_float(result))
    whole = std::min(whole, whole_numbers_up_to(result));
  return whole < 0x1p24 ? std::optional(whole / 20) : std::nullopt;
}

// Chooses a value set for each tensor, in the order in which each depends on the last: zero points,
// factors, scales, and then whatever is added to the scaled sum.
class Recipe {
 public:
  Recipe(const Problem& problem, const Signature& specs, Fill fill, std::uint64_t key,
         const Contract& contract)
      : problem_(problem),
        specs_(specs),
        fill_(fill),
        product_bits_(static_cast<int>(contract.product_bits)),
        held_(is_exact(fill) ? size_held_by(contract, specs[kResult].type) : std::nullopt),
        draws_(key),
        depth_(depth_of(problem, specs)),
        value_sets_(specs.size()),
        zeros_(specs.size()) {
    const ByRole<Quantity>& scales = problem.scales;
    const auto* gemm = std::get_if<Gemm>(&problem.geometry);
    const double alpha = gemm != nullptr && gemm->alpha != 0 ? std::abs(gemm->alpha) : 1;
    multiplier_ = alpha * given(scales.src) * given(scales.wei);

    double result = result_size(fill, specs[kResult].type, depth_);
    if (is_subnormal(fill)) result = std::max(result, smallest_normal(specs[subnormal()].type));
    const bool rescaled = is_drawn(scales.dst) && !is_subnormal(fill);
    const double wanted = rescaled ? kActivationSize : result * given(scales.dst);

    // Where a drawn scale can make up the difference, exact sums are made larger than the result,
    // so that scaling them down leaves halves to round.
    const bool any_drawn = is_drawn(scales.src) || is_drawn(scales.wei) || is_drawn(scales.dst);
    const bool scaled_down = is_exact(fill) && any_drawn;
    const double sum = scaled_down ? result * (fill == Fill::exact ? 4 : 1) : wanted / multiplier_;
    choose_factors(std::min(sum, held_.value_or(sum)));
    choose_scales(wanted, result);
    choose_addends();
  }

  std::vector<Ingredient> ingredients() const {
    std::vector<Ingredient> all;
    for (std::size_t i = 0; i < specs_.size(); ++i) all.push_back({value_sets_[i], zeros_[i]});
    return all;
  }

 private:
  std::size_t subnormal() const { return fill_ == Fill::subnormal_first ? 0 : 1; }

  DataType compute_type(std::size_t factor) const {
    if (!problem_.compute) return specs_[factor].type;
    return factor == kFirstFactor ? problem_.compute->src : problem_.compute->wei;
  }

  int binades() const { return problem_.math == Math::fast ? 2 : fill_ == Fill::spread ? 28 : 4; }

  // Returns a value that is typical of the zero point.
  double choose_zero_point(const std::string& role, DataType type) {
    const std::optional<std::size_t> index = find_tensor(specs_, role + "_zero_point");
    if (!index) return 0;
    const TensorSpec& spec = specs_[*index];
    if (spec.number) return *spec.number;
    auto low = static_cast<Index>(std::max(lowest(type), lowest(spec.type)));
    auto high = static_cast<Index>(std::min(highest(type), highest(spec.type)));
    const Index range = high - low + 1;

    Index centre = (low + high + 1) / 2, spread = 0;
    if (fill_ == Fill::sparse && draws_.coin()) {
      centre = 0;  // As a symmetric model has it.
    } else if (role == "dst") {
      centre += draws_.between(1, type == DataType::u8 ? 48 : 3) * (draws_.coin() ? 1 : -1);
    } else if (fill_ == Fill::ends || fill_ == Fill::largest) {
      centre = fill_ == Fill::largest || draws_.coin() ? low : high;
      if (fill_ == Fill::ends && may_leave_range(spec)) {
        const Index beyond = draws_.between(1, range);
        centre = centre == low ? low -= beyond : high += beyond;
      }
    } else if (role == "src") {
      centre = draws_.between(low, high);
    } else {
      // Far from the weights' mean, a zero point would give every output much the same value.
      const Index most = (is_exact(fill_) ? 60 : 4) * range / 256;
      centre += draws_.between(-most, most);
    }
    centre = std::clamp(centre, low, high);
    const bool is_symmetric = centre == 0 && fill_ == Fill::sparse;
    if (element_count(spec.view) > 1 && !is_symmetric)
      spread = is_exact(fill_) || range <= 16 ? 2 : 8;
    std::vector<double> values;
    for (Index value = centre - spread; value <= centre + spread; ++value) {
      values.push_back(static_cast<double>(std::clamp(value, low, high)));
    }
    value_sets_[*index] = value_set_of(spec.type, values);
    return static_cast<double>(centre);
  }

  // No zeros, so that no term can be dropped unseen.
  ValueSet small_integers(std::size_t factor, double size, double origin) const {
    const DataType type = specs_[factor].type;
    double limit =
        std::min({1.7 * size, fill_ == Fill::tiny_integers ? 4.0 : 63.0, 2048 / std::sqrt(depth_)});
    if (is_float(type)) {
      limit =
          std::min({limit, whole_numbers_up_to(type), whole_numbers_up_to(compute_type(factor))});
      if (product_bits_ > 0) limit = std::min(limit, std::ldexp(1.0, product_bits_ / 2));
    }
    std::vector<double> values;
    for (int step = 1; step == 1 || step <= limit; ++step) {
      for (const double value : {origin - step, origin + step}) {
        if (lowest(type) <= value && value <= highest(type)) values.push_back(value);
      }
    }
    return value_set_of(type, values);
  }

  ValueSet factor_value_set(std::size_t factor, double size, double origin) {
    const DataType type = specs_[factor].type;
    if (is_exact(fill_)) return small_integers(factor, size, origin);
    if (is_float(type) && bits_of(type) == 4) return every_code(type);
    if (!is_float(type)) {
      const double low = lowest(type), high = highest(type);
      if (fill_ == Fill::ends) return value_set_of(type, {low, low, low + 1, high - 1, high, high});
      if (fill_ == Fill::rectified && factor == kFirstFactor)
        return integers_from(type, std::min(origin, high));
      if (fill_ != Fill::largest) return every_code(type);
      // A few are one step in, so that a large sum has low bits to lose.
      const double end = low < 0 && origin == 0 && draws_.coin() ? low : high;
      return value_set_of(type, {end, end, end, end, end, end, end, end < 0 ? end + 1 : end - 1});
    }
    if (is_subnormal(fill_) && factor == subnormal()) {
      return signed_reals(type, smallest_normal(type) / 2, 1);
    }
    // A transform's error goes by the largest input near an output, not by those that it sums.
    const bool any_range = fill_ == Fill::ends && problem_.math == Math::strict;
    if (any_range && size_of(type) == 1) return every_code(type);
    const DataType narrowed = compute_type(factor);
    const double least = 8 * std::max(smallest_normal(type), smallest_normal(narrowed));
    const double most = std::min({highest(type), highest(narrowed), 0x1p121}) / 2;
    const ValueSet reals = signed_reals(type, std::min(std::max(size, least), most), binades());
    if (fill_ == Fill::one_signed) return with_sign(reals, draws_.below(3) == 0);
    return fill_ == Fill::rectified && factor == kFirstFactor ? with_sign(reals, false) : reals;
  }

  // Runs of zeros may hold whole rows, and whole blocks of them.
  void choose_zeros(std::size_t tensor, double zero) {
    Zeros& zeros = zeros_[tensor];
    zeros.code = encode(value_sets_[tensor].type, zero);
    if (fill_ == Fill::rectified && tensor == kFirstFactor) zeros.share = 0.5;
    // A kernel that skips zeros loses the NaN that they make of the other factor's special values.
    const bool meets_specials =
        !is_finite(fill_) &&
        tensor == (fill_ == Fill::special_first ? kSecondFactor : kFirstFactor);
    if (meets_specials && is_float(specs_[tensor].type) && problem_.math == Math::strict)
      zeros.share = 0.25;
    if (fill_ != Fill::sparse) return;
    // Some products must be left to judge.
    zeros.share = depth_ > 16 && tensor == sparser_ ? 0.85 : 0.25;
    zeros.run_share = tensor == sparser_ ? 0.5 : 0.2;
    const double elements = std::max(static_cast<double>(element_count(specs_[tensor].view)), 16.0);
    zeros.run_bits = static_cast<int>(draws_.between(2, std::ilogb(elements) - 2));
  }

  // How much larger than its share of the product the leading factor is.
  double draw_skew() {
    if (fill_ != Fill::spread) return 1;
    const auto room = [&](std::size_t factor) {
      return std::min(float_format(specs_[factor].type).bias,
                      float_format(compute_type(factor)).bias) /
             2;
    };
    const Index most = std::min(room(kFirstFactor), room(kSecondFactor));
    return std::ldexp(1.0, static_cast<int>(draws_.between(-most, most)));
  }

  void choose_factors(double wanted_sum) {
    std::array<double, 2> origins{};
    origins[0] = choose_zero_point("src", problem_.types.src);
    origins[1] = choose_zero_point("wei", problem_.types.wei);
    const bool bytes = problem_.types.dst == DataType::u8;
    choose_zero_point("dst", bytes ? DataType::u8 : DataType::s8);

    // The factor with less freedom goes first, and the other makes up the size of the product.
    const double product = wanted_sum / (fill_ == Fill::one_signed ? depth_ : std::sqrt(depth_));
    const bool second_is_narrower = bits_of(specs_[1].type) < bits_of(specs_[0].type) ||
                                    (is_float(specs_[0].type) && !is_float(specs_[1].type));
    const std::size_t lead = is_subnormal(fill_) ? subnormal() : second_is_narrower ? 1 : 0;
    value_sets_[lead] = factor_value_set(lead, std::sqrt(product) * draw_skew(), origins[lead]);
    const Moments a = moments(value_sets_[lead], origins[lead]);
    const double rest = a.root_mean_square > 0 ? product / a.root_mean_square : 1;
    value_sets_[1 - lead] = factor_value_set(1 - lead, rest, origins[1 - lead]);
    const Moments b = moments(value_sets_[1 - lead], origins[1 - lead]);
    sum_size_ = std::hypot(std::sqrt(depth_) * a.root_mean_square * b.root_mean_square,
                           depth_ * a.mean * b.mean);
    if (sum_size_ == 0) sum_size_ = 1;

    sparser_ = fill_ == Fill::sparse && draws_.below(3) == 0 ? kSecondFactor : kFirstFactor;
    for (const std::size_t factor : {kFirstFactor, kSecondFactor})
      choose_zeros(factor, origins[factor]);
  }

  // Returns a value that is typical of a drawn scale, and 1 for any other.
  double choose_scale(const std::string& role, double size) {
    const std::optional<std::size_t> index = find_tensor(specs_, role + "_scale");
    if (!index || specs_[*index].number) return 1;
    const TensorSpec& spec = specs_[*index];
    const int mantissa_bits = float_format(spec.type).mantissa_bits;
    const double least = std::max(0x1p-40, 4 * smallest_normal(spec.type));
    const double most = std::min(0x1p40, highest(spec.type) / 4);
    const double power = power_of_two_below(std::clamp(size * 1.4, least, most));

    // A type with few mantissa bits needs several binades to tell its neighbours apart.
    const bool several = element_count(spec.view) > 1 && (is_exact(fill_) || mantissa_bits < 7);
    ValueSet& value_set = value_sets_[*index];
    const double start = is_exact(fill_) ? power : power / 2;
    value_set = several ? value_set_of(spec.type, {start / 2, start, 2 * start})
                        : value_set_of(spec.type, {start});
    if (is_exact(fill_)) return power;
    value_set.noise = (1U << mantissa_bits) - 1;
    return 0.75 * power;
  }

  void choose_scales(double wanted, double result) {
    const double missing = wanted / (multiplier_ * sum_size_);
    const bool shared = is_drawn(problem_.scales.wei);
    const double src = choose_scale("src", shared ? std::sqrt(missing) / 2 : missing);
    multiplier_ *= src * choose_scale("wei", missing / src);
    choose_scale("dst", multiplier_ * sum_size_ / result);
  }

  // `unit` is what a step of 1 in the sum comes to, in the addend's own terms.
  ValueSet addend(DataType type, double unit) {
    const double size = std::clamp(unit * sum_size_ / 2, 0x1p-149, 0x1p100);
    if (is_float(type) && !is_exact(fill_)) return signed_reals(type, size, binades());
    if (size_of(type) == 1 && fill_ == Fill::ends) return every_code(type);
    const double step = is_float(type) ? power_of_two_below(unit) * (held_                  ? 1
                                                                     : fill_ == Fill::exact ? 0.5
                                                                                            : 2)
                                       : 1;
    const double most = std::min(2 * size, highest(type) / 2) / step;
    const auto steps = static_cast<Index>(std::clamp(most, 2.0, 0x1p30));
    std::vector<double> values(32);
    for (double& value : values) {
      const bool negative = type != DataType::u8 && draws_.coin();
      value = static_cast<double>(draws_.between(1, steps)) * (negative ? -step : step);
      value = std::clamp(value, lowest(type), highest(type));
    }
    return value_set_of(type, values);
  }

  ValueSet multiplier(DataType type) const {
    if (!is_float(type)) return value_set_of(type, {lowest(type) < 0 ? -2.0 : 4.0, 1, 2, 3});
    return is_exact(fill_) ? value_set_of(type, {-2, -1, -0.5, 0.5, 2}) : signed_reals(type, 1, 2);
  }

  void choose_addends() {
    if (const std::optional<std::size_t> bias = find_tensor(specs_, "bias")) {
      value_sets_[*bias] =
          addend(specs_[*bias].type, problem_.op == Op::qlinearconv ? 1 : multiplier_);
    }
    DataType prior_type = specs_[kResult].type;
    for (std::size_t i = 0; i < problem_.post_ops.size(); ++i) {
      const PostOp& post_op = problem_.post_ops[i];
      prior_type = post_op.sum_type.value_or(prior_type);
      if (!is_binary(post_op.kind)) continue;
      ValueSet& value_set = value_sets_[*find_tensor(specs_, "post" + std::to_string(i))];
      const bool multiplies = post_op.kind == PostOpKind::mul || post_op.kind == PostOpKind::div ||
                              post_op.kind == PostOpKind::prelu;
      value_set =
          multiplies ? multiplier(post_op.operand_type) : addend(post_op.operand_type, multiplier_);
    }
    if (specs_[kResult].access == Access::read_write) {
      value_sets_[kResult] = addend(prior_type, multiplier_);
    }
    for (std::size_t i = kResult; i < specs_.size(); ++i) {
      const bool is_added =
          specs_[i].kind != TensorKind::scale && specs_[i].kind != TensorKind::zero_point;
      if (is_added && specs_[i].access != Access::write) choose_zeros(i, 0);
    }
  }

  const Problem& problem_;
  const Signature& specs_;
  Fill fill_;
  int product_bits_;
  std::optional<double> held_;
  Draws draws_;
  double depth_;
  std::vector<ValueSet> value_sets_;
  std::vector<Zeros> zeros_;
  std::size_t sparser_ = kFirstFactor;
  double sum_size_ = 1;    // Of a typical sum of products.
  double multiplier_ = 1;  // alpha times the inputs' scales.
};

}  // namespace

std::vector<Ingredient> choose_ingredients(const Problem& problem, const Signature& specs,
                                           Fill fill, std::uint64_t key, const Contract& contract) {
  return Recipe(problem, specs, fill, key, contract).ingredients();
}

}  // namespace assay::checking
