#include "harness/generating/drawing.h"

#include <algorithm>
#include <array>

#include "harness/suites/keys.h"
#include "problems/ops/text/scalars.h"

namespace assay::drawing {
namespace {

constexpr std::size_t kMostAxes = 3;

constexpr auto kWidths = std::to_array<Index>(
    {2, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 1024, 2048, 4096, 8192});
constexpr auto kPrimes = std::to_array<Index>(
    {2, 3, 5, 7, 11, 13, 19, 29, 37, 43, 53, 71, 101, 149, 211, 307, 521, 769, 1543, 3079, 6151});

template <class List>
Index listed_up_to(const List& sorted, Index most) {
  const Index count = std::upper_bound(sorted.begin(), sorted.end(), most) - sorted.begin();
  return count == 0 ? 1 : sorted[between(0, count - 1)];
}

Index within(const Range& range) {
  if (percent(20)) return one_of({range.least, range.most});
  const Index least = range.least / range.multiple_of, most = range.most / range.multiple_of;
  const Index edge = edge_size(std::max<Index>(most, 1));
  return range.multiple_of * (least <= edge && edge <= most ? edge : between(least, most));
}

// "3x3" is a list too.
Value as_typed_list(const Value& value) {
  const std::vector<std::string> parts = split(lower_case(value.text), 'x');
  if (parts.size() == 1) return value;
  Value list = Value::of_list({});
  for (const std::string& part : parts) list.items.push_back(Value::of_text(part));
  return list;
}

}  // namespace

Index edge_size(Index most) {
  const Index kind = between(1, 100);
  if (kind <= 8) return 1;
  if (kind <= 25) return between(1, std::min<Index>(most, 8));
  if (kind <= 40) return listed_up_to(kPrimes, most);
  if (kind <= 55) return between(1, most);
  const Index width = listed_up_to(kWidths, most);
  return std::clamp<Index>(width + one_of<Index>({-1, 0, 0, 1}), 1, most);
}

std::size_t rank_of(const Problem& problem) {
  if (const auto* conv = std::get_if<Convolution>(&problem.geometry)) return conv->axes.size();
  if (const auto* ip = std::get_if<InnerProduct>(&problem.geometry)) return ip->input.size();
  return 0;
}

Pins::Pins(const Ranges& ranges) {
  for (const Range& range : ranges) {
    const Field* field = find_field(range.key);
    const bool is_axes = field != nullptr && field->kind == FieldKind::axes;
    if (range.choices.empty() && !is_axes) {
      values_.set(range.key, Value::of_integer(within(range)));
    } else if (range.choices.empty()) {
      values_.set(range.key, Value::of_integers({within(range), within(range), within(range)}));
      per_axis_.push_back(range.key);
    } else {
      Value choice = range.choices[between(0, std::ssize(range.choices) - 1)];
      if (is_axes) choice = as_typed_list(choice);
      if (is_axes && !choice.is_scalar()) rank_ = std::min(choice.items.size(), kMostAxes);
      if (is_axes && choice.is_scalar()) {
        choice = Value::of_list({choice, choice, choice});
        per_axis_.push_back(range.key);
      }
      values_.set(range.key, choice);
    }
  }
  if (find("rank") != nullptr && !rank_) rank_ = size("rank", 0);
}

Index Pins::size(std::string_view key, Index otherwise, std::size_t axis) const {
  const Value* value = find(key);
  if (value == nullptr) return otherwise;
  if (value->is_scalar()) return read_integer(key, *value);
  return axis < value->items.size() ? read_integer(key, value->items[axis]) : otherwise;
}

std::size_t Pins::rank(std::size_t otherwise) const { return rank_.value_or(otherwise); }

void Pins::lay_over(Value& fields, Op op, std::size_t rank) const {
  for (std::size_t i = 0; i < values_.keys.size(); ++i) {
    const std::string& key = values_.keys[i];
    if (find_field(op, key) == nullptr) continue;
    Value value = values_.items[i];
    if (std::count(per_axis_.begin(), per_axis_.end(), key) != 0) value.items.resize(rank);
    override_field(fields, key, value);
  }
}

}  // namespace assay::drawing
