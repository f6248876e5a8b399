#include "reference/tensors.h"

#include <cmath>
#include <cstdint>
#include <numeric>

#include "reference/integer_sums.h"
#include "reference/post_ops.h"

namespace assay::reference {
namespace {

// From 0 up to 1, and the same for an element in every call.
double chance_at(Index offset) {
  auto bits = static_cast<std::uint64_t>(offset + 1);
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U;
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

// The nearer a neighbour is, the likelier.
double rounded_by_chance(DataType type, double value, double chance) {
  const double low = round_to(type, value, RoundTo::down),
               high = round_to(type, value, RoundTo::up);
  if (!std::isfinite(high - low)) return value;
  return value - low > chance * (high - low) ? high : low;
}

}  // namespace

Tensors::Tensors(const Problem& problem, void* const* data)
    : problem_(problem),
      specs_(signature(problem)),
      data_(data),
      sums_integers_(sums_integers(problem)) {}

Index Tensors::offset(std::size_t tensor, const At& place) const {
  const Dims& strides = specs_[tensor].view.strides;
  return std::inner_product(strides.begin(), strides.end(), place.begin(), Index{0});
}

Array Tensors::zeros(std::string_view name) const {
  return Array(specs_[index_of(name)].view.shape);
}

Array Tensors::input(const std::string& name) const {
  const std::size_t tensor = index_of(name);
  const std::string zero_point = name + "_zero_point", scale = name + "_scale";
  Array values = zeros(name);
  values.for_each([&](const At& place) {
    double x = load(specs_[tensor].type, data_[tensor], offset(tensor, place));
    for (const PostOp& step : problem_.pre_ops[roles_in(problem_.direction)[tensor]]) {
      x = apply(step, x);
    }
    values[place] = (x - side(zero_point, place)) * (sums_integers_ ? 1 : side(scale, place, 1));
  });
  return values;
}

double Tensors::side(std::string_view name, At place, double if_absent) const {
  const auto tensor = find_tensor(specs_, name);
  if (!tensor) return if_absent;
  const BlockMap& map = *specs_[*tensor].beside;
  if (!problem_.row_groups.empty() && map.parent != kSecondFactor) place[0] = group_of(place[1]);
  return load(specs_[*tensor].type, data_[*tensor], map.offset({place.begin(), place.end()}));
}

double Tensors::scale_of_sum(const At& src, const At& wei) const {
  return sums_integers_ ? side("src_scale", src, 1) * side("wei_scale", wei, 1) : 1;
}

Index Tensors::group_of(Index row) const {
  const void* offsets = data_[index_of("row_offsets")];
  Index group = 0;
  while (load(DataType::s32, offsets, group + 1) <= static_cast<double>(row)) ++group;
  return group;
}

void Tensors::store_result(const Array& sums, const std::function<double(const At&)>& scale,
                           double beta) const {
  const TensorSpec& result = specs_[kResult];
  Array values = sums;
  sums.for_each([&](const At& place) {
    const auto prior = [&](DataType type) {
      return load(type, data_[kResult], offset(kResult, place));
    };
    double x = sums_integers_ ? wrapped_to_s32(sums[place]) : sums[place];
    if (scale) x *= scale(place);
    x += side("bias", place);
    if (beta != 0) x += beta * prior(result.type);
    for (std::size_t i = 0; i < problem_.post_ops.size(); ++i) {
      const PostOp& step = problem_.post_ops[i];
      x = apply(step, x,
                step.kind == PostOpKind::sum ? prior(step.sum_type.value_or(result.type))
                                             : side("post" + std::to_string(i), place));
    }
    values[place] = x / side("dst_scale", place, 1) + side("dst_zero_point", place);
  });
  store(result.name, values);
}

void Tensors::store(std::string_view name, const Array& values) const {
  const std::size_t tensor = index_of(name);
  const DataType type = specs_[tensor].type;
  const bool by_chance = problem_.rounding == Rounding::stochastic && is_float(type);
  values.for_each([&](const At& place) {
    const Index where = offset(tensor, place);
    const double x = values[place];
    assay::store(type, data_[tensor], where,
                 by_chance ? rounded_by_chance(type, x, chance_at(where)) : x);
  });
}

}  // namespace assay::reference
