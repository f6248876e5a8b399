#include "harness/checking/data/fills.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "harness/checking/data/counter_random.h"
#include "harness/checking/data/recipe.h"

namespace assay::checking {
namespace {

constexpr Index kLargestMemoised = 1 << 16;  // Elements: they should stay in the cache.

// Few enough that most outputs do not depend on them, and often at the end of an axis, which is
// where a remainder reads its neighbours.
std::vector<PlantedCode> plant_specials(const TensorSpec& spec, DataType type, Fill fill,
                                        bool first_factor, double depth, Draws& draws) {
  const auto elements = static_cast<double>(element_count(spec.view));
  const bool wanted = fill == (first_factor ? Fill::special_first : Fill::special_rest);
  if (!wanted || !is_float(type) || spec.kind == TensorKind::scale || elements == 0 ||
      bits_of(type) < 8)
    return {};
  if (!first_factor && elements == 1 && draws.coin()) return {};

  const double count = spec.kind == TensorKind::factor ? elements / depth / 4 : elements / 8;
  const std::vector<std::uint32_t> codes = special_codes(type);
  std::vector<PlantedCode> planted(static_cast<std::size_t>(std::clamp(count, 1.0, 8.0)));
  for (PlantedCode& each : planted) {
    for (std::size_t axis = 0; axis < spec.view.shape.size(); ++axis) {
      const Index extent = spec.view.shape[axis];
      const Index at = draws.coin() ? draws.below(extent) : draws.coin() ? 0 : extent - 1;
      each.offset += at * spec.view.strides[axis];
    }
    each.code = codes[draws.below(std::ssize(codes))];
  }
  return planted;
}

std::vector<PlantedCode> plant_one_other(const TensorSpec& spec, const ValueSet& values,
                                         Draws& draws) {
  const Index elements = element_count(spec.view);
  if (spec.constant || elements == 0) return {};
  const Index offset = offset_of(spec.view, draws.below(elements));
  return {{offset, values.draw(static_cast<std::uint32_t>(draws.bits()))}};
}

// The same rows among the same number of groups, some of which are empty.
Dims drawn_row_offsets(const Problem& problem, Draws& draws) {
  Dims offsets = row_offsets_of(problem);
  for (std::size_t i = 1; i + 1 < offsets.size(); ++i) {
    offsets[i] = draws.below(4) == 0 ? offsets[i - 1] : draws.between(0, offsets.back());
  }
  std::sort(offsets.begin(), offsets.end());
  return offsets;
}

// Integers at their ends give the same few products again and again, and so the same rounding
// errors.
bool has_random_signs(const Signature& specs, Fill fill) {
  const bool repeats =
      (fill == Fill::ends || fill == Fill::largest) && !is_float(specs[kFirstFactor].type);
  return fill != Fill::one_signed && !repeats;
}

}  // namespace

std::string_view name(Fill fill) {
  using enum Fill;
  switch (fill) {
    case exact:
    case tiny_integers:
      return "exact";
    case random:
    case renewed:
    case nudged:
    case renewed_again:
      return "random";
    case rectified:
    case sparse:
    case one_signed:
    case spread:
      return "realistic";
    case ends:
    case largest:
    case subnormal_first:
    case subnormal_second:
      return "extreme";
    case special_first:
    case special_rest:
      return "special";
    case file:
      break;
  }
  return "data";
}

bool is_finite(Fill fill) { return name(fill) != "special"; }

double depth_of(const Problem& problem, const Signature& specs) {
  const auto results = static_cast<double>(element_count(specs[kResult].view));
  return results == 0 ? 1 : std::max(work(problem).multiply_adds / results, 1.0);
}

DataSet generate(const Problem& problem, const Signature& specs, Fill fill, std::uint64_t seed,
                 const Contract& contract) {
  const auto key_of = [&](Fill of) { return random_bits(seed, static_cast<std::uint64_t>(of)); };
  const Fill of_constants = name(fill) == "random" ? Fill::random : fill;
  const Fill of_others = fill == Fill::nudged ? Fill::renewed : fill;
  const std::vector<Ingredient> ingredients =
      choose_ingredients(problem, specs, of_constants, key_of(of_constants), contract);
  const double depth = depth_of(problem, specs);
  const double multiply_adds = depth * static_cast<double>(element_count(specs[kResult].view));
  // Strassen's method would spread a special weight over other channels.
  const bool plain_factors = is_finite(fill) || problem.math == Math::fast;

  DataSet data{.assumptions = {.random_signs = has_random_signs(specs, fill),
                               .whole_numbers = name(fill) == "exact",
                               .finite = plain_factors,
                               .contract = contract}};
  for (std::size_t i = 0; i < specs.size(); ++i) {
    const TensorSpec& spec = specs[i];
    Draws draws(random_bits(~key_of(spec.constant ? of_constants : of_others), i));
    const std::uint64_t key = draws.bits();
    const auto& [values, zeros] = ingredients[i];
    if (spec.access == Access::write) {
      data.tensors.emplace_back();
    } else if (spec.kind == TensorKind::row_offsets) {
      const bool as_written = name(fill) == "exact" || fill == Fill::random;
      data.tensors.push_back(
          listed_data(as_written ? row_offsets_of(problem) : drawn_row_offsets(problem, draws)));
    } else if (spec.number) {
      data.tensors.push_back(generated_data(value_set_of(spec.type, {*spec.number}), key));
    } else {
      std::vector<PlantedCode> planted;
      if (fill == Fill::nudged) {
        planted = plant_one_other(spec, values, draws);
      } else if (spec.kind != TensorKind::factor || !plain_factors) {
        planted = plant_specials(spec, values.type, fill, i == kFirstFactor, depth, draws);
      }
      data.tensors.push_back(
          with_zeros(generated_data(values, key, std::move(planted)), values.type, zeros, ~key));
    }
  }
  for (const std::size_t factor : {kFirstFactor, kSecondFactor}) {
    const Index count = span(specs[factor].view);
    if (count > kLargestMemoised || 4 * static_cast<double>(count) > multiply_adds) continue;
    data.tensors[factor] = memoised(data.tensors[factor], count);
  }
  return data;
}

}  // namespace assay::checking
