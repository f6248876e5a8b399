#include "harness/suites/ranges.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/suites/keys.h"
#include "harness/suites/yaml.h"
#include "problems/ops/scalars.h"

namespace assay {
namespace {

constexpr Index kMostThreads = 1024;
constexpr Index kLargestSize = Index{1} << 40;

void check_choice(const std::string& key, const Value& value, const Location& location) {
  if (find_field(key) != nullptr) return check_field(key, value, location);
  try {
    if (key == "tier") {
      read_word(key, value, {"small", "large"});
      return;
    }
    const Index least = key == "rank" ? 0 : 1, most = key == "rank" ? 3 : kMostThreads;
    const Index number = read_integer(key, value);
    if (number < least || number > most) reject(key, value, fmt::format("{} to {}", least, most));
  } catch (const ProblemError& error) {
    throw InputError(location, error.what());
  }
}

bool is_numeric(const std::string& key) {
  const Field* field = find_field(key);
  if (field == nullptr) return key != "tier";
  return field->kind == FieldKind::integer || field->kind == FieldKind::axes;
}

Range read_bounds(const Entry& entry) {
  expect_map(*entry.value, "bounds", {"min", "max"});
  const auto bound = [&](const Entry& given) {
    const Value value = Value::of_text(scalar_text(given));
    try {
      const Index number = read_integer(entry.key, value);
      if (number > kLargestSize) reject(entry.key, value, "within the limit of 2^40");
      check_choice(entry.key, value, given.location);
      return number;
    } catch (const ProblemError& error) {
      throw InputError(given.location, error.what());
    }
  };
  const Entry *least = entry.value->find("min"), *most = entry.value->find("max");
  if (most == nullptr) {
    throw InputError(entry.location,
                     fmt::format("{} needs a max, as in {{min: 1, max: 8}}", entry.key));
  }
  const Field* field = find_field(entry.key);
  const Index lowest = field != nullptr ? field->minimum : 1;
  Range range{
      entry.key, {}, least != nullptr ? bound(*least) : lowest, bound(*most), entry.location};
  if (range.least > range.most) {
    throw InputError(entry.location,
                     fmt::format("{} has a min above its max; swap them", entry.key));
  }
  return range;
}

Range range_of(const Entry& entry, const std::vector<NodePointer>& choices) {
  Range range{.key = entry.key, .location = entry.location};
  for (const NodePointer& choice : choices) {
    range.choices.push_back(to_value(*choice, entry.key));
    check_choice(entry.key, range.choices.back(), choice->location);
  }
  if (range.choices.empty()) {
    throw InputError(entry.location,
                     fmt::format("{} has no values to choose from; list one", entry.key));
  }
  return range;
}

}  // namespace

const Range* find_range(const Ranges& ranges, std::string_view key) {
  const auto found =
      std::find_if(ranges.begin(), ranges.end(), [&](const Range& r) { return r.key == key; });
  return found == ranges.end() ? nullptr : &*found;
}

void narrow(Ranges& ranges, const Range& range) {
  std::erase_if(ranges, [&](const Range& weaker) { return replaces(range.key, weaker.key); });
  ranges.push_back(range);
}

Range listed_range(const std::string& key, const std::vector<std::string>& texts,
                   const Location& location) {
  Range range{.key = key, .location = location};
  for (const std::string& text : texts) {
    for (const std::string& part : split(text, ',')) {
      range.choices.push_back(Value::of_text(part));
      check_choice(key, range.choices.back(), location);
    }
  }
  return range;
}

Range read_range(const Entry& entry) {
  const Node& node = *entry.value;
  if (node.kind == Node::Kind::map && is_numeric(entry.key)) return read_bounds(entry);
  const bool no_post_ops =
      entry.key == "post_ops" && node.kind == Node::Kind::list && node.items.empty();
  return no_post_ops ? fixed_range(entry) : range_of(entry, items_of(entry.value));
}

Range fixed_range(const Entry& entry) { return range_of(entry, {entry.value}); }

}  // namespace assay
