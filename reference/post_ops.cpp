#include "reference/post_ops.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace assay::reference {
namespace {

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

// log(1 + exp(x)), in a form that does not overflow.
double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

}  // namespace

double apply(const PostOp& step, double x, double t) {
  using enum PostOpKind;
  const double a = step.a, b = step.b;
  // clang-format off
  switch (step.kind) {
    case relu:             return std::max(x, 0.0);
    case abs:              return std::abs(x);
    case tanh:             return std::tanh(x);
    case sigmoid:          return logistic(x);
    case swish:            return x * logistic(x);
    case scaled_swish:     return x * logistic(a * x);
    case hardsigmoid:      return std::clamp(a * x + b, 0.0, 1.0);
    case hardswish:        return x * std::clamp(x + 3, 0.0, 6.0) / 6;
    case scaled_hardswish: return x * std::clamp(a * x + b, 0.0, 1.0);
    case gelu_erf:         return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
    case gelu_tanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case leaky_relu:       return x > 0 ? x : a * x;
    case elu:              return x > 0 ? x : a * std::expm1(x);
    case clip:             return std::clamp(x, a, b);
    case linear:           return a * x + b;
    case exp:              return std::exp(x);
    case log:              return std::log(x);
    case sqrt:             return std::sqrt(x);
    case square:           return x * x;
    case round:            return std::nearbyint(x);
    case mish:             return x * std::tanh(softplus(x));
    case soft_relu:        return softplus(a * x) / a;
    case pow:              return a * std::pow(x, b);
    case sum:              return x + a * (t - static_cast<double>(step.sum_zero_point));
    case add:              return x + t;
    case sub:              return x - t;
    case mul:              return x * t;
    case div:              return x / t;
    case max:              return std::max(x, t);
    case min:              return std::min(x, t);
    case prelu:            return x > 0 ? x : x * t;
    case ge:               return x >= t ? 1 : 0;
    case gt:               return x > t ? 1 : 0;
    case le:               return x <= t ? 1 : 0;
    case lt:               return x < t ? 1 : 0;
    case eq:               return x == t ? 1 : 0;
    case ne:               return x != t ? 1 : 0;
  }
  // clang-format on
  return x;
}

}  // namespace assay::reference
