#include "reference/integer_sums.h"

#include <cmath>
#include <cstdint>

namespace assay::reference {

bool dequantises_terms(const Problem& problem) {
  const auto [first, second, result] = roles_in(problem.direction);
  if (is_float(problem.types[first]) != is_float(problem.types[second])) return true;
  for (const TensorRole role : {first, second}) {
    if (bits_of(problem.types[role]) == 4 || !problem.pre_ops[role].empty()) return true;
    for (const Quantity& side : {problem.scales[role], problem.zero_points[role]}) {
      if (side.type || side.kind == Quantity::Kind::blocks) return true;
      if (side.kind == Quantity::Kind::channel && role == TensorRole::src) return true;
    }
  }
  return false;
}

bool sums_integers(const Problem& problem) {
  if (problem.direction != Direction::fwd || is_float(problem.types.src)) return false;
  const bool is_scaled = problem.scales.src.present() || problem.scales.wei.present();
  return !is_scaled || !dequantises_terms(problem);
}

double wrapped_to_s32(double sum) {
  if (std::abs(sum) >= 0x1p63) sum = std::fmod(sum, 0x1p32);
  return static_cast<std::int32_t>(static_cast<std::int64_t>(sum));
}

}  // namespace assay::reference
