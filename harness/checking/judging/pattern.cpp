#include "harness/checking/judging/pattern.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "problems/ops/value.h"

namespace assay::checking {
namespace {

using Wrong = std::vector<WrongElement>;

struct AxisName {
  std::string word;
  bool spatial = false;
};

std::vector<AxisName> axis_names(const Problem& problem, const TensorSpec& spec) {
  if (spec.kind == TensorKind::bias_gradient) return {{"channel"}};
  if (problem.op == Op::gemm) return {{"matrix"}, {"row"}, {"column"}};
  const bool weights = problem.direction == Direction::bwd_weights;
  std::vector<AxisName> names = {{"image"}, {"channel"}};
  if (weights) names = {{"output channel"}, {"input channel"}};
  if (weights && problem.op == Op::deconv) std::swap(names[0], names[1]);
  if (problem.op != Op::ip) names.insert(names.begin() + (weights ? 0 : 1), {"group"});
  const std::array<const char*, 3> spatial = {"depth", "height", "width"};
  for (std::size_t left = spec.view.shape.size() - names.size(); left > 0; --left) {
    names.push_back(
        {fmt::format("{} {}", spatial[3 - left], weights ? "tap" : "position"), !weights});
  }
  return names;
}

// Whether the wrong elements would hardly all lie, by chance, among `inside` of the checked ones.
bool stands_out(Index inside, std::size_t checked, std::size_t wrong) {
  const double share = static_cast<double>(inside) / static_cast<double>(checked);
  const bool fills_it = static_cast<std::size_t>(inside) == wrong;
  return share < 1 && (fills_it || std::pow(share, static_cast<double>(wrong - 1)) < 0.02);
}

std::string along_axis(const std::string& word, Index extent, Index step,
                       std::span<const Index> checked, const Wrong& wrong) {
  const auto coordinate = [&](Index position) { return position / step % extent; };
  Index low = extent, high = 0, period = 0;
  for (const WrongElement& element : wrong) {
    const Index at = coordinate(element.position);
    low = std::min(low, at);
    high = std::max(high, at);
    period = std::gcd(period, at - coordinate(wrong.front().position));
  }
  const bool periodic = period > 1 && high - low > period;
  const auto inside = std::count_if(checked.begin(), checked.end(), [&](Index position) {
    const Index at = coordinate(position);
    return low <= at && at <= high && (!periodic || (at - low) % period == 0);
  });
  if (!stands_out(inside, checked.size(), wrong.size())) return "";
  const std::string words = word == "matrix" ? "matrices" : word + "s";
  if (periodic) return fmt::format("one {} in every {}, from {} on", word, period, low);
  if (low == high && high < extent - 1) return fmt::format("{} {} of {}", word, low, extent);
  if (word == "group" && low == high) return fmt::format("the last of {} groups", extent);
  if (low == high) return fmt::format("the last of {} {} (a tail)", extent, words);
  if (high == extent - 1) {
    return fmt::format("the last {} of {} {}{}", extent - low, extent, words,
                       2 * low >= extent ? " (a tail)" : "");
  }
  return fmt::format("{} {} to {} of {}", words, low, high, extent);
}

std::string along_border(const Dims& shape, const std::vector<AxisName>& names,
                         std::span<const Index> checked, const Wrong& wrong) {
  const auto inset = [&](Index position) {
    Index least = std::numeric_limits<Index>::max() - 1;
    for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
      const Index at = position % shape[axis];
      if (names[axis].spatial && shape[axis] > 2)
        least = std::min({least, at, shape[axis] - 1 - at});
    }
    return least;
  };
  Index width = 0;
  for (const WrongElement& element : wrong) width = std::max(width, inset(element.position) + 1);
  const auto inside = std::count_if(checked.begin(), checked.end(),
                                    [&](Index position) { return inset(position) < width; });
  return stands_out(inside, checked.size(), wrong.size()) ? fmt::format("a border {} wide", width)
                                                          : "";
}

std::string where(const Problem& problem, const TensorSpec& spec, std::span<const Index> checked,
                  const Wrong& wrong) {
  if (wrong.size() == 1) return "";
  if (wrong.size() == checked.size()) return "everywhere";
  const Dims& shape = spec.view.shape;
  const Dims steps = dense_view(shape).strides;
  const std::vector<AxisName> names = axis_names(problem, spec);
  std::string text = along_border(shape, names, checked, wrong);
  const bool grouped =
      spec.file_shape.size() < shape.size() && std::get<Convolution>(problem.geometry).groups > 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::string part = along_axis(names[axis].word, shape[axis], steps[axis], checked, wrong);
    if (part.empty()) continue;
    if (grouped && names[axis].word.ends_with("channel")) part += " of a group";
    text += (text.empty() ? "" : " and ") + part;
  }
  return text.empty() ? "scattered" : "only in " + text;
}

bool is_next_to_interval(DataType type, const WrongElement& element) {
  const auto [low, high] = element.expected.allowed;
  return element.got == round_to(type, std::nextafter(low, -HUGE_VAL), RoundTo::down) ||
         element.got == round_to(type, std::nextafter(high, HUGE_VAL), RoundTo::up);
}

std::string how(DataType type, const Wrong& wrong) {
  const auto all = [&](auto holds) { return std::all_of(wrong.begin(), wrong.end(), holds); };
  const bool several = wrong.size() > 1;
  if (all([&](const WrongElement& each) { return is_next_to_interval(type, each); })) {
    const auto smaller = [](const WrongElement& each) {
      return std::abs(each.got) < std::abs(each.expected.value);
    };
    if (wrong.size() < 4) return "one ulp off";
    if (all(smaller)) return "one ulp off, always towards zero";
    const bool larger = std::none_of(wrong.begin(), wrong.end(), smaller);
    return larger ? "one ulp off, always away from zero" : "one ulp off";
  }
  if (several && all([](const WrongElement& each) { return std::isnan(each.got); }))
    return "all NaN";
  if (several && all([](const WrongElement& each) { return each.got == 0; })) return "all zero";
  return "";
}

}  // namespace

std::string describe_pattern(const Problem& problem, const TensorSpec& spec,
                             std::span<const Index> checked, const Wrong& wrong) {
  const std::string place = where(problem, spec, checked, wrong), manner = how(spec.type, wrong);
  return place + (place.empty() || manner.empty() ? "" : "; ") + manner;
}

std::string element_name(const TensorSpec& spec, Index position) {
  return spec.name + to_flow(Value::of_integers(coordinates_of(spec.file_shape, position)));
}

std::string number_text(double value) {
  if (std::isnan(value)) return "NaN";
  if (value == std::floor(value) && std::abs(value) <= 0x1p32)
    return fmt::format("{:.0f}", value + 0.0);
  return fmt::format("{}", static_cast<float>(value));
}

}  // namespace assay::checking
