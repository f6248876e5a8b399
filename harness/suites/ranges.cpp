#include "harness/suites/ranges.h"

#include <fmt/core.h>

#include <algorithm>

#include "harness/suites/keys.h"
#include "harness/suites/yaml.h"
#include "problems/ops/text/scalars.h"

namespace assay {
namespace {

constexpr Index kMostThreads = 1024;
constexpr Index kLargestSize = Index{1} << 40;

void check_choice(const std::string& key, const Value& value, const Location& location) {
  if (find_field(key) != nullptr) return check_field(key, value, location);
  try {
    if (key == "extensions") {
      read_word(key, value, {"none", "some", "all"});
      return;
    }
    if (key == "tier") {
      read_word(key, value, {"small", "stretched", "wide", "big", "large"});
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
  if (field == nullptr) return key == "rank" || key == "threads";
  return field->kind == FieldKind::integer || field->kind == FieldKind::axes;
}

void keep_to_multiples(const Entry& entry, Range& range) {
  const Value value = Value::of_text(scalar_text(entry));
  try {
    range.multiple_of = read_integer(entry.key, value);
    if (range.multiple_of < 1 || range.multiple_of > kLargestSize)
      reject(entry.key, value, "1 to 2^40");
  } catch (const ProblemError& error) {
    throw InputError(entry.location, error.what());
  }
  const Index least = round_up(range.least, range.multiple_of);
  if (least > range.most) {
    throw InputError(entry.location,
                     fmt::format("{} has no multiple of {} from {} to {}; widen the range",
                                 range.key, range.multiple_of, range.least, range.most));
  }
  range.least = least;
  range.most -= range.most % range.multiple_of;
}

Range read_bounds(const Entry& entry) {
  expect_map(*entry.value, "bounds", {"min", "max", "multiple_of"});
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
  if (const Entry* multiple = entry.value->find("multiple_of")) keep_to_multiples(*multiple, range);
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

bool admits(const Range& range, const Value& sizes) {
  const auto numbers_of = [&](const Value& value) {
    Dims numbers;
    for (const Value& item : value.items) numbers.push_back(read_integer(range.key, item));
    if (!value.is_scalar()) return numbers;
    for (const std::string& part : split(lower_case(value.text), 'x'))
      numbers.push_back(read_integer(range.key, Value::of_text(part)));
    return numbers;
  };
  const Dims given = numbers_of(sizes);
  if (range.choices.empty()) {
    return std::all_of(given.begin(), given.end(), [&](Index size) {
      return range.least <= size && size <= range.most && size % range.multiple_of == 0;
    });
  }
  return std::any_of(range.choices.begin(), range.choices.end(), [&](const Value& choice) {
    const Dims listed = numbers_of(choice);
    return given == listed || (listed.size() == 1 && given == Dims(given.size(), listed[0]));
  });
}

bool is_narrowed(const Ranges& ranges, std::string_view key) {
  return std::any_of(ranges.begin(), ranges.end(), [&](const Range& range) {
    return replaces(key, range.key) || replaces(range.key, key);
  });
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
  // A list of numbers is one split of the rows. A list of lists is a choice.
  const bool is_split = entry.key == "row_groups" &&
                        (node.items.empty() || node.items[0]->kind == Node::Kind::scalar);
  if (is_split) return fixed_range(entry);
  const bool no_post_ops =
      entry.key == "post_ops" && node.kind == Node::Kind::list && node.items.empty();
  return no_post_ops ? fixed_range(entry) : range_of(entry, items_of(entry.value));
}

Range fixed_range(const Entry& entry) { return range_of(entry, {entry.value}); }

}  // namespace assay
